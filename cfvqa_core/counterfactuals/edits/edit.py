"""What an edit declares: how it finds candidates, applies one, and what should then be true."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import ClassVar, NamedTuple

from PIL import Image

from cfvqa_core.base.region import Region
from cfvqa_core.counterfactuals.classes import concepts, is_mentioned
from cfvqa_core.counterfactuals.heatmaps import Attention
from cfvqa_core.counterfactuals.record import Doubt, Truth
from cfvqa_core.counterfactuals.scene import Scene, Subject
from cfvqa_core.models.segmenting.segments import Segment

Fill = Callable[[Region], Image.Image]
"""Gives the picture with a region filled in."""


@dataclass(frozen=True)
class Candidate:
    subject: Subject
    mentioned: bool = False
    """The question or the model's answer speaks of it."""
    may_be_max: bool = True


class Applied(NamedTuple):
    picture: Image.Image
    region: Region
    """At the picture's size. No pixel outside it was edited."""
    doubts: tuple[Doubt, ...] = ()
    truth: Truth | None = None


@dataclass(frozen=True)
class Edit(ABC):
    name: ClassVar[str]
    label: ClassVar[str]
    variants: ClassVar[tuple[str, ...]] = ()
    """What a user may choose from, such as colours."""
    largest: ClassVar[float] = 1
    """The share of the image above which it is sure to show."""
    erases: ClassVar[bool] = False
    """It leaves nothing to detect, and on a box it needs no segmenter."""

    variant: str = ""

    @abstractmethod
    def candidates(
        self, scene: Scene, attention: Attention, question: str, answer: str
    ) -> list[Candidate]:
        """The question and the answer are empty where their words may play no part."""

    @abstractmethod
    def apply(self, scene: Scene, picture: Image.Image, subject: Subject, fill: Fill) -> Applied:
        """The picture is the scene's at full size, perhaps with earlier edits."""

    def subject(self, scene: Scene, thing: Segment, readings: Sequence[Segment]) -> Subject:
        """What a click on the thing stands for, given the segmenter's `readings` of that click."""
        return scene.subject(thing)

    def otherwise(self) -> "Edit":
        """The same in a second way, as a control. It also gets another `fill`."""
        return self


def with_classes(subjects: Iterable[Subject], words: str) -> list[Candidate]:
    """Each subject, and all those of one class together."""
    by_class, said = defaultdict(list), concepts(words)
    for subject in subjects:
        by_class[subject.segments[0].label].append(subject)
    found = []
    for label, members in by_class.items():
        mentioned = bool(label) and is_mentioned(label, said)
        together = [reduce(or_, members)] if label and len(members) > 1 else []
        found += [Candidate(subject, mentioned) for subject in members + together]
    return found
