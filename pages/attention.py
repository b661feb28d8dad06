"""Paint where one must look to answer, question after question."""

from html import escape

import streamlit as st

from cfvqa_core.counterfactuals.attention.drawing import draw_heatmap
from cfvqa_core.datasets.images import as_shown, size_of
from cfvqa_core.web.cards import card
from cfvqa_core.web.explorer.tools import brush
from cfvqa_core.web.server.access import require_organiser
from cfvqa_core.web.widgets import explained, pick_dataset

require_organiser()
st.title("Paint attention", anchor=False)
st.write("Paint where one must look to answer. Studies use these maps to choose what to remove.")

with explained():
    canvas, side = st.columns([5, 3], gap="large")
    with side:
        dataset = pick_dataset()
    # Questions that repeat come first, since only they can make correctness episodes.
    items = [item for asked in dataset.by_question.values() for item in asked]
    key = f"painting-{dataset.name}"
    if f"{key}-next" in st.session_state:
        st.session_state[key] = st.session_state.pop(f"{key}-next")
    number = side.number_input(f"Question, of {len(items):,}", 1, len(items), key=key)
    item = items[number - 1]
    image = as_shown(dataset.image_path(item))

    with side:
        st.caption(
            f"{len(dataset.painted_ids()):,} painted so far. Enter saves; the arrow keys move."
        )
        painted = len(dataset.painted(item))
        if painted or item.maps:
            title = (
                f"The mean of its maps ({painted} painted)"
                if painted
                else f"Its {dataset.maps_by} map"
            )
            st.html(card(draw_heatmap(image, dataset.attention(item, size_of(image))), title))
        if painted:
            st.button("Erase its painted maps", on_click=dataset.clear_painted, args=(item,))
    with canvas:
        st.html(
            f'<p class="cf-question">{escape(item.question)} <span class="cf-note">Answer: '
            f"{escape(item.answer)}</span></p>"
        )
        done = brush(image, item.id)
    if done and done[0] == item.id:
        if isinstance(step := done[1], bytes):
            dataset.add_painted(item, step)
            step = 1
        st.session_state[f"{key}-next"] = (number - 1 + step) % len(items) + 1
        st.rerun()
