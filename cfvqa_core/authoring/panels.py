"""Make the panels of episodes, and keep their images."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from cfvqa_core.counterfactuals.choosing import can_lose_asked, has_natural_edits
from cfvqa_core.counterfactuals.editor import Counterfactual, Editor
from cfvqa_core.counterfactuals.edits import REMOVE
from cfvqa_core.counterfactuals.edits.edit import Edit
from cfvqa_core.counterfactuals.heatmaps import has_signal
from cfvqa_core.counterfactuals.prober import Prober
from cfvqa_core.datasets.dataset import Dataset
from cfvqa_core.datasets.images import as_shown, size_of
from cfvqa_core.datasets.items import Item
from cfvqa_core.judging.judge import Judge
from cfvqa_core.models.inpainting.catalogue import CachedInpainter
from cfvqa_core.models.vqa.answer import Answer, about_image
from cfvqa_core.models.vqa.cached import CachedModel
from cfvqa_core.study.episodes import Panel, image_name


@dataclass(frozen=True)
class PanelMaker:
    dataset: Dataset
    model: CachedModel
    judge: Judge
    inpainter: CachedInpainter | None
    images: dict[str, bytes] = field(default_factory=dict)
    """By name, every image that a panel was made of."""
    map_makers: dict[str, str] = field(default_factory=dict)
    """By an original's name, who made the data set's map that was used on it."""
    flat_maps: set[str] = field(default_factory=set)
    """The names of the originals whose heatmap had no signal."""
    passed_over: set[str] = field(default_factory=set)
    """The data set's images whose edits would show."""
    _editable: dict[str, bool] = field(default_factory=dict)

    @cached_property
    def editor(self) -> Editor:
        assert self.inpainter, "a source that edits must say so with `inpaints`"
        return Editor.of(self.inpainter)

    def keep(self, image: bytes) -> str:
        name = image_name(image)
        self.images[name] = image
        return name

    def real(self, item: Item, question: str, attention: Sequence[str] = ()) -> Panel:
        """An item's image as it is. The `attention` that will be wanted comes from the same look."""
        image = as_shown(self.dataset.image_path(item))
        methods = [source for source in dict.fromkeys(attention) if source != "human"]
        if self.model.spec.can_be_asked:
            with about_image(item.image):
                said, _ = self.model.look(image, question, methods, self.judge.agreeing(question))
        else:  # a table knows the question only in this item's own wording
            question, (said,) = item.question, self.model.replies(self.dataset, [item])
        return Panel(self.keep(image), question, said.answer, said.confidence, item.image)

    def said(self, panel: Panel) -> Answer:
        """The reply behind a panel, with its failure if it had one."""
        if not self.model.spec.can_be_asked:
            return Answer(panel.answer, panel.confidence)
        return self.model.answer(self.images[panel.image], panel.question)

    def heatmap(self, item: Item, original: Panel, attention: str) -> np.ndarray:
        image = self.images[original.image]
        if attention == "human":
            self.map_makers[original.image] = self.dataset.map_maker(item)
            heatmap = self.dataset.attention(item, size_of(image))
        else:
            same = self.judge.agreeing(original.question)
            _, (heatmap,) = self.model.look(image, original.question, [attention], same)
        if not has_signal(heatmap):
            self.flat_maps.add(original.image)
        return heatmap

    def is_editable(self, item: Item) -> bool:
        """Whether its photo can be the original of object edits. No model under test is asked."""
        if item.image not in self._editable:
            image = as_shown(self.dataset.image_path(item))
            self._editable[item.image] = has_natural_edits(self.editor, image)
        if not self._editable[item.image]:
            self.passed_over.add(item.image)
        return self._editable[item.image]

    def can_lose_asked(self, item: Item) -> bool:
        image = as_shown(self.dataset.image_path(item))
        return can_lose_asked(self.editor, image, item.question, item.answer)

    def prober(self, original: Panel) -> Prober:
        image = self.images[original.image]
        return Prober(self.editor, self.model, self.judge, image, original.question)

    def ranked(
        self,
        item: Item,
        original: Panel,
        attention: str,
        ranks: Sequence[str],
        regions: str,
        edit: Edit = REMOVE,
        asking: bool = False,
    ) -> tuple[Panel, ...]:
        """The original with its region of each rank edited. Every edit of an object passes."""
        made = self.prober(original).ranked(
            self.heatmap(item, original, attention),
            painted=attention == "human",
            regions=regions,
            edit=edit,
            ranks=ranks,
            asking=asking,
            strict=True,
        )
        with about_image(item.image):
            return tuple(self.edited(original, each) for _, each in made)

    def edited(self, original: Panel, made: Counterfactual) -> Panel:
        image, said = self.keep(made.file), made.answer
        return replace(
            original, image=image, answer=said, confidence=made.confidence, edit=made.record
        )
