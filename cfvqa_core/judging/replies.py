"""Take a reply apart: its thought, its markup, the passages that may hold the answer, its denials."""

import re
from dataclasses import dataclass
from functools import lru_cache

from cfvqa_core.datasets.text.answers import normalise
from cfvqa_core.datasets.text.questions import FUNCTION_WORDS, stem
from cfvqa_core.models.vqa.answer import after_thought

READ_AT_EACH_END = 1500  # characters: an answer comes before its reasons or after them

_STOP = re.compile(
    r"</s>|<eos>|<end_of_(?:turn|utterance)>|<\|(?:im_end|eot_id|end|endoftext|end_of_text)\|>"
    r"|\n+(?:Question|USER|User|Human|### Human):"
)
_MARKED = re.compile(
    r"<\|begin_of_box\|>(.*?)<\|end_of_box\|>|<(?:answer|conclusion)>(.*?)(?:</\w+>|$)"
    r"|\\boxed\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)\}",
    re.DOTALL | re.IGNORECASE,
)
_ANNOUNCED = re.compile(
    r"\b(?:answer(?: to (?:the|this|your) question)?|(?:correct|best|right) (?:option|choice)(?: letter)?)"
    r"(?:\s+(?:is|would be|will be|must be|should be)(?: therefore| thus)?\b\s*:?|\"?\s*[:=])\s*(?=(.+))"
    r"|^#*\s*(?:final )?answer\s*\n\s*(.+)",
    re.IGNORECASE | re.MULTILINE,
)
_MARKUP = (
    (r"\\[dt]?frac\s*\{\s*([^{}]*?)\s*\}\s*\{\s*([^{}]*?)\s*\}", r"\1/\2"),
    (r"\\(?:text\w*|math\w+|boxed)\s*\{([^{}]*)\}", r"\1"),
    (r"<\|[^|<>]*\|>|</?(?:s|pad|b|i|p|em|strong|answer|conclusion)>|\[/?INST\]", " "),
    (r"\*{2,}|__|`+|\\[()\[\]]|(?<![\w*])[*_](?=\w)|(?<=\w)[*_](?![\w*])|^[#>]+ |^[-*•] ", ""),
    (r"\A\s*(?:assistant|response)\s*[:\n]", ""),
    (r"(?<=[^\W\d]{3})[¹²³⁴-⁹]+|(?<=\S)(?:\[\^?\d+\^?\])+", ""),  # marks of footnotes
    ("\u2019", "'"),
)
_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b[ap]\.m\.)(?<!\b(?:Mr|Dr|St|vs|Mt|Jr)\.)(?<!\bMrs\.)[\"'\u201d]?\s+"
    r"(?!(?<=\d\. )\d)|\n+|(?<=[。\uff01\uff1f])"
)
_CONCLUDING = re.compile(
    r"^(?:therefore|thus|hence|so|in (?:conclusion|summary)|wait|actually|(?:that|this) (?:makes|gives))\b"
    r"|\b(?:in total|in all|altogether|a total of|the total is)\b",
    re.IGNORECASE,
)
_CLAUSE_END = re.compile(
    r"[,;:](?!\d)|[()\u2014]| - |\b(?:but|rather(?! than)|instead(?! of)|however|whereas|while|because"
    r"|since|although|though|and(?= (?:it|he|she|they|there|not|no)\b))\b",
    re.IGNORECASE,
)
_DENIAL = re.compile(
    r"\b(?:not(?! only| just)|no|never|neither|nor|without|cannot"
    r"|rather than|instead of|unlike|other than)\b|n't\b",
    re.IGNORECASE,
)
_DECLINING = re.compile(
    r"\b(?:i|we)(?: am|'m| are)? (?:really )?(?:can ?not|can't|unable|not able"
    r"|won't|will not|not sure|not certain)\b"
    r"(?! (?:to )?(?:see|find|spot) (?:a|an|any)\b)"
    r"|\b(?:i|we) (?:do not|don't) (?:know|have)\b|\bunanswerable\b|\bno (?:idea|comment|way to)\b"
    r"|\b(?:impossible|not possible|unable|hard|difficult) to (?:tell|say|determine|answer|know)"
    r"|\b(?:cannot|can't) (?:be (?:determined|answered)|tell|say|determine)"
    r"|\b(?:(?:not|n't) (?:\w+ )?enough|insufficient) information"
    r"|^(?:not sure|unsure|unknown|unclear)\W*$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Reading:
    """The answer that was read from a reply."""

    text: str
    sure: bool = True
    unit: str = ""
    before: str = ""
    """The words after and before a number."""


@lru_cache(maxsize=10_000)
def said(reply: str) -> str:
    """The reply without its thought, and without what a model ran on with after it meant to stop."""
    text = next(filter(str.strip, _STOP.split(after_thought(reply))), "").strip()
    if len(text) > 2 * READ_AT_EACH_END:
        return f"{text[:READ_AT_EACH_END]}\n{text[-READ_AT_EACH_END:]}"
    return text


def without_markup(text: str) -> str:
    for pattern, replacement in _MARKUP:
        text = re.sub(pattern, replacement, text, flags=re.MULTILINE | re.IGNORECASE)
    return text.strip()


def stated(reply: str) -> str:
    """What the reply itself marks or announces as its answer, the last time that it does so."""
    text = said(reply)
    found = _MARKED.findall(text) or _ANNOUNCED.findall(without_markup(text))
    return next(iter(sentences("".join(found[-1]))), "") if found else ""


def sentences(text: str) -> list[str]:
    parts = (part.strip() for part in _SENTENCE_END.split(without_markup(text)))
    return [each for part in parts if part for each in _hedge_apart(part)]


def _hedge_apart(sentence: str) -> list[str]:
    """A guess still counts after "I am not sure, but"."""
    parts = re.split(r"[,;]? (?:but|however|though),? ", sentence, maxsplit=1)
    return parts if declines(parts[0]) else [sentence]


@lru_cache(maxsize=10_000)
def passages(reply: str) -> tuple[str, ...]:
    """Where to look for the answer, the likeliest first: as stated, as concluded, then from the start."""
    every = sentences(said(reply))
    # A question in a reply is the model repeating ours, or asking itself.
    told = [each for each in every if not each.endswith("?")] or every
    concluded = [each for each in told[-2:] if concludes(each)]
    alone_at_the_end = [each for each in told[1:][-1:] if len(each.split()) == 1]
    if told and len(told[0].split()) == 1 and not re.fullmatch(r"\d\.", told[0]):
        alone_at_the_end = []
    ordered = [stated(reply), *alone_at_the_end, *reversed(concluded), *told]
    return tuple(dict.fromkeys(filter(None, ordered)))


def concludes(sentence: str) -> bool:
    return bool(_CONCLUDING.search(sentence))


def clauses(passage: str) -> list[str]:
    return [part.strip() for part in _CLAUSE_END.split(passage) if part.strip()]


def denies(text: str) -> bool:
    return bool(_DENIAL.search(text))


def affirmed(passage: str) -> str:
    """The passage without what it denies: "a kite" of "not an umbrella, but a kite"."""
    kept, start = [], 0
    for denial in _DENIAL.finditer(passage):
        if denial.start() >= start:
            kept.append(passage[start : denial.start()])
            end = _CLAUSE_END.search(passage, denial.end())
            start = end.start() if end else len(passage)
    # "The umbrella is not there" denies what stands before the "not".
    spoken = [_without_absent_subject(part, passage) for part in kept]
    return " ; ".join([*spoken, passage[start:]])


def _without_absent_subject(before: str, passage: str) -> str:
    after = passage[passage.find(before) + len(before) :]
    absent = r"(?:not|n't) (?:visible|present|there|shown|seen|correct|right|the answer|in (?:the|this))\b"
    if not re.match(absent, after, re.IGNORECASE):
        return before
    ends = [end.end() for end in _CLAUSE_END.finditer(before)]
    return before[: ends[-1]] if ends else ""


def declines(passage: str) -> bool:
    """Whether this says that there is no answer to give."""
    return bool(_DECLINING.search(passage))


@lru_cache(maxsize=100_000)
def words(text: str) -> tuple[str, ...]:
    """Normalised, and with one spelling for a word's inflections."""
    return tuple(map(stem, normalise(text).split()))


def content_words(text: str) -> set[str]:
    return {stem(word) for word in normalise(text).split() if word not in FUNCTION_WORDS}


def place_of(phrase: str, text: str) -> int | None:
    """At which word of `text` the phrase begins. Hot dog is hotdog, but 1 2 is not 12."""
    wanted, given = words(phrase), words(text)
    for start in range(len(given)):
        if wanted and given[start : start + len(wanted)] == wanted:
            return start
        for length in {len(wanted) - 1, len(wanted) + 1} - {0, -1}:
            run = given[start : start + length]
            if (
                len(run) == length
                and "".join(run).isalpha()
                and stem("".join(run)) == stem("".join(wanted))
            ):
                return start
    return None
