"""Read from a reply the kind of answer that was asked for: yes or no, a choice, or a colour."""

import re
from collections.abc import Mapping

from cfvqa_core.datasets.text.answers import normalise
from cfvqa_core.judging import numbers, replies
from cfvqa_core.judging.replies import Reading, affirmed, content_words, passages, place_of, words

YES_NO = {"yes": "yes", "yeah": "yes", "yep": "yes", "true": "yes"}
YES_NO |= {"no": "no", "nope": "no", "false": "no"}
COLOURS = "red orange yellow green blue purple pink brown black white gray".split()
RESTATED = 0.6  # of a question's words, in a sentence that answers by saying it again

_AUXILIARY = (
    r"(?:is|are|was|were|am|do|does|did|can|could|will|would|should|has|have|had|may|must)(?:n't)?"
)
_INSTRUCTION = re.compile(
    r"(?:please )?(?:answer|reply|respond)\b.*\byes\b.*\bno\b.*", re.IGNORECASE
)
_BOTH = re.compile(
    r"\b(?:yes\W+(?:(?:or|and)\W+)?no|no\W+(?:(?:or|and)\W+)?yes)\W*(?:$|[,.;]|answer|question)"
)
_LETTER = re.compile(
    r"\W*(?:(?i:option|choice|letter)\W+)?(?:([A-Z])(?:[)\].:,]|\W*$|\s+[-\u2013(]"
    r"|\s+(?=(?:because|since|as|is)\b))"
    r"|([a-z])(?:\)|\W*$))"
)
_LETTER_WITHIN = re.compile(
    r"(?<!\w)\(([A-Za-z])\)|\b(?i:option|choice)\W+([A-Z])\b"
    r"|(?:\b(?:is|be|choose|pick|select|with|say|it's)|:)\s+([A-Z])(?:[).,]|$)"
)
# After "is", or the only Latin letter in a sentence of another script.
_CLOSING_LETTER = re.compile(r"\bis \(?([A-Z])\)?\.?$|^[^\x00-\x7f]+[ (]*([A-Z])[^A-Za-z\d]*$")
_HEDGED_LETTER = re.compile(r"\b[A-Z]\)?(?:,? (?:or|and) |, |/)\(?[A-Z]\b(?![ ']\w)")
_COLOUR = rf"\b(?:{'|'.join(COLOURS)})\b"
_COLOUR_RUN = re.compile(rf"{_COLOUR}(?: (?:and |or )?(?:light |dark |bright )?{_COLOUR})*")


def asks_yes_or_no(question: str) -> bool:
    asked = _INSTRUCTION.sub("", question).strip()
    last = re.split(r"(?<=[.!:])\s|\n", asked)[-1].casefold()
    opens = re.search(rf"(?:^|, ){_AUXILIARY}\b", last)
    is_open = opens and re.search(r"\b(?:what|which|how|who|where|why)\b", last[: opens.start()])
    return asked != question.strip() or bool(opens and not is_open)


def as_statement(question: str) -> str:
    """Near enough to what a yes would mean: "Is there a dog?" gives "there is a dog."."""
    asked = _INSTRUCTION.sub("", question).strip(" ?.\n")
    pronouns = r"there|it|he|she|they|you|(?:this|that|these|those)(?= an?\b)"
    asked = re.sub(rf"^({_AUXILIARY}) ({pronouns})\b", r"\2 \1", asked, flags=re.IGNORECASE)
    return re.sub(rf"^{_AUXILIARY} ", "", asked, flags=re.IGNORECASE) + "."


def yes_or_no(question: str, reply: str) -> Reading | None:
    """By those very words, or else by a sentence that affirms or denies the question's."""
    told = [each for each in passages(reply) if not replies.declines(each)]
    if _BOTH.search(" ".join(told).casefold()):
        return None
    # An opening yes or no is the answer, unless the reply states another or takes it back.
    opening = replies.clauses(" ".join(replies.sentences(replies.said(reply))[:1]))[:1]
    if not (replies.stated(reply) or re.search(r"\b(?:wait|actually)\b", reply, re.IGNORECASE)):
        told = [*(each for each in opening if normalise(each) in YES_NO), *told]
    for passage in told:
        for place, clause in enumerate(replies.clauses(passage)):
            spoken = re.findall(r"[\w']+", clause.casefold()) or [""]
            # "No doubt, it is" and "there is no dog" do not use "no" as an answer.
            opens = spoken[0] in YES_NO and (spoken[0] != "no" or _no_stands_alone(spoken, place))
            if opens or (spoken[-1] in YES_NO and not replies.denies(" ".join(spoken[:-1]))):
                return Reading(YES_NO[spoken[0 if opens else -1]])
    return _restated(question, told)


def _no_stands_alone(spoken: list[str], place: int) -> bool:
    pronouns = "it its it's he she they there there's this that the i not".split()
    return len(spoken) == 1 or (place == 0 and spoken[1] in pronouns)


def _restated(question: str, told: list[str]) -> Reading | None:
    statement = as_statement(question)
    asked = content_words(statement)
    for passage in told:
        if passage.endswith("?"):
            continue
        for clause in replies.clauses(passage):
            own = content_words(re.sub(r"n't\b", "", clause)) - {"not", "no"}
            is_short = not own and re.fullmatch(rf"\w+ {_AUXILIARY}(?: not)?\W*", clause)
            shared = len(own & asked) / max(len(asked), 1)
            denied = replies.denies(clause) != replies.denies(statement)
            if is_short or shared == 1 or (denied and shared >= RESTATED):
                denied ^= _turns_comparison(statement, clause)
                return Reading("no" if denied else "yes", sure=shared == 1 and passage == told[0])
    return None


def _turns_comparison(statement: str, clause: str) -> bool:
    """As "more dogs than cats" does "more cats than dogs", with the very same words."""
    (ours, _, our_other), (_, _, their_other) = (
        each.partition(" than ") for each in (statement, clause)
    )
    own = content_words(ours) - content_words(our_other)
    return bool(our_other and own & content_words(their_other))


def choice(question: str, choices: Mapping[str, str], reply: str) -> Reading | None:
    """The chosen one's text. A letter outranks a text."""
    for passage in passages(reply):
        if letter := _letter(passage, choices):
            return Reading(choices[letter])
        if _HEDGED_LETTER.search(passage) and len(passage.split()) < 8:
            return Reading(passage, sure=False)  # several letters are no answer
        if named := [text for text in choices.values() if _same_spelling(text, passage)]:
            return Reading(named[0])
    by_meaning = {YES_NO.get(normalise(text)): text for text in choices.values()}
    if {"yes", "no"} <= by_meaning.keys() and (read := yes_or_no(question, reply)):
        return Reading(by_meaning[read.text], read.sure)
    by_number = {
        found[0].text: text
        for text in choices.values()
        if len(found := numbers.numbers_in(replies.without_markup(text))) == 1
    }
    if len(by_number) == len(choices) and (read := numbers.number(question, reply)):
        return Reading(by_number.get(read.text, read.text), read.sure)
    return named_among(question, list(choices.values()), reply)


def _same_spelling(text: str, passage: str) -> bool:
    ours, theirs = (
        re.sub(r"[\s$]", "", replies.without_markup(each).casefold()).strip(".\"'")
        for each in (text, passage)
    )
    return ours == theirs


def _letter(passage: str, choices: Mapping[str, str]) -> str | None:
    opening = _LETTER.match(passage)
    if opening and not _HEDGED_LETTER.match(passage.lstrip("(")):
        letters = {(opening[1] or opening[2]).upper()}
    elif passage[1:2] == " " and _same_spelling(choices.get(passage[0], ""), passage[2:]):
        letters = {passage[0]}
    elif closing := _CLOSING_LETTER.search(affirmed(passage)):
        letters = {closing[1] or closing[2]}
    elif _HEDGED_LETTER.search(passage) or re.search(r"\b(?:incorrect|wrong)\b", passage):
        return None
    else:
        letters = {"".join(each).upper() for each in _LETTER_WITHIN.findall(affirmed(passage))}
    return letters.pop() if len(letters) == 1 and letters <= choices.keys() else None


def named_among(question: str, options: list[str], reply: str) -> Reading | None:
    """The option that is named first and not denied. "Dark red" is not also "red"."""
    for passage in passages(reply):
        if replies.declines(passage) or passage.endswith("?"):
            continue
        places = {
            option: place
            for option in options
            if len(option) > 1
            and (
                place := place_of(option, passage if replies.denies(option) else affirmed(passage))
            )
            is not None
        }
        named = [
            option
            for option in sorted(places, key=places.__getitem__)
            if not any(
                words(other) != words(option) and place_of(option, other) is not None
                for other in places
            )
        ]
        named = [each for each in named if place_of(each, question) is None] or named
        if len(named) > 1 and (
            "or" in words(passage) or content_words(passage) <= content_words(" ".join(options))
        ):
            return Reading(passage, sure=False)
        if named:
            return Reading(named[0], sure=len(named) == 1)
    return None


def alternatives(question: str) -> list[str]:
    """The two words that an "or" offers: left and right, in "Is it on the left or the right?"."""
    found = re.search(r"(\w+) or (?:(?:on|in|to|at|is it) )?(\w+)", normalise(question))
    return list(found.groups()) if found else []


def colours(question: str, reply: str) -> Reading | None:
    """The first run of basic colours that the question does not give itself, in a fixed order."""
    asked = normalise(question).replace("grey", "gray")
    for passage in passages(reply):
        text = normalise(affirmed(passage)).replace("grey", "gray")
        for run in _COLOUR_RUN.finditer(text):
            following = text[run.end() :].split()[:1]
            if following and " ".join([run[0], *following]) in asked:
                continue
            named = [colour for colour in COLOURS if colour in run[0].split()]
            is_first = passage == passages(reply)[0] and len(set(_COLOUR_RUN.findall(text))) == 1
            return Reading((" or " if " or " in run[0] else " and ").join(named), is_first)
    return None
