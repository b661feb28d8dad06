"""The cards below the generator's pictures: earlier edits, and a row for each attention map.

All that is shown also goes into a zip.
"""

import io
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import streamlit as st
from PIL import Image

from cfvqa_core.api.counterfactuals import edit_facts
from cfvqa_core.base.errors import UserError
from cfvqa_core.base.formats import zipped
from cfvqa_core.counterfactuals.editor import Counterfactual
from cfvqa_core.counterfactuals.edits.edit import Edit
from cfvqa_core.counterfactuals.heatmaps import NO_SIGNAL, draw_heatmap, has_signal
from cfvqa_core.counterfactuals.prober import Prober
from cfvqa_core.counterfactuals.record import REGIONS
from cfvqa_core.datasets.images import size_of
from cfvqa_core.views.cards import Card, Said, grid
from cfvqa_core.web.explorer.address import Address
from cfvqa_core.web.explorer.comparison import Moved, notes_on
from cfvqa_core.web.explorer.pictures import HUMAN, Picture
from cfvqa_core.web.widgets import explained

TITLES = {"max": "Most attended", "mid": "In between", "min": "Least attended"}
# A search need not end on the most attended object, so its result is named for what it did.
_FOUND = {True: "Changes the answer", False: "No change was found"}
MOST_KEPT = 12  # earlier edits
_METHODS = {
    "gradient": "Gradient",
    "last-layer": "Last layer (the paper's)",
    "occlusion": "Occlusion (slow)",
    "random": "Random",
}


@dataclass
class EditCards:
    prober: Prober
    picture: Picture
    facts: dict[str, Any]
    """What result.json says of the original and of the models."""
    edits: dict[str, Counterfactual] = field(default_factory=dict)
    """By the stem of each one's file name."""
    heatmaps: dict[str, bytes] = field(default_factory=dict)
    """By file name."""

    def show_earlier(self, latest: Counterfactual | None) -> None:
        """The viewer's edits of this picture, for this question and model, but the one on show."""
        about = self.prober.image, self.prober.question, self.prober.model.spec
        if st.session_state.get("own-edits", (None,))[0] != about:
            st.session_state["own-edits"] = about, {}
        tried: dict[bytes, tuple[int, Counterfactual]] = st.session_state["own-edits"][1]
        if latest:
            self.edits["own"] = latest
            number = 1 + max((number for number, _ in tried.values()), default=0)
            tried.setdefault(latest.file, (number, latest))
        for file in list(tried)[: -MOST_KEPT - 1]:
            del tried[file]
        earlier = [
            (n, each) for n, each in tried.values() if not latest or each.file != latest.file
        ]
        self.edits |= {f"own-{number}": each for number, each in earlier}
        if earlier:
            st.subheader("Your earlier edits", anchor=False)
            st.html(grid([self._card(f"Edit {number}", each) for number, each in earlier]))

    def show_attention(self, address: Address, edit: Edit) -> None:
        st.subheader("Let attention choose", anchor=False)
        st.caption("Choose a map to see the edits that it leads to, or several maps.")
        labels = self._sources()
        row = st.container(horizontal=True, horizontal_alignment="distribute")
        sources = row.pills(
            "Attention",
            labels,
            selection_mode="multi",
            format_func=labels.__getitem__,
            wrap=True,
            **address.bound("attention", address.choices("attention", list(labels))),
        )
        regions = address.choice("regions", list(REGIONS))
        row.segmented_control(
            "What is edited",
            REGIONS,
            format_func=REGIONS.__getitem__,
            required=True,
            **address.bound("regions", regions),
        )
        for source in sources:
            with explained():
                _show_row(labels[source], self._cards(source, labels[source], regions, edit))

    def zip(self) -> bytes:
        """Each image, each edit's mask, and a result.json like that of `cfvqa generate`."""
        files, edits = {"original.jpg": self.prober.image} | self.heatmaps, {}
        for name, made in self.edits.items():
            image, mask, buffer = f"{name}.jpg", f"{name}-mask.png", io.BytesIO()
            Image.fromarray(made.region.mask).save(buffer, "PNG")
            files |= {image: made.file, mask: buffer.getvalue()}
            edits[name] = edit_facts(made) | {"image": image, "mask": mask}
        files["result.json"] = json.dumps(self.facts | {"edits": edits}, indent=1).encode()
        return zipped(files)

    def _sources(self) -> dict[str, str]:
        """Each attention map's label: the model's own, and the data set's if it has one."""
        labels = {method: _METHODS.get(method, method) for method in self.prober.model.spec.methods}
        dataset, item = self.picture.dataset, self.picture.item_asking(self.prober.question)
        if item and dataset.painted(item):
            labels[HUMAN] = "Painted by people"
        elif item and item.maps:
            labels[HUMAN] = f"The data set's {dataset.maps_by} map"
        return labels

    def _cards(self, source: str, label: str, regions: str, edit: Edit) -> Iterator[Card]:
        prober, painted = self.prober, source == HUMAN
        if painted and (item := self.picture.item_asking(prober.question)):
            heatmap = self.picture.dataset.attention(item, size_of(prober.image))
        else:
            heatmap = prober.heatmap(source)
        drawn = self.heatmaps[f"{source}-heatmap.jpg"] = draw_heatmap(prober.image, heatmap)
        if not has_signal(heatmap):
            yield Card(drawn, label, notes=[NO_SIGNAL])
            return
        notes = ["Brighter is more attended."]
        if regions == "objects" and not painted:
            notes.append("Its likeliest objects are tried until one changes the answer.")
        yield Card(drawn, label, notes=notes)
        for rank, made in prober.ranked(heatmap, painted=painted, regions=regions, edit=edit):
            made = self.edits[f"{source}-{rank}"] = prober.explained(made)
            is_found = rank == "max" and regions == "objects" and not painted
            yield self._card(_FOUND[made.changed] if is_found else TITLES[rank], made)

    def _card(self, title: str, made: Counterfactual) -> Card:
        said = Said(made.answer, made.confidence, "changed" if made.changed else "")
        notes = [*notes_on(made), str(Moved.of(self.prober, made) or "")]
        return Card(made.file, title, replies=[said], outline=made.record.outline, notes=notes)


def _show_row(label: str, cards: Iterator[Card]) -> None:
    """Each card is drawn as soon as it is ready."""
    ready: list[Card] = []
    waiting = [
        Card(None, title) for title in (label, "Likeliest to matter", TITLES["mid"], TITLES["min"])
    ]
    row = st.html(grid(waiting))
    try:
        for each in cards:
            ready.append(each)
            row.html(grid(ready + waiting[len(ready) :]))
    except UserError:
        row.html(grid(ready))
        raise
    row.html(grid(ready))
