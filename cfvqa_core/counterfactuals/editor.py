"""Edit a picture, say whether the edit passes for a photograph, and make its controls.

No VQA model is asked here. Images are encoded files.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial, reduce
from operator import or_
from typing import Protocol

import cv2
import numpy as np
from PIL import Image

from cfvqa_core.base.region import Box, Region
from cfvqa_core.counterfactuals import masks
from cfvqa_core.counterfactuals.edits import REMOVE
from cfvqa_core.counterfactuals.edits.edit import Applied, Edit
from cfvqa_core.counterfactuals.record import Cause, EditRecord
from cfvqa_core.counterfactuals.scene import Scene, Subject
from cfvqa_core.datasets import images
from cfvqa_core.datasets.objects import Detection
from cfvqa_core.models.cache import note_edit
from cfvqa_core.models.inpainting.catalogue import CachedInpainter
from cfvqa_core.models.inpainting.inpainter import Smooth
from cfvqa_core.models.segmenting.cached import CachedSegmenter
from cfvqa_core.models.segmenting.segments import BACKDROPS

TRACE = 0.5  # the score from which a detection in a fill counts
SAME_PLACE = 0.5  # intersection over union, of an object's box and a detection's
SHAM_GRID = 160  # cells along the long side, on which a sham's place is sought

Change = tuple[Edit, Subject]


class Filler(Protocol):
    """What an editor needs of a `CachedInpainter`."""

    def fill(self, image: bytes, region: Region) -> bytes: ...


@dataclass(frozen=True)
class Counterfactual:
    """An edited picture at hand: its pixels, its record and, once the model is asked, the reply."""

    file: bytes = field(repr=False)
    """The encoded image that people are shown and the model is asked about."""
    region: Region
    """No pixel outside it was edited."""
    changes: tuple[Change, ...] = field(repr=False)
    record: EditRecord
    answer: str = ""
    confidence: float | None = None
    confidence_in_original: float | None = None
    """What is left of the confidence in the original's answer, if that was asked and can be told."""
    surely_changed: bool | None = None
    """What a study may test: None where it could be disputed, or there was no reply."""
    signal: bool = True
    """False if the heatmap behind the choice had no signal, so that nothing was "most attended"."""

    @property
    def image(self) -> Image.Image:
        return images.decode(self.file)

    @property
    def subject(self) -> Subject:
        return reduce(or_, (subject for _, subject in self.changes))

    @property
    def passes(self) -> bool:
        """Whether it is expected to pass for a photograph."""
        return not self.record.doubts

    @property
    def changed(self) -> bool:
        return bool(self.record.changed)

    @property
    def cause(self) -> Cause | None:
        return self.record.cause

    @property
    def explanation(self) -> str:
        return self.record.explanation


@dataclass(frozen=True)
class Editor:
    inpainter: Filler
    segmenter: CachedSegmenter
    encode: Callable[[Image.Image], bytes] = images.encode
    note_edit: Callable[[bytes, bytes], None] | None = field(default=None, compare=False)
    """Told of each image with its edit, so that the cache can forget the two together."""

    @classmethod
    def of(cls, inpainter: CachedInpainter) -> "Editor":
        """Works in the inpainter's workers, and keeps its results in that workspace."""
        segmenter = CachedSegmenter.of(inpainter.workspace, inpainter.workers)
        return cls(inpainter, segmenter, note_edit=partial(note_edit, inpainter.workspace))

    @cached_property
    def scene(self) -> Callable[[bytes], Scene]:
        return lru_cache(maxsize=8)(partial(Scene.of, self.segmenter))

    def make(self, image: bytes, subject: Subject, edit: Edit = REMOVE) -> Counterfactual:
        return self.make_all(image, [(edit, subject)])

    def make_all(self, image: bytes, changes: Sequence[Change]) -> Counterfactual:
        """One change after another, with every check."""
        made = self.draft(image, tuple(changes))
        erased = [subject for edit, subject in changes if edit.erases and subject.segments]
        if made.passes and erased and self._detects_in(made.file, reduce(or_, erased)):
            return replace(made, record=replace(made.record, doubts=("detected",)))
        return made

    def may_pass(self, image: bytes, subject: Subject, edit: Edit = REMOVE) -> bool:
        """By every check but the detector's, which is the slowest."""
        if subject.hanging or subject.region.share > edit.largest:
            return False
        return self.draft(image, ((edit, subject),)).passes

    def passes(self, image: bytes, subject: Subject, edit: Edit = REMOVE) -> bool:
        return self.may_pass(image, subject, edit) and self.make(image, subject, edit).passes

    @cached_property
    def draft(self) -> Callable[[bytes, tuple[Change, ...]], Counterfactual]:
        """As `make_all`, without the detector."""
        return lru_cache(maxsize=24)(partial(self._applied, self._fill))

    def second_way(self, image: bytes, made: Counterfactual) -> Counterfactual:
        """The same regions, with another fill or another colour."""
        changes = tuple((edit.otherwise(), subject) for edit, subject in made.changes)
        return self._applied(_smooth_fill, image, changes)

    def sham(
        self, image: bytes, made: Counterfactual, avoid: Region | None = None
    ) -> Counterfactual | None:
        """The same shape edited where the subject is not, and clear of other objects if there is room.

        It never touches `avoid`. None if the shape fits nowhere else.
        """
        scene = self._scene_for(image, made.changes)
        hole = made.region.resized(scene.size)
        barred = hole | avoid.resized(scene.size) if avoid else hole
        if not hole.area or not (shift := _free_place(hole, barred, scene.occupied)):
            return None
        changes = tuple(
            (
                edit,
                Subject(masks.moved(each.region.resized(scene.size), *shift), is_box=each.is_box),
            )
            for edit, each in made.changes
        )
        return self.draft(image, changes)

    def _scene_for(self, image: bytes, changes: Sequence[Change]) -> Scene:
        if all(edit.erases and subject.is_box for edit, subject in changes):
            return Scene.of(self.segmenter, image, surveyed=False)
        return self.scene(image)

    def _fill(self, image: bytes, region: Region) -> Image.Image:
        return images.decode(self.inpainter.fill(image, region))

    def _applied(
        self,
        fill: Callable[[bytes, Region], Image.Image],
        image: bytes,
        changes: tuple[Change, ...],
    ) -> Counterfactual:
        scene, file, results = self._scene_for(image, changes), image, list[Applied]()
        for edit, subject in changes:
            results.append(edit.apply(scene, images.decode(file), subject, partial(fill, file)))
            if results[-1].region.area:
                file = self.encode(results[-1].picture)
                if self.note_edit:
                    self.note_edit(image, file)
        region = reduce(or_, (each.region for each in results))
        kinds, subject = {edit.name for edit, _ in changes}, reduce(or_, (s for _, s in changes))
        record = EditRecord(
            kind=kinds.pop() if len(kinds) == 1 else "several",
            labels=subject.labels,
            area=round(region.share, 4),
            outline=masks.outline(region),
            box=region.box.fractions(region.size),
            is_box=subject.is_box,
            doubts=tuple(dict.fromkeys(doubt for each in results for doubt in each.doubts)),
            truth=results[0].truth if len(results) == 1 else None,
        )
        return Counterfactual(file, region, changes, record)

    def _detects_in(self, file: bytes, erased: Subject) -> bool:
        found = self.segmenter.detect(file)
        return any(_is_trace(each, erased) for each in found if each.score >= TRACE)


def _smooth_fill(image: bytes, region: Region) -> Image.Image:
    return Smooth().inpaint(images.decode(image), region)


def _is_trace(found: Detection, erased: Subject) -> bool:
    """Anything that lies in the hole, or the same class in the same place."""
    box = Box.of_fractions(found.bounds, erased.region.size)
    if found.label not in BACKDROPS and box.area and erased.region.mask[box.slices].mean() > 0.7:
        return True
    for each in erased.segments:
        was, now = each.region.box, Box.of_fractions(found.bounds, each.region.size)
        both = was.overlap(now)
        if each.label == found.label and both >= SAME_PLACE * (was.area + now.area - both):
            return True
    return False


def _free_place(hole: Region, barred: Region, objects: Region) -> tuple[int, int] | None:
    """The shift that takes the hole off `barred`: onto fewest objects, and then the shortest."""
    cell, box = max(1, max(hole.size) // SHAM_GRID), hole.box

    def coarse(mask: np.ndarray) -> np.ndarray:
        touched = cv2.dilate(mask.astype(np.uint8), np.ones((cell, cell), np.uint8), anchor=(0, 0))
        return touched[::cell, ::cell].astype(np.float32)

    shape = coarse(hole.mask[box.slices])
    on_barred, on_objects = (
        cv2.matchTemplate(coarse(each.mask), shape, cv2.TM_CCORR) for each in (barred, objects)
    )
    down, across = np.indices(on_barred.shape) * cell - np.reshape((box.top, box.left), (2, 1, 1))
    cost = np.rint(on_objects) + np.hypot(across, down) / (2 * max(hole.size))
    cost[on_barred > 0.5] = np.inf
    best = np.unravel_index(cost.argmin(), cost.shape)
    return (int(across[best]), int(down[best])) if np.isfinite(cost[best]) else None
