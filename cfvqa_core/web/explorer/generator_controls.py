"""The generator page's choices of picture, question, models and edit."""

from functools import partial

import streamlit as st

from cfvqa_core.counterfactuals.edits import EDITS
from cfvqa_core.datasets.text.questions import tidied
from cfvqa_core.models.inpainting.catalogue import LABELS
from cfvqa_core.web.explorer import model_menu, pictures
from cfvqa_core.web.explorer.address import Address
from cfvqa_core.web.explorer.marks import SMALLEST
from cfvqa_core.web.explorer.pictures import Picture
from cfvqa_core.web.widgets import plain

NAMES = (
    *("dataset", "item", "upload", "question", "marks", "edit"),
    *("model", "precision", "inpainter", "attention", "regions"),
)
"""What the page's address holds."""


def is_asking(address: Address) -> bool:
    """A bare address shows a picture, but loads no model until the viewer does something."""
    return any(map(address.get, ("item", "upload", "question", "marks", "attention")))


def pick_models(address: Address) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        model_menu.model_select(address)
        with st.popover("Settings", icon=":material/tune:"):
            model_menu.precision_select(address)
            bound = address.bound("inpainter", address.choice("inpainter", list(LABELS)))
            st.selectbox("Inpainter", LABELS, format_func=LABELS.__getitem__, **bound)


def pick_picture(address: Address) -> Picture:
    row = st.container(horizontal=True)
    if row.button("Pictures", icon=":material/photo_library:"):
        pictures.gallery_dialog(address)
    if row.button("Upload", icon=":material/upload:"):
        pictures.upload_dialog(address)
    picture = pictures.addressed_picture(address)

    def step(by: int) -> None:
        pictures.go_to(address, picture.dataset, picture.neighbour(by))

    steps = row.container(horizontal=True, width="content", wrap=False)
    steps.button(
        "Previous", on_click=step, args=(-1,), type="tertiary", icon=":material/chevron_left:"
    )
    steps.button(
        "Next",
        on_click=step,
        args=(1,),
        type="tertiary",
        icon=":material/chevron_right:",
        icon_position="right",
    )
    return picture


def pick_question(address: Address, picture: Picture) -> str:
    """Empty for an upload that nothing has been asked about."""
    item = picture.item
    question = address.get("question", item.question if item else "")
    row = st.container(horizontal=True, gap="xsmall", wrap=False)
    # A box of one line would run the choices together.
    box = partial(row.text_area, height="content") if "\n" in question else row.text_input
    box(
        "Question",
        placeholder="Ask a question about the picture",
        label_visibility="collapsed",
        **address.bound("question", question),
    )
    if len(picture.questions) > 1:
        asked = {each.id: plain(each.question) for each in picture.questions}
        row.menu_button(
            "Others",
            asked,
            format_func=asked.__getitem__,
            key="other-question",
            on_click=lambda: address.change(item=st.session_state["other-question"], question=""),
        )
    row.button("Ask", type="primary", on_click=address.change, kwargs={"item": item and item.id})
    return tidied(question)


def pick_edit(address: Address, can_search: bool) -> None:
    row = st.container(
        key="edit-controls",
        horizontal=True,
        horizontal_alignment="distribute",
        vertical_alignment="center",
    )
    row.segmented_control(
        "Edit",
        EDITS,
        format_func=EDITS.__getitem__,
        required=True,
        label_visibility="collapsed",
        **address.bound("edit", address.choice("edit", list(EDITS))),
    )
    row.button(
        "Find the smallest change",
        icon=":material/auto_awesome:",
        disabled=not can_search,
        on_click=address.change,
        kwargs={"marks": SMALLEST},
    )
