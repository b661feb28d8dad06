"""Paint where one must look to answer, question after question."""

import streamlit as st

from cfvqa_core.datasets.images import as_shown
from cfvqa_core.views.cards import question_line
from cfvqa_core.web.explorer import painting_controls as controls
from cfvqa_core.web.explorer import pictures, probing
from cfvqa_core.web.explorer.address import Address
from cfvqa_core.web.explorer.canvas import Canvas
from cfvqa_core.web.explorer.marks import MarkReader
from cfvqa_core.web.explorer.painting import painting_order, save_painting
from cfvqa_core.web.server.access import require_organiser
from cfvqa_core.web.widgets import explained

require_organiser()
address = Address.of("attention", ("dataset", "item", "marks"))
st.title("Paint attention", anchor=False)
st.write(
    "Click the object that one must look at to answer, or drag to paint it. "
    "Studies use these maps to choose what to remove."
)

with explained():
    main, side = st.columns([5, 3], gap="large")
    with side:
        dataset = pictures.pick_dataset(address, bool(address.get("marks")))
    items = painting_order(dataset)
    with side.container():
        item = pictures.addressed_item(address, dataset) or items[0]
    place, image = items.index(item), as_shown(dataset.image_path(item))
    with side:
        controls.pick_place(address, items, place)
        painted = len(dataset.painted_ids())
        st.caption(f"{painted:,} painted so far. Enter saves; the arrow keys move.")
        controls.show_maps(dataset, item, image)

    canvas = Canvas(address, f"{dataset.name}/{item.id}", image)
    with main:
        st.html(question_line(item.question, f"Answer: {item.shown_answer}"))
        marking = st.container()
        controls.show_buttons(address, dataset, items, place)
        subjects = canvas.read(MarkReader(image, probing.segmenter()))
        with marking:
            canvas.show(subjects, shortcuts=controls.SHORTCUTS)
        if controls.take_save(item):
            with explained():
                save_painting(dataset, item, subjects.values())
                controls.go_to(address, items, place + 1)
                st.rerun()
