"""Make the panels of episodes, and keep their images."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from cfvqa_core.counterfactuals.attention.signal import has_signal
from cfvqa_core.counterfactuals.editor import Editor
from cfvqa_core.counterfactuals.record import Counterfactual
from cfvqa_core.counterfactuals.regions.outlines import outline
from cfvqa_core.datasets.dataset import Dataset, Item
from cfvqa_core.datasets.images import as_shown, size_of
from cfvqa_core.judging.judge import Judge
from cfvqa_core.models.inpainting.cached import CachedInpainter
from cfvqa_core.models.vqa.answer import Answer, about_image
from cfvqa_core.models.vqa.cached import CachedModel
from cfvqa_core.study.episodes import Edit, Panel, image_name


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

    @property
    def editor(self) -> Editor:
        assert self.inpainter, "a source that edits must say so with `inpaints`"
        return Editor.cached(self.model, self.inpainter, self.judge)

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

    def ranked(
        self,
        item: Item,
        original: Panel,
        attention: str,
        ranks: Sequence[str],
        *,
        regions: str,
        edit: str = "remove",
        asking: bool = False,
    ) -> tuple[Panel, ...]:
        """The original with its region of each rank edited: "min", "mid" or "max"."""
        image, heatmap = self.images[original.image], self.heatmap(item, original, attention)
        made = self.editor.ranked(
            image,
            original.question,
            attention,
            heatmap,
            regions=regions,
            edit=edit,
            ranks=ranks,
            asking=asking,
        )
        # A box is described in full by its corners.
        as_panel = self._panel if regions == "boxes" else self.edited
        with about_image(item.image):
            return tuple(as_panel(original, each) for _, each in made)

    def edited(self, original: Panel, made: Counterfactual) -> Panel:
        facts = Edit(
            kind=made.edit,
            subject=made.subject.name,
            area=round(made.region.share, 4),
            outline=outline(made.region),
            still_detected=self.editor.still_detected(made),
        )
        return replace(self._panel(original, made), edit=facts)

    def _panel(self, original: Panel, made: Counterfactual) -> Panel:
        box = made.region.box.fractions(made.region.size)
        image = self.keep(made.file)
        return replace(
            original,
            image=image,
            answer=made.answer,
            confidence=made.confidence,
            box=box,
            changed=made.changed,
        )
