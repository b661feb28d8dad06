"""The generator page's choices of picture, question, models and edit."""

from functools import partial

import streamlit as st

from cfvqa_core.counterfactuals.edits import EDITS
from cfvqa_core.datasets.text.questions import check_question, tidied
from cfvqa_core.models.inpainting.catalogue import LABELS
from cfvqa_core.web.explorer import model_menu, pictures
from cfvqa_core.web.explorer.address import Address
from cfvqa_core.web.explorer.marks import SMALLEST, Mark, marks_text
from cfvqa_core.web.explorer.pictures import Picture
from cfvqa_core.web.widgets import plain

NAMES = (
    *("dataset", "item", "upload", "question", "marks", "edit", "variant"),
    *("model", "precision", "inpainter", "attention", "regions"),
)
"""What the page's address holds."""
EMPTIED = " "
"""In the address, a question that was deleted. With none there, it is the data set's own."""
AUTOMATIC = "automatic"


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
    """Empty if there is none."""
    item = picture.item
    question = address.get("question", item.question if item else "").strip()
    key = address.bound("question", question)["key"]
    row = st.container(horizontal=True, gap="xsmall", wrap=False)
    # A box of one line would run the choices together.
    box = partial(row.text_area, height="content") if "\n" in question else row.text_input
    box(
        "Question",
        placeholder="Ask a question about the picture",
        label_visibility="collapsed",
        key=key,
        on_change=lambda: address.change(question=st.session_state[key] or EMPTIED),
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
    return tidied(question) and check_question(question)


def pick_edit(address: Address, can_search: bool) -> str:
    """The name of the edit that the next mark gets."""
    kind = address.choice("edit", list(EDITS))
    variants = [AUTOMATIC, *EDITS[kind].variants]
    variant = address.choice("variant", variants)
    name = _edit_name(kind, variant)
    row = st.container(
        key="edit-controls",
        horizontal=True,
        horizontal_alignment="distribute",
        vertical_alignment="center",
    )
    row.segmented_control(
        "Edit",
        EDITS,
        format_func=lambda each: EDITS[each].label,
        required=True,
        label_visibility="collapsed",
        **address.bound("edit", kind, variant=""),
    )
    if len(variants) > 1:
        key = address.bound("variant", variant)["key"]
        row.selectbox(
            f"{EDITS[kind].label} to",
            variants,
            format_func=str.capitalize,
            label_visibility="collapsed",
            width=135,
            key=key,
            on_change=lambda: _change_variant(address, kind, name, st.session_state[key]),
        )
    row.button(
        "Find the smallest change",
        icon=":material/auto_awesome:",
        disabled=not can_search,
        on_click=address.change,
        kwargs={"marks": Mark(SMALLEST).with_edit(name).text},
    )
    return name


def _edit_name(kind: str, variant: str) -> str:
    return kind if variant == AUTOMATIC else f"{kind}-{variant}"


def _change_variant(address: Address, kind: str, was: str, variant: str) -> None:
    """The last mark follows, if it has that edit: whoever picks a colour expects to see it."""
    marks = [Mark(text) for text in address.get("marks").split("_") if text]
    if marks and marks[-1].with_edit(was) == marks[-1]:
        marks[-1] = marks[-1].with_edit(_edit_name(kind, variant))
    address.change(variant=variant, marks=marks_text(marks))
