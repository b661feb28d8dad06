"""The attention page's parts: its buttons, and the maps that marks are turned into."""

import io
from collections.abc import Collection, Sequence

import cv2
import numpy as np
import streamlit as st
from PIL import Image

from cfvqa_core.base.errors import UserError
from cfvqa_core.counterfactuals.heatmaps import NO_SIGNAL, draw_heatmap, has_signal
from cfvqa_core.counterfactuals.scene import Subject
from cfvqa_core.datasets.dataset import Dataset
from cfvqa_core.datasets.images import size_of
from cfvqa_core.datasets.items import Item
from cfvqa_core.views.cards import Card
from cfvqa_core.web.explorer.address import Address
from cfvqa_core.web.explorer.pictures import HUMAN
from cfvqa_core.web.widgets import plain

MAP_SIDE = 192
SOFTNESS = 2.5  # the blur's standard deviation, in pixels of the map
SHORTCUTS = {"Enter": "save", "ArrowLeft": "back", "ArrowRight": "skip"}


def painting_order(dataset: Dataset) -> list[Item]:
    """Questions that repeat come first, since only they can make correctness episodes."""
    return [item for asked in dataset.by_question.values() for item in asked]


def next_unpainted(items: Sequence[Item], place: int, painted: Collection[str]) -> Item | None:
    """The first after `place` that has not been painted, going round to the start."""
    later = [*items[place + 1 :], *items[:place]]
    return next((item for item in later if item.id not in painted), None)


def save_painting(dataset: Dataset, item: Item, subjects: Collection[Subject]) -> None:
    """Saving the same marks twice, as after a lost connection, stores one map."""
    if not subjects:
        raise UserError("Nothing is painted yet. Click an object or brush over a part, or skip.")
    png = _map_file(np.any([each.surface.mask for each in subjects], axis=0))
    if all(path.read_bytes() != png for path in dataset.painted(item)):
        dataset.add_painted(item, png)


def _map_file(mask: np.ndarray) -> bytes:
    """A small grey PNG with soft edges."""
    image, buffer = Image.fromarray(mask.astype(np.uint8) * 255), io.BytesIO()
    image.thumbnail((MAP_SIDE, MAP_SIDE))
    Image.fromarray(cv2.GaussianBlur(np.asarray(image), (0, 0), SOFTNESS)).save(buffer, "PNG")
    return buffer.getvalue()


def go_to(address: Address, items: Sequence[Item], place: int) -> None:
    address.change(item=items[place % len(items)].id, marks="")


def _leave_for(address: Address, items: Sequence[Item], place: int) -> None:
    if address.get("marks"):
        st.session_state["unsaved"] = True
    else:
        go_to(address, items, place)


def pick_place(address: Address, items: Sequence[Item], place: int) -> None:
    key = address.bound("number", place + 1)["key"]
    st.number_input(
        f"Question, of {len(items):,}",
        1,
        len(items),
        key=key,
        on_change=lambda: _leave_for(address, items, st.session_state[key] - 1),
    )


def show_buttons(address: Address, dataset: Dataset, items: Sequence[Item], place: int) -> None:
    row = st.container(horizontal=True, gap="xsmall")
    if row.button("Save and next", "save", type="primary"):
        st.session_state["saving"] = items[place].id
    row.button("Back", "back", on_click=_leave_for, args=(address, items, place - 1))
    row.button("Skip", "skip", on_click=_leave_for, args=(address, items, place + 1))
    unpainted = next_unpainted(items, place, dataset.painted_ids())
    row.button(
        "Next unpainted",
        disabled=not unpainted,
        on_click=_leave_for,
        args=(address, items, items.index(unpainted) if unpainted else place),
    )
    if st.session_state.pop("unsaved", False):
        row.markdown(
            ":orange[:material/warning:] This paint is not saved. Save it or clear it first."
        )


def take_save(item: Item) -> bool:
    """Whether Save was pressed. The press outlasts a run that ends early to take in new marks."""
    return bool(st.session_state.pop("saving", None) == item.id)


def show_maps(dataset: Dataset, item: Item, image: bytes) -> None:
    painted = len(dataset.painted(item))
    if not painted and not item.maps:
        return
    title = f"The mean of its maps ({painted} painted)" if painted else f"Its {dataset.maps_by} map"
    heatmap = dataset.attention(item, size_of(image))
    notes = [] if has_signal(heatmap) else [NO_SIGNAL]
    st.html(Card(draw_heatmap(image, heatmap), title, notes=notes).html)
    row = st.container(horizontal=True, vertical_alignment="center")
    row.page_link(
        "pages/generator.py",
        label="Try it in the generator",
        icon=":material/ink_eraser:",
        query_params={"dataset": dataset.name, "item": item.id, "attention": HUMAN},
    )
    if painted and row.button("Erase its painted maps", type="tertiary", icon=":material/delete:"):
        _confirm_erasing(dataset, item, painted)


@st.dialog("Erase the painted maps?")
def _confirm_erasing(dataset: Dataset, item: Item, count: int) -> None:
    maps = "the map" if count == 1 else f"all {count} maps"
    target = plain(f"“{item.question}” on {item.image}")
    st.write(f"This erases {maps} that anyone painted for {target}. It cannot be undone.")
    row = st.container(horizontal=True)
    if row.button("Keep", type="primary"):
        st.rerun()
    if row.button("Erase", key=f"once-erase-{item.id}"):
        dataset.clear_painted(item)
        st.rerun()
