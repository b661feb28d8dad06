"""A counterfactual, and the subject of its edit."""

from dataclasses import dataclass, field
from functools import reduce
from operator import or_

from PIL import Image

from cfvqa_core.base.region import Region
from cfvqa_core.counterfactuals.objects.classes import name_of
from cfvqa_core.datasets.images import decode
from cfvqa_core.judging.judge import Verdict
from cfvqa_core.models.segmenting.contract import Segment


@dataclass(frozen=True)
class Subject:
    """What is to be edited."""

    region: Region
    """What a removal fills: for an object, with its margin, its shadow and what it holds."""
    segments: tuple[Segment, ...] = ()
    """The objects themselves, if it is made of any."""

    @property
    def name(self) -> str:
        """In English, such as "dog", "people" or "dog and frisbee", or nothing if it is not known."""
        return name_of(each.label for each in self.segments) if self.segments else ""

    @property
    def surface(self) -> Region:
        """The objects alone, or the whole region if it has none."""
        if not self.segments:
            return self.region
        objects = reduce(or_, (each.region for each in self.segments))
        return objects.resized(self.region.size) & self.region

    def resized(self, size: tuple[int, int]) -> "Subject":
        """For the same image at another width and height."""
        return Subject(self.region.resized(size), self.segments)

    def __sub__(self, other: Region) -> "Subject":
        return Subject(self.region - other, self.segments)

    def __or__(self, other: "Subject") -> "Subject":
        segments = tuple(dict.fromkeys(self.segments + other.segments))
        return Subject(self.region | other.region, segments)


@dataclass(frozen=True)
class Counterfactual:
    """An edited image, how it came about, and what the model says of it."""

    file: bytes = field(repr=False)
    """The encoded image that people are shown and the model was asked about."""
    region: Region
    """No pixel outside it was edited."""
    subject: Subject
    edit: str
    chosen_by: str
    """An attention method, "human" for a data set's map, or "hand"."""
    answer: str
    confidence: float | None
    same: Verdict
    """Whether it says what it said of the original."""
    confidence_in_original: float | None
    """What is left of the confidence in the original's answer, if that was asked and can be told."""
    signal: bool = True
    """False if the heatmap behind the choice had no signal, so that nothing was "most attended"."""

    @property
    def changed(self) -> bool:
        return self.same.differs

    @property
    def image(self) -> Image.Image:
        return decode(self.file)
