"""Paint where one must look to answer, question after question."""

import streamlit as st

from cfvqa_core.datasets.images import as_shown
from cfvqa_core.views.cards import question_line
from cfvqa_core.web.explorer import model_menu, painting, pictures
from cfvqa_core.web.explorer.address import Address
from cfvqa_core.web.explorer.canvas import Canvas
from cfvqa_core.web.explorer.marks import MarkReader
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
    items = painting.painting_order(dataset)
    with side.container():
        item = pictures.addressed_item(address, dataset) or items[0]
    place, image = items.index(item), as_shown(dataset.image_path(item))
    with side:
        painting.pick_place(address, items, place)
        painted = len(dataset.painted_ids())
        st.caption(f"{painted:,} painted so far. Enter saves; the arrow keys move.")
        painting.show_maps(dataset, item, image)

    canvas = Canvas(address, f"{dataset.name}/{item.id}", image)
    with main:
        st.html(question_line(item.question, f"Answer: {item.shown_answer}"))
        marking = st.container()
        painting.show_buttons(address, dataset, items, place)
        subjects = canvas.read(MarkReader(image, model_menu.segmenter()))
        with marking:
            canvas.show(subjects, shortcuts=painting.SHORTCUTS)
        if painting.take_save(item):
            with explained():
                painting.save_painting(dataset, item, subjects.values())
                painting.go_to(address, items, place + 1)
                st.rerun()
