"""What someone marked on a picture, as text for an address and as subjects to edit."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, reduce
from operator import or_

import cv2
import numpy as np

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.region import Box, Region
from cfvqa_core.counterfactuals import masks
from cfvqa_core.counterfactuals.choosing import object_at, part_at
from cfvqa_core.counterfactuals.editor import Change
from cfvqa_core.counterfactuals.edits import edit_named
from cfvqa_core.counterfactuals.edits.edit import Edit
from cfvqa_core.counterfactuals.scene import Scene, Subject
from cfvqa_core.datasets.images import size_of
from cfvqa_core.models.segmenting.cached import CachedSegmenter
from cfvqa_core.models.segmenting.segments import Click, Segment, working_size

# Each kind's letter. Its numbers follow, joined by dots, in thousandths of the picture's sides.
# A tilde and the name of its edit may end a mark.
OBJECT = "o"  # x, y
PART = "p"  # x, y: only the part of an object that lies there
LEAVE_OUT = "l"  # x, y: a part that the object around it should not cover
STROKE = "b"  # the brush's radius, of the long side; then x, y for each point
RECTANGLE = "r"  # left, top, right, bottom
SMALLEST = "s"  # the smallest change that flips the answer
MOST_MARKS, MOST_CHARACTERS = 80, 6000  # proxies commonly refuse an address over 8 kB
_POINT = r"[0-9]{1,3}\.[0-9]{1,3}"
_SHAPE = rf"[opl]{_POINT}|b[0-9]{{1,3}}(\.{_POINT})+|r{_POINT}\.{_POINT}|s"
_MARK = re.compile(rf"({_SHAPE})(~[a-z-]{{1,40}})?")


@dataclass(frozen=True)
class Mark:
    text: str

    @property
    def kind(self) -> str:
        return self.text[0]

    @property
    def shares(self) -> list[float]:
        """0 stands for one edge of the picture, and 999 for the other."""
        return [int(number) / 999 for number in self.text[1:].partition("~")[0].split(".")]

    @property
    def is_part(self) -> bool:
        return self.kind == PART

    def edit(self, otherwise: str) -> Edit:
        return edit_named(self.text.partition("~")[2] or otherwise)

    def with_edit(self, edit: str) -> "Mark":
        return Mark(f"{self.text.partition('~')[0]}~{edit}")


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
    """For marks that name none."""
    smallest: Callable[[Edit], Subject] | None = None

    def subject(self, mark: Mark, others: Sequence[Mark]) -> Subject | None:
        """At the image's working size. None for a mark that only refines another."""
        size, edit = working_size(size_of(self.image)), mark.edit(self.edit)
        if mark.kind in (OBJECT, PART):
            return self._object(mark, [each for each in others if each.kind == LEAVE_OUT])
        if mark.kind == STROKE:
            return Subject(_stroke(mark.shares, size))
        if mark.kind == RECTANGLE:
            return Subject(_rectangle(mark.shares, size))
        return self.smallest(edit) if mark.kind == SMALLEST and self.smallest else None

    def part_or_whole(self, mark: Mark) -> Mark | None:
        """The same click read the other way, if that gives something else."""
        if mark.kind not in (OBJECT, PART):
            return None
        other = Mark((OBJECT if mark.is_part else PART) + mark.text[1:])
        ours, theirs = (self._object(each, []).surface for each in (mark, other))
        return other if masks.likeness(ours, theirs) < 0.8 else None

    def _object(self, mark: Mark, left_out: Sequence[Mark]) -> Subject:
        click, how = Click(mark.shares[0], mark.shares[1]), (mark.edit(self.edit), mark.is_part)
        whole = _clicked(self.segmenter, self.image, (click,), *how)
        points = [Click(each.shares[0], each.shares[1], inside=False) for each in left_out]
        within = [point for point in points if _covers(whole.region, point)]
        return _clicked(self.segmenter, self.image, (click, *within), *how)


scene_of = lru_cache(maxsize=4)(Scene.of)


@lru_cache(maxsize=128)
def _clicked(
    segmenter: CachedSegmenter, image: bytes, clicks: tuple[Click, ...], edit: Edit, part: bool
) -> Subject:
    scene = scene_of(segmenter, image)
    return (part and part_at(scene, clicks)) or object_at(scene, clicks, edit)


def changes_of(subjects: Mapping[Mark, Subject], otherwise: str) -> tuple[Change, ...]:
    """For each edit, all that was marked for it. `otherwise` is for marks that name none."""
    by_edit: dict[Edit, list[Subject]] = {}
    for mark, subject in subjects.items():
        by_edit.setdefault(mark.edit(otherwise), []).append(subject)
    return tuple((edit, _joined(marked)) for edit, marked in by_edit.items())


def _joined(subjects: Sequence[Subject]) -> Subject:
    """Beside objects, a drawn part counts as one too, or only the objects would be recoloured."""
    if any(each.segments for each in subjects):
        subjects = [replace(s, segments=s.segments or (Segment(s.region, 1.0),)) for s in subjects]
    return reduce(or_, subjects)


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
