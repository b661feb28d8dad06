"""Probe a model: remove parts of an image and watch the answer."""

import streamlit as st

from cfvqa_core.base.hashes import digest
from cfvqa_core.base.zips import zipped
from cfvqa_core.datasets.images import as_shown, size_of
from cfvqa_core.datasets.text.questions import check_question
from cfvqa_core.models.inpainting.catalogue import LABELS
from cfvqa_core.web.explorer import probing
from cfvqa_core.web.explorer.edit_rows import EditRows
from cfvqa_core.web.explorer.tools import drag_box
from cfvqa_core.web.server.access import require_organiser
from cfvqa_core.web.widgets import explained, pick_dataset, plain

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
        sent = sent if sent and sent in dataset else next(iter(dataset.by_question.values()))[0]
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
    with picture:
        own_box = drag_box(image, size_of(image), key=f"box-{digest(image)}")
        st.caption("Drag on the picture to remove a part of your own choice.")
    with choices:
        left, right = st.columns(2)
        with left:
            model = probing.pick_model()
        inpainter_name = right.selectbox("Inpainter", LABELS, format_func=LABELS.__getitem__)
        asked = probing.cached_model(model)
        sources = st.pills(
            "Attention: choose several to compare them",
            asked.info.methods,
            selection_mode="multi",
            default=asked.info.methods[0],
            format_func=probing.attention_label,
            wrap=True,
        )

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
        before = asked.answer(image, question)
    st.caption(
        plain(
            f"Model: {asked.info.name} · Inpainter: {inpainter.info.label}. {inpainter.info.reason}"
        )
    )
    rows = EditRows(asked, inpainter, image, question, before)
    if own_box:
        rows.show_own(own_box)
    for source in sources:
        rows.show_attention(source)
    st.download_button(
        "Download the images",
        lambda: zipped({"original.jpg": image} | rows.files),
        "counterfactuals.zip",
        icon=":material/download:",
        on_click="ignore",
    )
