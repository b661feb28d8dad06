"""Probe a model: remove or recolour parts of a picture, and watch the answer."""

import streamlit as st

from cfvqa_core.api.counterfactuals import original_facts
from cfvqa_core.base.hashes import digest
from cfvqa_core.counterfactuals.edits import edit_named
from cfvqa_core.counterfactuals.prober import Prober
from cfvqa_core.judging.entailment import local_judge
from cfvqa_core.models.inpainting.catalogue import LABELS
from cfvqa_core.web.explorer import generator_controls as controls
from cfvqa_core.web.explorer import model_menu
from cfvqa_core.web.explorer.address import Address
from cfvqa_core.web.explorer.canvas import Canvas
from cfvqa_core.web.explorer.comparison import Comparison
from cfvqa_core.web.explorer.edit_cards import EditCards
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
        model = model_menu.chosen_model(address)

    canvas = Canvas(address, digest(picture.image), picture.image)
    comparison = Comparison(canvas)
    with comparison.controls:
        edit = controls.pick_edit(address, can_search=bool(question))
    if not controls.is_asking(address):
        comparison.invite(edit)
        st.stop()

    editor, inpainter = model_menu.editor(address.choice("inpainter", list(LABELS)))
    judge = local_judge(model.workspace, model.workers)
    prober = Prober(editor, model, judge, picture.image, question, reconsider=True)
    own_edit = comparison.show(prober, edit)
    with comparison.found, explained():
        canvas.offer_objects(editor.segmenter)

    if question:
        cards = EditCards(prober, picture, original_facts(prober, inpainter, segmented=True))
        with st.container():
            cards.show_earlier(own_edit)
        cards.show_attention(address, edit_named(edit))
        st.space()
        st.download_button(
            "Download the images and answers",
            cards.zip,
            "counterfactuals.zip",
            icon=":material/download:",
            on_click="ignore",
        )
    credits = (
        f"Picture: {picture.source}",
        model_menu.model_credit(model.spec),
        f"Objects: {editor.segmenter.info.label}",
        f"Inpainter: {inpainter.label}. {inpainter.reason}",
    )
    st.caption(plain(" · ".join(credits)))
