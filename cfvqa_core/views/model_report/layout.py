"""What a report is laid out from: sections, their parts, and pictures with answers under them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from cfvqa_core.evaluation.records import Question, Removal, Reply
from cfvqa_core.evaluation.scores import Answered
from cfvqa_core.views.cards import _outline_image as outline_image
from cfvqa_core.views.charts import Chart

GALLERY = 4  # pictures in a row
Shown = TypeVar("Shown", bound=tuple[Any, ...])


@dataclass(frozen=True)
class Picture:
    question: Question
    replies: dict[str, Reply]
    """By who gave them, such as "Model"."""
    title: str = ""
    removal: Removal | None = None
    """If given, the edited picture is shown, with the answer to that and no true answer."""

    @property
    def outline_address(self) -> str:
        return outline_image(self.removal.outline) if self.removal else ""


@dataclass(frozen=True)
class Part:
    title: str = ""
    text: str = ""
    chart: Chart | None = None
    bars: dict[str, float] = field(default_factory=dict)
    """Shares to set beside each other, the one that matters first."""
    table: Sequence[dict[str, str]] = ()
    pictures: Sequence[Picture] = ()
    study_items: Sequence[str] = ()
    """The ids of the items that a study of this part would test."""


@dataclass(frozen=True)
class Section:
    tab: str
    title: str
    summary: str
    """The section's answer, in a sentence or two."""
    parts: Sequence[Part] = ()


def varied(candidates: Iterable[Shown], count: int = GALLERY) -> list[Shown]:
    """The first few on different images, with different questions where there are enough."""
    by_image: dict[str, Shown] = {}
    for candidate in candidates:
        by_image.setdefault(candidate[0].image, candidate)
    by_text: dict[str, Shown] = {}
    for candidate in by_image.values():
        by_text.setdefault(candidate[0].text, candidate)
    unlike = list(by_text.values())[:count]
    repeats = [each for each in by_image.values() if each not in unlike]
    return (unlike + repeats)[:count]


def gallery(pairs: Iterable[Answered], count: int = GALLERY) -> list[Picture]:
    return [Picture(question, {"Model": reply}) for question, reply in varied(pairs, count)]
