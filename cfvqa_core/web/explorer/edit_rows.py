"""The generator's rows of edits, each card drawn as soon as it is ready."""

from dataclasses import dataclass, field

import streamlit as st

from cfvqa_core.base.box import Box
from cfvqa_core.base.region import Region
from cfvqa_core.counterfactuals.attention.drawing import draw_heatmap
from cfvqa_core.counterfactuals.record import make_counterfactual
from cfvqa_core.counterfactuals.regions.boxes import box_regions
from cfvqa_core.datasets.images import size_of
from cfvqa_core.models.inpainting.cached import CachedInpainter
from cfvqa_core.models.vqa.cached import CachedModel
from cfvqa_core.models.vqa.contract import Answer
from cfvqa_core.web.cards import card, grid
from cfvqa_core.web.explorer.probing import attention_label

TITLES = {"max": "Most attended removed", "mid": "Middle removed", "min": "Least attended removed"}
OWN_TITLE = "Your box removed"


@dataclass
class EditRows:
    model: CachedModel
    inpainter: CachedInpainter
    image: bytes
    question: str
    before: Answer
    files: dict[str, bytes] = field(default_factory=dict)
    """Every image made so far, by a file name."""

    def show_own(self, box: Box) -> None:
        original = card(self.image, "Original", self.before.answer, self.before.confidence)
        row = st.html(grid([original, card(None, OWN_TITLE)]))
        region = Region.of_box(box, size_of(self.image))
        row.html(grid([original, self._edit(OWN_TITLE, region, "hand", "own-box.jpg")]))

    def show_attention(self, method: str) -> None:
        label = attention_label(method)
        cards = [card(None, title) for title in (label, *TITLES.values())]
        row = st.html(grid(cards))
        (heatmap,) = self.model.look(self.image, self.question, [method])[1]
        regions = box_regions(heatmap)
        drawn = self.files[f"{method}-heatmap.jpg"] = draw_heatmap(self.image, heatmap)
        outlines = {name: each.box.fractions(each.size) for name, each in regions.items()}
        said = self.before
        cards[0] = card(drawn, f"Original · {label}", said.answer, said.confidence, boxes=outlines)
        for place, (name, region) in enumerate(regions.items(), 1):
            row.html(grid(cards))
            cards[place] = self._edit(TITLES[name], region, method, f"{method}-{name}.jpg")
        row.html(grid(cards))

    def _edit(self, title: str, region: Region, chosen_by: str, file: str) -> str:
        edit = make_counterfactual(
            self.model, self.inpainter, self.image, self.question, region, chosen_by, True
        )
        self.files[file] = edit.jpeg
        was, left, moved = self.before.confidence, edit.confidence_in_original, ""
        if was is not None and left is not None:
            moved = f"Confidence in \u201c{self.before.answer}\u201d: {was:.0%} \u2192 {left:.0%}"
        return card(
            edit.jpeg,
            title,
            edit.answer,
            edit.confidence,
            boxes={"": region.box.fractions(region.size)},
            flag="changed" * edit.changed,
            notes=[moved],
        )
