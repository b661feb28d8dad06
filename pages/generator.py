"""Probe a model: remove or recolour parts of a picture, and watch the answer."""

import streamlit as st

from cfvqa_core.base.hashes import digest
from cfvqa_core.counterfactuals.editor import Editor
from cfvqa_core.counterfactuals.edits import EDITS
from cfvqa_core.counterfactuals.generating import model_facts
from cfvqa_core.models.inpainting.catalogue import LABELS
from cfvqa_core.web.explorer import generator_controls as controls
from cfvqa_core.web.explorer import probing
from cfvqa_core.web.explorer.address import Address
from cfvqa_core.web.explorer.attention_rows import show_attention
from cfvqa_core.web.explorer.canvas import Canvas
from cfvqa_core.web.explorer.comparison import Comparison
from cfvqa_core.web.explorer.findings import Findings
from cfvqa_core.web.explorer.model_menu import chosen_model
from cfvqa_core.web.explorer.probe import Probe
from cfvqa_core.web.server.access import require_organiser
from cfvqa_core.web.widgets import explained, plain

require_organiser()
address = Address.of("generator", controls.NAMES)
heading, models = st.columns(2, gap="medium", vertical_alignment="bottom")
heading.title("Generator", anchor=False)

with explained():
    with models:
        controls.pick_models(address)
    left, right = st.columns(2, gap="medium")
    with left:
        picture = controls.pick_picture(address)
    with right:
        question = controls.pick_question(address, picture)
    with st.container():
        model = chosen_model(address)

    canvas = Canvas(address, digest(picture.image), picture.image)
    comparison = Comparison(canvas)
    with comparison.controls:
        controls.pick_edit(address, can_search=bool(question))
    if not controls.is_asking(address):
        comparison.invite()
        st.stop()

    inpainter = probing.inpainter(address.choice("inpainter", list(LABELS)))
    editor = Editor.cached(model, inpainter, reconsider=True)
    probe = Probe(editor, picture, question, address.choice("edit", list(EDITS)))
    own_edit = comparison.show(probe)
    with comparison.found, explained():
        canvas.offer_objects(editor.segmenter)

    if question:
        made_with = model_facts(model, inpainter, editor.segmenter.info)
        findings = Findings(picture.image, question, probe.answer(), made_with)
        if own_edit:
            findings.edits["own"] = own_edit
        show_attention(address, probe, findings)
        st.space()
        st.download_button(
            "Download the images and answers",
            findings.zip,
            "counterfactuals.zip",
            icon=":material/download:",
            on_click="ignore",
        )
    credits = (
        f"Picture: {picture.source}",
        probing.model_credit(model.spec),
        f"Objects: {editor.segmenter.info.label}",
        f"Inpainter: {inpainter.info.label}. {inpainter.info.reason}",
    )
    st.caption(plain(" · ".join(credits)))
