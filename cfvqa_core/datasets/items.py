"""A data set's records: a question about an image, and what people have since said of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from pydantic import TypeAdapter

from cfvqa_core.datasets.text.answers import agreed, normalise

TruthFrom = Literal["table", "labels", "detector", "person", ""]
"""Who gave a true answer. It is empty where there is none, unless a person found that there is none."""
Role = Literal["original", "removed", "sham", "other", ""]


@dataclass(frozen=True, slots=True)
class About:
    """What is known of a question that cfvqa wrote. These are not the user's columns."""

    object: str = ""
    size: float | None = None
    """The share of the photo within the largest box of that object. None if it is absent."""
    pair: str = ""
    """Shared by all the items that were made from one photo."""
    role: Role = ""
    mask: str = ""
    """For an edited image, the file in masks/ that is white where it was filled."""


NOTHING_KNOWN = About()  # shared by the million items that a table may have


@dataclass(frozen=True, slots=True)
class GivenVerdict:
    """It holds for any model that gives this reply, for as long as the true answer is `truth`."""

    truth: str
    reply: str
    right: bool

    def is_about(self, truth: str, reply: str) -> bool:
        return self.truth == truth and self.reply.split() == reply.split()


VERDICTS = TypeAdapter(tuple[GivenVerdict, ...])


@dataclass(frozen=True)
class Correction:
    answer: str | None = None
    """The true answer, if one was given. It is empty if the picture does not tell."""
    verdicts: tuple[GivenVerdict, ...] = ()

    def with_verdict(self, truth: str, reply: str, right: bool | None) -> "Correction":
        """None takes an earlier one back."""
        others = tuple(each for each in self.verdicts if not each.is_about(truth, reply))
        given = () if right is None else (GivenVerdict(truth, reply, right),)
        return replace(self, verdicts=others + given)


Corrections = dict[str, Correction]
"""By item id, the one that was changed last at the end."""


@dataclass(frozen=True, slots=True)
class Item:
    """One question about one image. `answers` holds the votes, and `answer` the commonest.

    Any choices are part of `question`, and the answers are then the texts of choices.
    With no true answer, `answer` and `answers` are empty.
    """

    id: str
    image: str
    question: str
    answer: str
    answers: tuple[str, ...]
    maps: tuple[str, ...] = ()
    extra: Mapping[str, str] = field(default_factory=dict, compare=False)
    """The other columns of the user's table, by header. An empty cell has no entry."""
    accepted: tuple[str, ...] = ()
    """Several answers that are each right, `answer` first. `answers` then holds that one alone."""
    truth_from: TruthFrom = "table"
    about: About = NOTHING_KNOWN
    verdicts: tuple[GivenVerdict, ...] = ()

    def verdict_on(self, reply: str) -> bool | None:
        """Whether a person found that reply right, if one has judged it."""
        given = (each.right for each in self.verdicts if each.is_about(self.answer, reply))
        return next(given, None)

    def corrected(self, correction: Correction) -> "Item":
        """An answer that only confirms the true one leaves its votes and any that are also accepted."""
        item = replace(self, verdicts=correction.verdicts + self.verdicts)
        if (answer := correction.answer) is None:
            return item
        right = map(normalise, (self.answer, *self.accepted))
        if agreed(self.answers) and normalise(answer) in right:
            return replace(item, truth_from="person")
        votes = (answer,) if answer else ()
        return replace(item, answer=answer, answers=votes, accepted=(), truth_from="person")

    @property
    def photo(self) -> str:
        """The same for an image and all its edits, which count as one image."""
        return self.about.pair or self.image

    @property
    def is_edited(self) -> bool:
        """A pair's other object is asked about before and after, and only its mask tells which."""
        return self.about.role in ("removed", "sham") or bool(self.about.mask)

    @property
    def can_be_test(self) -> bool:
        """In the correctness task. Of a pair, only the picture without the object is one."""
        return self.about.role in ("", "removed") and agreed(self.answers)

    @property
    def shown_answer(self) -> str:
        """The true answer in words for an organiser, which say so if the detector wrote it."""
        mark = " (by the detector)" if self.truth_from == "detector" else ""
        return (" or ".join(self.accepted) or self.answer or "not given") + mark


@dataclass(frozen=True, slots=True)
class Skipped:
    where: str
    reason: str
