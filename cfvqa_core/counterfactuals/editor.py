"""Make counterfactuals: for the generator page, `generate`, the model report and builds alike."""

import importlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from types import ModuleType
from typing import Protocol

import numpy as np
from PIL import Image

from cfvqa_core.base.box import Box
from cfvqa_core.base.errors import UserError
from cfvqa_core.base.region import Region
from cfvqa_core.counterfactuals.attention.signal import has_signal
from cfvqa_core.counterfactuals.edits import EDITS
from cfvqa_core.counterfactuals.record import Counterfactual, Subject
from cfvqa_core.counterfactuals.regions import RANKS, REGIONS
from cfvqa_core.counterfactuals.regions.contract import Choose, Search
from cfvqa_core.datasets import images
from cfvqa_core.judging.entailment import local_judge
from cfvqa_core.judging.judge import Judge
from cfvqa_core.models.cache import note_edit
from cfvqa_core.models.inpainting.cached import CachedInpainter
from cfvqa_core.models.segmenting.cached import CachedSegmenter
from cfvqa_core.models.segmenting.contract import SURE, Detection, Segment
from cfvqa_core.models.vqa.cached import CachedModel

SAME_PLACE = 0.5  # intersection over union, of an object's box and a detection's


class Filler(Protocol):
    """What an editor needs of a `CachedInpainter`."""

    def fill(self, image: bytes, region: Region) -> bytes: ...


@dataclass(frozen=True)
class Editor:
    """The models that an edit needs. Images are encoded files."""

    model: CachedModel
    inpainter: Filler
    segmenter: CachedSegmenter
    judge: Judge
    encode: Callable[[Image.Image], bytes] = images.encode
    reconsider: bool = False
    """Also ask how likely the original's answer still is."""
    note_edit: Callable[[bytes, bytes], None] | None = None
    """Told of each image with its edit, so that the cache can forget the two together."""

    @classmethod
    def cached(
        cls,
        model: CachedModel,
        inpainter: CachedInpainter,
        judge: Judge | None = None,
        reconsider: bool = False,
    ) -> "Editor":
        """Works in the model's workers, and keeps its results in the model's workspace."""
        segmenter = CachedSegmenter.of(model.workspace, model.workers)
        noting = partial(note_edit, model.workspace)
        judge = judge or local_judge(model.workspace, model.workers)
        return cls(model, inpainter, segmenter, judge, reconsider=reconsider, note_edit=noting)

    def edited(self, image: bytes, subject: Subject, edit: str = "remove") -> tuple[bytes, Region]:
        """The edited image, and the region outside which nothing changed. The model is not asked."""
        edited, region = _module("edits", EDITS, edit).apply(self, image, subject)
        if self.note_edit:
            self.note_edit(image, edited)
        return edited, region

    def make(
        self,
        image: bytes,
        question: str,
        subject: Subject,
        edit: str = "remove",
        chosen_by: str = "hand",
    ) -> Counterfactual:
        """Edit the subject, and ask again."""
        before = self.model.answer(image, question)
        edited, region = self.edited(image, subject, edit)
        if self.reconsider:
            after, left = self.model.reconsider(edited, question, before.answer)
        else:
            after, left = self.model.answer(edited, question), None
        verdict = self.judge.same(question, before, after)
        return Counterfactual(
            edited, region, subject, edit, chosen_by, after.answer, after.confidence, verdict, left
        )

    def heatmap(self, image: bytes, question: str, method: str) -> np.ndarray:
        """[H, W], by one of the model's methods."""
        return self.model.look(image, question, [method], self.judge.agreeing(question))[1][0]

    def ranked(
        self,
        image: bytes,
        question: str,
        attention: str | None = None,
        heatmap: np.ndarray | None = None,
        *,
        regions: str = "boxes",
        edit: str = "remove",
        ranks: Sequence[str] = RANKS,
        asking: bool = True,
    ) -> Iterator[tuple[str, Counterfactual]]:
        """Each rank with its counterfactual, as soon as it is ready.

        `attention` is one of the model's methods, by default its best, or names the source of a given
        [H, W] `heatmap`. Without `asking`, the regions depend on the heatmap alone.
        """
        choose: Choose = _module("regions", REGIONS, regions).choose
        source = attention or self.model.spec.methods[0]
        if heatmap is None:
            heatmap = self.heatmap(image, question, source)
        signal = has_signal(heatmap)

        @cache
        def make(subject: Subject) -> Counterfactual:
            return replace(self.make(image, question, subject, edit, source), signal=signal)

        answer = self.model.answer(image, question).answer
        ask = make if asking else None
        search = Search(image, question, answer, heatmap, edit, self.segmenter, ask)
        for rank, subject in zip(ranks, choose(search, ranks), strict=True):
            yield rank, make(subject)

    def still_detected(self, made: Counterfactual) -> bool:
        """Whether the detector finds a removed object again, of the same class in the same place."""
        removed = [each for each in made.subject.segments if each.label]
        if made.edit != "remove" or not removed:
            return False
        sure = [each for each in self.segmenter.detect(made.file) if each.score >= SURE]
        return any(_is_same(segment, found) for segment in removed for found in sure)


def check_choices(regions: str, edit: str) -> None:
    """Refuse an unknown name before any slow work."""
    _check("regions", REGIONS, regions)
    _check("edits", EDITS, edit)


def _is_same(segment: Segment, found: Detection) -> bool:
    was, now = segment.region.box, Box.of_fractions(found.bounds, segment.region.size)
    both = was.overlap(now)
    return segment.label == found.label and both >= SAME_PLACE * (was.area + now.area - both)


def _check(package: str, table: Mapping[str, str], name: str) -> None:
    if name not in table:
        raise UserError(f"{name!r} is not one of the {package}. Choose from {', '.join(table)}.")


def _module(package: str, table: Mapping[str, str], name: str) -> ModuleType:
    _check(package, table, name)
    return importlib.import_module(f"{__package__}.{package}.{name}")
