"""Probe a model: remove parts of an image and watch the answer."""

import streamlit as st

from cfvqa_core.counterfactuals.boxes import find_boxes
from cfvqa_core.counterfactuals.edits import Edit, check_question, draw_heatmap, probe
from cfvqa_core.datasets.images import as_shown, size_of
from cfvqa_core.models.contract import Answer
from cfvqa_core.models.inpainting.catalogue import LABELS
from cfvqa_core.storage import digest
from cfvqa_core.web import probing
from cfvqa_core.web.access import require_organiser
from cfvqa_core.web.cards import card, grid
from cfvqa_core.web.components import drag_box
from cfvqa_core.web.widgets import explained, pick_dataset, plain

TITLES = {"max": "Most attended removed", "mid": "Middle removed", "min": "Least attended removed"}


def edit_card(title: str, edit: Edit, before: Answer) -> str:
    left, moved = edit.confidence_in_original, ""
    if left is not None and before.confidence is not None:
        moved = (
            f"Confidence in \u201c{before.answer}\u201d: {before.confidence:.0%} \u2192 {left:.0%}"
        )
    boxes = {"": edit.box.fractions(size_of(edit.image))}
    return card(
        edit.image,
        title,
        edit.answer.answer,
        edit.answer.confidence,
        boxes=boxes,
        flag="changed" * edit.changed,
        notes=[moved],
    )


require_organiser()
st.title("Generator", anchor=False)
st.write("Remove what the model looks at, and see whether its answer holds.")

with explained():
    choices, picture = st.columns([3, 2], gap="large")
    with choices:
        left, middle, right = st.columns([2, 3, 2], vertical_alignment="bottom")
        with left:
            dataset = pick_dataset()
        sent = st.session_state.get("sent_item")
        sent = sent if sent and sent in dataset.by_image.get(sent.image, ()) else dataset.items[0]
        names = list(dict.fromkeys([sent.image, *list(dataset.by_image)[:2000]]))
        name = middle.selectbox("Image", names)
        item = sent if name == sent.image else dataset.by_image[name][0]
        upload = right.popover("Upload", icon=":material/upload:", width="stretch").file_uploader(
            "Your image"
        )
        image = as_shown(upload.getvalue() if upload else dataset.image_path(item))
        question = st.text_input(
            "Question", "" if upload else item.question, placeholder="What is on the table?"
        )
        left, right = st.columns(2)
        with left:
            model = probing.pick_model()
        inpainter_name = right.selectbox("Inpainter", LABELS, format_func=LABELS.__getitem__)
        lab = probing.lab(model)
        sources = st.pills(
            "Attention: choose several to compare them",
            lab.model.methods,
            selection_mode="multi",
            default=lab.model.methods[0],
            format_func=probing.ATTENTION.__getitem__,
        )
    with picture:
        own_box = drag_box(image, size_of(image), key=f"box-{digest(image)}")
        st.caption("Drag on the picture to remove a part of your own choice.")

    if not st.session_state.get("generating"):
        choices.button(
            "Ask the model",
            type="primary",
            on_click=st.session_state.update,
            kwargs={"generating": True},
        )
        choices.caption(probing.FIRST_USE)
        st.stop()
    question, inpainter = check_question(question), probing.inpainter(inpainter_name)
    with st.spinner(f"Asking the model. {probing.FIRST_USE}"):
        before = lab.answer(image, question)
    st.caption(plain(f"Model: {lab.model.name} · Inpainter: {inpainter.label}. {inpainter.reason}"))
    images = {"original": image}

    if own_box:
        cards = [
            card(image, "Original", before.answer, before.confidence),
            card(None, "Your box removed"),
        ]
        row = st.empty()
        row.html(grid(cards))
        edit = probe(lab, inpainter, image, question, own_box)
        row.html(grid([cards[0], edit_card("Your box removed", edit, before)]))
        images["own-box"] = edit.image
    for source in sources:
        cards = [card(None, title) for title in (probing.ATTENTION[source], *TITLES.values())]
        row = st.empty()
        row.html(grid(cards))
        heatmap = lab.look(image, question, [source])[1][0]
        boxes, images[f"{source}-heatmap"] = vars(find_boxes(heatmap)), draw_heatmap(image, heatmap)
        outlines = {name: box.fractions(size_of(image)) for name, box in boxes.items()}
        title = f"Original · {probing.ATTENTION[source]}"
        cards[0] = card(
            images[f"{source}-heatmap"], title, before.answer, before.confidence, boxes=outlines
        )
        for place, (name, box) in enumerate(boxes.items(), 1):
            row.html(grid(cards))
            edit = probe(lab, inpainter, image, question, box)
            cards[place] = edit_card(TITLES[name], edit, before)
            images[f"{source}-{name}"] = edit.image
        row.html(grid(cards))
    st.download_button(
        "Download the images",
        lambda: probing.zipped(images),
        "counterfactuals.zip",
        icon=":material/download:",
        on_click="ignore",
    )
