"""The judge: is this reply right, and do these two replies say the same?"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from cfvqa_core.datasets.items import Item
from cfvqa_core.datasets.text.answers import normalise
from cfvqa_core.datasets.text.choices import split_choices
from cfvqa_core.datasets.text.questions import FUNCTION_WORDS
from cfvqa_core.judging import numbers, reading, replies
from cfvqa_core.judging.replies import Reading
from cfvqa_core.models.vqa.answer import Answer, Failure

REFUSAL = "refusal"  # read in a reply's words, where "no reply" is said by the model's server
PERSON = "person"
_STORED_YES_NO = {"1": "yes", "y": "yes", "0": "no", "n": "no"}


@dataclass(frozen=True)
class Verdict:
    holds: bool
    """The reply is right, or the two replies say the same."""
    sure: bool
    by: str
    """The rule, model or person that decided."""
    read: str = ""
    """The answer that was read from the reply."""
    failure: Failure | None = None

    @property
    def outcome(self) -> bool | None:
        """What a study may test: None where it could be disputed, or there was no reply."""
        return self.holds if self.sure and not self.failure else None

    @property
    def differs(self) -> bool:
        """Of two replies: there are two, and they give different answers."""
        return not (self.holds or self.failure)


class Referee(Protocol):
    """Decides what the rules leave open. A new kind of judge is one of these."""

    @property
    def name(self) -> str: ...

    @property
    def outranks_unsure_rules(self) -> bool: ...

    def right(self, question: str, reply: str, answers: Sequence[str]) -> Verdict: ...

    def same(self, question: str, first: str, second: str) -> Verdict: ...


@dataclass(frozen=True)
class Judge:
    """With no referee it loads nothing, and what the rules leave open is an unsure no."""

    referee: Referee | None = None

    def of(self, said: Answer, item: Item) -> Verdict:
        """The verdict on a model's reply to a data set's question."""
        if said.failure:
            return Verdict(False, True, "no reply", failure=said.failure)
        if (right := item.verdict_on(said.answer)) is not None:
            return Verdict(right, True, PERSON)
        verdict = self.right(item.question, said.answer, item.accepted or (item.answer,))
        if verdict.holds or verdict.failure:
            return verdict
        others = tuple(set(item.answers) - {item.answer})
        has_a_vote = others and RULES.right(item.question, said.answer, others).holds
        return replace(verdict, sure=False) if has_a_vote else verdict

    def right(self, question: str, reply: str, answers: Sequence[str]) -> Verdict:
        """Whether the reply gives any of the `answers`."""
        if not (passages := replies.passages(reply)):
            return Verdict(False, True, "no reply", failure="empty")
        asked, choices = split_choices(question)
        if choices and (chosen := _chosen(question, answers)):
            read = reading.choice(asked, choices, reply)
            verdict = read and Verdict(read.text in chosen, read.sure, "choice", read.text)
            question, answers = asked, chosen
        else:
            verdict = _by_kind(question, reply, answers)
        if verdict and (verdict.sure or not self._asks_when_unsure):
            return verdict
        if (
            not verdict
            and any(map(replies.declines, passages[:2]))
            and not _names_any(passages, answers)
        ):
            is_expected = any(map(replies.declines, answers))
            return Verdict(is_expected, True, REFUSAL, failure=None if is_expected else "refused")
        if not self.referee:
            return Verdict(False, False, "plain comparison", passages[0])
        verdict = self.referee.right(question, reply, answers)
        names_no_choice = choices and not self._asks_when_unsure
        return replace(verdict, sure=False) if names_no_choice else verdict

    def same(self, question: str, one: Answer | str, other: Answer | str) -> Verdict:
        """Whether two replies, or two true answers, give one answer to the question."""
        first, second = _text(one), _text(other)
        ours, theirs = replies.passages(first), replies.passages(second)
        if not (ours and theirs):
            return Verdict(ours == theirs, False, "no reply", failure="empty")
        if _alike(replies.said(first), replies.said(second)):
            return Verdict(True, True, "plain comparison")
        readings = [read for each in (first, second) if (read := read_answer(question, each))]
        if len(readings) == 2 and (
            all(read.sure for read in readings) or not self._asks_when_unsure
        ):
            return _same_reading(*readings)
        if _alike(ours[0], theirs[0]):
            return Verdict(True, len(ours) == len(theirs) == 1, "plain comparison")
        if replies.declines(ours[0]) or replies.declines(theirs[0]):
            both = replies.declines(ours[0]) and replies.declines(theirs[0])
            return Verdict(both, False, "no reply", failure="refused")
        if not self.referee:
            return Verdict(False, False, "plain comparison")
        return self.referee.same(question, first, second)

    def agreeing(self, question: str) -> Callable[[Answer, Answer], bool]:
        """`same`, in the form that occlusion takes."""
        return lambda one, other: not self.same(question, one, other).differs

    @property
    def name(self) -> str:
        return self.referee.name if self.referee else "rules"

    @property
    def _asks_when_unsure(self) -> bool:
        return bool(self.referee and self.referee.outranks_unsure_rules)


RULES = Judge()


def read_answer(question: str, reply: str) -> Reading | None:
    """What a reply says, where the question alone shows which kind of answer it asks for."""
    asked, choices = split_choices(question)
    if choices:
        return reading.choice(asked, choices, reply)
    if (options := reading.alternatives(asked)) and (
        read := reading.named_among(asked, options, reply)
    ):
        return read
    spoken = normalise(replies.said(reply))
    if numbers.NUMBER.fullmatch(spoken) or numbers.asks_count(asked):
        return numbers.number(asked, reply)
    if _asks_colour(asked) or spoken in reading.COLOURS:
        return reading.colours(asked, reply)
    if reading.asks_yes_or_no(asked) or spoken in reading.YES_NO:
        return reading.yes_or_no(asked, reply)
    return None


def _text(said: Answer | str) -> str:
    return said if isinstance(said, str) else "" if said.failure else said.answer


def _same_reading(one: Reading, other: Reading) -> Verdict:
    same = one.text == other.text or numbers.same_value(one.text, other.text)
    return Verdict(same, one.sure and other.sure, "reading")


def _by_kind(question: str, reply: str, answers: Sequence[str]) -> Verdict | None:
    """The true answer shows the kind. None where no rule settles it."""
    passages, truths = replies.passages(reply), [normalise(answer) for answer in answers]
    stored = _STORED_YES_NO if reading.asks_yes_or_no(question) else {}
    if meant := {(reading.YES_NO | stored).get(truth) for truth in truths} - {None}:
        bare = stored.get(normalise(passages[0])) if stored.keys() & truths else None
        read = Reading(bare) if bare else reading.yes_or_no(question, reply)
        if read:
            return Verdict(read.text in meant, read.sure, "yes or no", read.text)
    whole = replies.stated(reply) or " ".join(replies.sentences(replies.said(reply)))
    if named := [answer for answer in answers if _alike(answer, whole)]:
        return Verdict(True, True, "plain comparison", named[0])
    if quantities := [truth for truth in truths if _is_quantity(truth)]:
        read = numbers.number(question, reply)
        verdict = _by_number(read, quantities, reply) if read else None
        return verdict if len(quantities) == len(truths) or (verdict and verdict.holds) else None
    options = reading.alternatives(question)
    if set(options) & set(truths) and (read := reading.named_among(question, options, reply)):
        return Verdict(read.text in truths, read.sure, "choice", read.text)
    true_colours = [
        read.text for truth in truths if _is_colours(truth) and (read := reading.colours("", truth))
    ]
    if len(true_colours) == len(truths) and (read := reading.colours(question, reply)):
        return Verdict(read.text in true_colours, read.sure, "colour", read.text)
    return None


def _chosen(question: str, answers: Sequence[str]) -> list[str]:
    """The texts of the right choices. A true answer is a choice's text before it is a letter."""
    asked, choices = split_choices(question)
    read = (
        Reading(answer) if answer in choices.values() else reading.choice(asked, choices, answer)
        for answer in answers
    )
    return [each.text for each in read if each and each.text in choices.values()]


def _by_number(read: Reading, truths: Sequence[str], reply: str) -> Verdict | None:
    if not numbers.NUMBER.fullmatch(read.text):
        return Verdict(False, False, "number", read.text)
    for truth in truths:
        value, _, unit = truth.partition(" ")
        is_bare = not read.unit or read.unit in FUNCTION_WORDS
        if unit and not is_bare and replies.place_of(unit, reply) is None:
            if {unit, read.unit} == {"am", "pm"}:
                continue
            return None  # 1 hour and 60 minutes, or 5 kg and 5 lb
        as_share = (
            read.unit == "percent" and not unit and numbers.rounds_to(read.text, value, per=100)
        )
        if as_share or numbers.rounds_to(read.text, value):
            return Verdict(True, read.sure, "number", read.text)
    return Verdict(False, read.sure, "number", read.text)


def _alike(first: str, second: str) -> bool:
    """But for case, articles, punctuation, inflection, and spaces between letters."""
    if {normalise(first), normalise(second)} == {"0", "nothing"}:
        return True
    ours, theirs = (
        re.sub(r"(?<!\d) | (?!\d)", "", " ".join(replies.words(each))) for each in (first, second)
    )
    return ours == theirs


def _names_any(passages: Sequence[str], answers: Sequence[str]) -> bool:
    told = " ".join(each for each in passages if not replies.declines(each))
    return any(replies.place_of(answer, told) is not None for answer in answers)


def _is_quantity(truth: str) -> bool:
    value, *unit = truth.split() or [""]
    return bool(numbers.NUMBER.fullmatch(value)) and len(unit) <= 1 and all(map(str.isalpha, unit))


def _asks_colour(question: str) -> bool:
    return bool(re.search(r"\b(what|which)\b.*\bcolou?rs?\b", question, re.IGNORECASE))


def _is_colours(normalised: str) -> bool:
    return bool(normalised) and set(normalised.split()) <= {*reading.COLOURS, "grey", "and"}
