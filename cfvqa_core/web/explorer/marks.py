"""What someone marked on a picture, as text for an address and as subjects to edit."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, reduce
from operator import or_

import cv2
import numpy as np

from cfvqa_core.base.box import Box
from cfvqa_core.base.errors import UserError
from cfvqa_core.base.region import Region
from cfvqa_core.counterfactuals.record import Subject
from cfvqa_core.counterfactuals.regions.objects import object_at
from cfvqa_core.datasets.images import size_of
from cfvqa_core.models.segmenting.cached import CachedSegmenter
from cfvqa_core.models.segmenting.contract import Click, Segment, working_size

# Each kind's letter. Its numbers follow, joined by dots, in thousandths of the picture's sides.
OBJECT = "o"  # x, y
LEAVE_OUT = "l"  # x, y: a part that the object around it should not cover
STROKE = "b"  # the brush's radius, of the long side; then x, y for each point
RECTANGLE = "r"  # left, top, right, bottom
SMALLEST = "s"  # the smallest change that flips the answer
MOST_MARKS, MOST_CHARACTERS = 80, 6000  # proxies commonly refuse an address over 8 kB
_POINT = r"[0-9]{1,3}\.[0-9]{1,3}"
_MARK = re.compile(rf"[ol]{_POINT}|b[0-9]{{1,3}}(\.{_POINT})+|r{_POINT}\.{_POINT}|s")


@dataclass(frozen=True)
class Mark:
    text: str

    @property
    def kind(self) -> str:
        return self.text[0]

    @property
    def shares(self) -> list[float]:
        """0 stands for one edge of the picture, and 999 for the other."""
        return [int(number) / 999 for number in self.text[1:].split(".")]


def parse_marks(text: str) -> list[Mark]:
    texts = text.split("_") if text else []
    if len(texts) > MOST_MARKS or len(text) > MOST_CHARACTERS:
        raise UserError("That is more marks than an address can hold. Use a wider brush.")
    if not all(map(_MARK.fullmatch, texts)):
        raise UserError("The marks in this address are damaged. Mark the picture again.")
    return [Mark(each) for each in texts]


def marks_text(marks: Iterable[Mark]) -> str:
    return "_".join(mark.text for mark in marks)


def object_marks(objects: Sequence[Segment]) -> list[tuple[Segment, Mark]]:
    """A click on each object, smallest first, as far from its edge and from smaller ones as can be."""
    found = []
    taken: np.ndarray = np.array(False)
    for each in sorted(objects, key=lambda each: each.region.area):
        free = np.pad(each.region.mask & ~taken, 1).astype(np.uint8)
        depth = cv2.distanceTransform(free, cv2.DIST_L2, 3)[1:-1, 1:-1]
        _, deepest, _, point = cv2.minMaxLoc(depth)
        if deepest:
            x, y = np.rint(999 * (np.array(point) + 0.5) / each.region.size).astype(int)
            found.append((each, Mark(f"{OBJECT}{x}.{y}")))
        taken = taken | each.region.mask
    return found


@dataclass(frozen=True)
class MarkReader:
    """Tells what marks on one image stand for."""

    image: bytes
    segmenter: CachedSegmenter
    edit: str = "remove"
    smallest: Callable[[], Subject] | None = None

    def subject(self, mark: Mark, others: Sequence[Mark]) -> Subject | None:
        """None for a mark that only refines another."""
        if mark.kind == OBJECT:
            return self._object(mark, [each for each in others if each.kind == LEAVE_OUT])
        if mark.kind == STROKE:
            return Subject(_stroke(mark.shares, size_of(self.image)))
        if mark.kind == RECTANGLE:
            return Subject(_rectangle(mark.shares, size_of(self.image)))
        return self.smallest() if mark.kind == SMALLEST and self.smallest else None

    def _object(self, mark: Mark, left_out: Sequence[Mark]) -> Subject:
        click = Click(mark.shares[0], mark.shares[1])
        whole = _object_at(self.segmenter, self.image, (click,), self.edit)
        points = [Click(each.shares[0], each.shares[1], inside=False) for each in left_out]
        within = [point for point in points if _covers(whole.region, point)]
        return _object_at(self.segmenter, self.image, (click, *within), self.edit)


_object_at = lru_cache(maxsize=128)(object_at)


def joined(subjects: Sequence[Subject]) -> Subject:
    """Beside objects, a drawn part counts as one too, or only the objects would be recoloured."""
    if any(each.segments for each in subjects):
        subjects = [each if each.segments else _as_object(each) for each in subjects]
    return reduce(or_, subjects)


def _as_object(drawn: Subject) -> Subject:
    region = drawn.region.resized(working_size(drawn.region.size))
    return replace(drawn, segments=(Segment(region, 1.0),))


def _pixels(shares: Sequence[float], size: tuple[int, int]) -> np.ndarray:
    """[N, 2] columns and rows."""
    return np.rint(np.reshape(shares, (-1, 2)) * (np.array(size) - 1)).astype(np.int32)


def _covers(region: Region, point: Click) -> bool:
    ((column, row),) = _pixels([point.x, point.y], region.size)
    return bool(region.mask[row, column])


def _stroke(shares: Sequence[float], size: tuple[int, int]) -> Region:
    width, points = max(1, round(2 * shares[0] * max(size))), _pixels(shares[1:], size)
    mask = np.zeros(size[::-1], np.uint8)
    # The first point twice, so that a single dab is drawn too.
    cv2.polylines(mask, [np.concatenate([points[:1], points])], False, 1, width)
    return Region(mask)


def _rectangle(shares: Sequence[float], size: tuple[int, int]) -> Region:
    (left, top), (right, bottom) = np.sort(_pixels(shares, size), axis=0).tolist()
    return Region.of_box(Box(left, top, right + 1, bottom + 1), size)
