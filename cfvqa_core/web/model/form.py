"""Ask for a new report."""

import streamlit as st

from cfvqa_core.evaluation.records import Request
from cfvqa_core.evaluation.running import MOST_EDITS, MOST_MODELS, MOST_QUESTIONS
from cfvqa_core.jobs.evaluating import start_report
from cfvqa_core.models.vqa.names import DEFAULT_MODEL, SUGGESTED_MODELS
from cfvqa_core.web.explorer.probing import FIRST_USE, MODEL_HELP
from cfvqa_core.web.server import site
from cfvqa_core.web.widgets import pick_dataset

USUAL_QUESTIONS = 1000
USUAL_EDITS = 12


def report_form() -> None:
    data, model, questions, edits = st.columns([2, 4, 1.5, 1.5])
    with data:
        dataset = pick_dataset()
    models = model.multiselect(
        "Model, or several to compare",
        SUGGESTED_MODELS,
        DEFAULT_MODEL,
        max_selections=MOST_MODELS,
        accept_new_options=True,
        help=MODEL_HELP,
    )
    most = min(len(dataset.items), MOST_QUESTIONS)
    count = questions.number_input(
        "Questions",
        1,
        most,
        min(most, USUAL_QUESTIONS),
        100,
        help="It takes about 800 to confirm a weakness that touches one question in eight.",
    )
    edited = edits.number_input(
        "Edits",
        0,
        MOST_EDITS,
        USUAL_EDITS,
        4,
        help="On this many questions, objects are removed to see whether the model looks at the right thing.",
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        pressed = st.button("Test the model", type="primary", disabled=not models)
        fast = st.toggle(
            "Fast precision",
            help="On 16-bit hardware it saves time, and changes a few answers.",
        )
        st.caption(f"The report fills in as answers arrive. {FIRST_USE}")
    if pressed:
        names = tuple(name.strip() for name in models)
        request = Request(dataset.name, names, count, edited, "fast" if fast else "exact")
        st.query_params["report"] = start_report(site.workspace(), request)
        st.query_params.pop("show", None)
