"""Make counterfactuals: for the generator page, `generate`, the model report and builds alike."""

import importlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from types import ModuleType

import numpy as np

from cfvqa_core.base.errors import UserError
from cfvqa_core.counterfactuals.attention.signal import has_signal
from cfvqa_core.counterfactuals.edits import EDITS
from cfvqa_core.counterfactuals.record import Counterfactual, Subject
from cfvqa_core.counterfactuals.regions import RANKS, REGIONS
from cfvqa_core.counterfactuals.regions.contract import Choose, Search
from cfvqa_core.datasets.text.answers import normalise
from cfvqa_core.models.inpainting.cached import CachedInpainter
from cfvqa_core.models.vqa.cached import CachedModel


@dataclass(frozen=True)
class Editor:
    """The models that an edit needs. Images are encoded files."""

    model: CachedModel
    inpainter: CachedInpainter
    reconsider: bool = False
    """Also ask how likely the original's answer still is."""

    @classmethod
    def cached(
        cls, model: CachedModel, inpainter: CachedInpainter, reconsider: bool = False
    ) -> "Editor":
        """Works in the model's workers, and keeps its results in the model's workspace."""
        return cls(model, inpainter, reconsider)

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
        edited, region = _module("edits", EDITS, edit).apply(self, image, subject)
        if self.reconsider:
            after, left = self.model.reconsider(edited, question, before.answer)
        else:
            after, left = self.model.answer(edited, question), None
        changed = normalise(after.answer) != normalise(before.answer)
        return Counterfactual(
            edited, region, subject, edit, chosen_by, after.answer, after.confidence, changed, left
        )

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
        source = attention or self.model.info.methods[0]
        if heatmap is None:
            (heatmap,) = self.model.look(image, question, [source])[1]
        signal = has_signal(heatmap)

        @cache
        def make(subject: Subject) -> Counterfactual:
            return replace(self.make(image, question, subject, edit, source), signal=signal)

        search = Search(image, question, heatmap, edit, make if asking else None)
        for rank, subject in zip(ranks, choose(search, ranks), strict=True):
            yield rank, make(subject)


def _module(package: str, table: Mapping[str, str], name: str) -> ModuleType:
    if name not in table:
        raise UserError(f"{name!r} is not one of the {package}. Choose from {', '.join(table)}.")
    return importlib.import_module(f"{__package__}.{package}.{name}")
