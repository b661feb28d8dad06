"""Write an answer in one way, whoever typed it ("Twenty-One" is 21), and count votes by that."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import lru_cache

import regex
from text_to_num import alpha2digit

_ARTICLES = {"a", "an", "the"}
# Punctuation, unless it is a number's point, colon or minus. A vowel or tone mark is part of its word.
_PUNCTUATION = regex.compile(
    r"(?<![^\W\d])\.(?=\d)|(?<=\d):(?=\d)|(?<!\S)-(?=\d)|([^\p{L}\p{M}\p{N}])"
)
_FRACTION = re.compile(r"(?<![\d/.])(\d+/\d+)(?![\d/])")
_VAGUE_OR_UNIT = re.compile(
    r"\b(hundreds|thousands|millions|billions|(?<=one )second|(?<=\d )second)\b"
)
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_SIGNS = {
    "&": "and",
    "+": "plus",
    "%": "percent",
    "<": "under",
    ">": "over",
    "°": "degrees",
}
_CURRENCIES = {"$": "dollars", "€": "euros", "£": "pounds", "¥": "yen"}
_MINUTES = {"half": 30, "quarter": 15}

Rule = tuple[str, str | Callable[[re.Match[str]], str]]


def _plain_number(number: Decimal) -> str:
    text = f"{number:f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def _spoken_time(found: re.Match[str]) -> str:
    minutes, hour = _MINUTES.get(found[1]) or int(found[1]), int(found[3])
    if found[2] in ("past", "after"):
        return f"{hour}:{minutes:02}"
    return f"{hour - 1 or 12}:{60 - minutes:02}"


def _clock_time(found: re.Match[str]) -> str:
    hour, minutes, seconds, half = int(found[1]), found[2], found[3] or "", found[4] or ""
    if 12 < hour < 24:
        hour, half = hour - 12, " pm"
    return f"{hour}:{minutes}{'' if seconds == ':00' else seconds}{half}"


# Each list is applied from the top. Tokenizers put spaces around punctuation, which come out first.
_MARK_RULES: list[Rule] = [
    ("\u2212", "-"),
    ("\u2044", "/"),
    (r" ['\u2019] (?=(s|t|re|ve|ll|d|m|clock)\b)|['\u2019]", ""),
    (r"(?<=\d) ?([:/]) ?(?=\d)", r"\1"),
    (r"(?<=\d) ?\. (?=\d)", "."),
    (r"^([-.]) (?=\d)", r"\1"),
    (r"(?<=\d),(?=\d{3}(?!\d))|(?<=\d), (?=0\d\d(?!\d))", ""),
    (r"^(\d{1,3}), (\d00)$", r"\1\2"),
    (r"^(-?\d+),(\d\d?)$", r"\1.\2"),
    (r"(?<![a-z])[a-z](\. ?[a-z](?![a-z]))+", lambda found: re.sub(r"[. ]", "", found[0])),
    (r"([$€£¥]) ?(\d[\d.]*)", r"\2\1"),
    (r"[$€£¥]", lambda found: f" {_CURRENCIES[found[0]]} "),
    (r"(?<![^\s(])\+(?=\d)", ""),
    (r"[&+%<>°]", lambda found: f" {_SIGNS[found[0]]} "),
    (r"(?<=\d)(?!(st|nd|rd|th)\b)(?=[a-z])", " "),
    (
        rf"(\d+(?:\.\d+)?|\ba(?= dozen)) +({'|'.join(_SCALES)})\b",
        lambda found: _plain_number(Decimal(found[1].replace("a", "1")) * _SCALES[found[2]]),
    ),
]
_NUMBER_RULES: list[Rule] = [
    (r"\b(minus|negative) (?=\d)", "-"),
    (
        r"\b(half|quarter|\d\d?(?= past| after| minutes))(?: minutes)? (past|after|to) (\d\d?)\b",
        _spoken_time,
    ),
    (r"(?<!\S)(\d\d?) (oclock|o clock)\b", r"\1:00"),
    (r"(?<!\S)(\d\d?)[. ]?([0-5]\d) ([ap]m)\b", r"\1:\2 \3"),
    (r"(?<!\S)(\d\d?) ([ap]m)\b", r"\1:00 \2"),
    (r"(?<!\S)(\d\d?):([0-5]\d)(:\d\d)?(?!\S)( [ap]m\b)?", _clock_time),
    (r"(?<!\S)-?\d*\.?\d+(?!\S)", lambda found: _plain_number(Decimal(found[0]))),
]


@lru_cache(maxsize=100_000)
def normalise(answer: str) -> str:
    """Lower case, numbers and times by their value, and no articles or other punctuation."""
    text = _apply(_MARK_RULES, " ".join(unicodedata.normalize("NFKC", answer).casefold().split()))
    text = _except(_FRACTION, _without_punctuation, text)
    text = _apply(_NUMBER_RULES, _except(_VAGUE_OR_UNIT, _in_digits, text))
    words = text.split()
    # The last word is no article: vitamin A.
    kept = [word for word in words[:-1] if word not in _ARTICLES] + words[-1:]
    return " ".join(kept) or answer.strip()


def commonest(votes: Sequence[str]) -> str:
    """The answer with the most votes, as it was first written."""
    if len(votes) == 1:
        return votes[0]
    forms = [normalise(vote) for vote in votes]
    [(winner, _)] = Counter(forms).most_common(1)
    return votes[forms.index(winner)]


def agreed(votes: Sequence[str]) -> bool:
    """Whether at least eight in ten give one answer, so that a model can be scored on the question."""
    most = max(Counter(map(normalise, votes)).values(), default=0)
    return bool(votes) and most * 10 >= 8 * len(votes)


def _without_punctuation(text: str) -> str:
    return _PUNCTUATION.sub(lambda found: " " if found[1] else found[0], text)


def _in_digits(text: str) -> str:
    return re.sub(r"\bnone\b", "0", alpha2digit(text, "en", threshold=0))


def _apply(rules: list[Rule], text: str) -> str:
    for pattern, replacement in rules:
        text = re.sub(pattern, replacement, text)
    return text


def _except(kept: re.Pattern[str], change: Callable[[str], str], text: str) -> str:
    """Change all of the text but what the pattern's one group matches."""
    parts = kept.split(text)
    parts[::2] = map(change, parts[::2])
    return " ".join(" ".join(parts).split())
