"""The generator's rows of edits, each card drawn as soon as it is ready."""

from dataclasses import dataclass, field

import streamlit as st

from cfvqa_core.box import Box
from cfvqa_core.counterfactuals.boxes import find_boxes
from cfvqa_core.counterfactuals.edits import draw_heatmap, probe
from cfvqa_core.counterfactuals.lab import Lab
from cfvqa_core.datasets.images import size_of
from cfvqa_core.models.contract import Answer
from cfvqa_core.models.inpainting import InpainterInfo
from cfvqa_core.web.cards import card, grid
from cfvqa_core.web.probing import attention_label

TITLES = {"max": "Most attended removed", "mid": "Middle removed", "min": "Least attended removed"}
OWN_TITLE = "Your box removed"


@dataclass
class EditRows:
    lab: Lab
    inpainter: InpainterInfo
    image: bytes
    question: str
    before: Answer
    files: dict[str, bytes] = field(default_factory=dict)
    """Every image made so far, by a file name."""

    def show_own(self, box: Box) -> None:
        original = card(self.image, "Original", self.before.answer, self.before.confidence)
        row = st.html(grid([original, card(None, OWN_TITLE)]))
        row.html(grid([original, self._edit(OWN_TITLE, box, "own-box.jpg")]))

    def show_attention(self, method: str) -> None:
        label = attention_label(method)
        cards = [card(None, title) for title in (label, *TITLES.values())]
        row = st.html(grid(cards))
        (heatmap,) = self.lab.look(self.image, self.question, [method])[1]
        boxes = vars(find_boxes(heatmap))
        drawn = self.files[f"{method}-heatmap.jpg"] = draw_heatmap(self.image, heatmap)
        outlines = {name: box.fractions(size_of(self.image)) for name, box in boxes.items()}
        said = self.before
        cards[0] = card(drawn, f"Original · {label}", said.answer, said.confidence, boxes=outlines)
        for place, (name, box) in enumerate(boxes.items(), 1):
            row.html(grid(cards))
            cards[place] = self._edit(TITLES[name], box, f"{method}-{name}.jpg")
        row.html(grid(cards))

    def _edit(self, title: str, box: Box, file: str) -> str:
        edit = probe(self.lab, self.inpainter, self.image, self.question, box)
        self.files[file] = edit.image
        was, left, moved = self.before.confidence, edit.confidence_in_original, ""
        if was is not None and left is not None:
            moved = f"Confidence in \u201c{self.before.answer}\u201d: {was:.0%} \u2192 {left:.0%}"
        return card(
            edit.image,
            title,
            edit.answer.answer,
            edit.answer.confidence,
            boxes={"": box.fractions(size_of(edit.image))},
            flag="changed" * edit.changed,
            notes=[moved],
        )
