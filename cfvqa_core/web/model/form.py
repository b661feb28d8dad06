"""Ask for a new report."""

import streamlit as st

from cfvqa_core.api.reports import count_requests, describe_requests, start_report
from cfvqa_core.evaluation.records import Request
from cfvqa_core.evaluation.running import MOST_EDITS, MOST_MODELS, MOST_QUESTIONS
from cfvqa_core.models.vqa.kinds import DEFAULT_MODEL
from cfvqa_core.web import models as model_inputs
from cfvqa_core.web.explorer.model_menu import FIRST_USE
from cfvqa_core.web.server import site
from cfvqa_core.web.widgets import pick_dataset, plain

USUAL_QUESTIONS = 1000
USUAL_EDITS = 12
MODELS = "report-models"


def report_form() -> None:
    data, model, questions, edits = st.columns([2, 4, 1.5, 1.5])
    with data:
        dataset = pick_dataset()
    model_inputs.take_saved_model(MODELS)
    st.session_state.setdefault(MODELS, [DEFAULT_MODEL])
    chosen = model.multiselect(
        "Model, or several to compare",
        model_inputs.model_options(),
        key=MODELS,
        max_selections=MOST_MODELS,
        accept_new_options=True,
        help=f"{model_inputs.MODEL_HELP} The path of a table of predictions serves too.",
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
    actions = st.container(horizontal=True, vertical_alignment="center")
    pressed = actions.button("Test the model", type="primary", disabled=not chosen)
    with actions:
        model_inputs.offer_model_form(MODELS, several=True)
    with actions.popover("More", type="tertiary", icon=":material/more_horiz:"):
        judge = st.selectbox(
            "Judge",
            model_inputs.model_options(),
            None,
            placeholder="The local one",
            accept_new_options=True,
            help="A chat model to judge replies, for a specialist field or a language other than English.",
        )
        fast = st.toggle(
            "Fast precision", help="On 16-bit hardware it saves time, and changes a few answers."
        )
    if not chosen:
        return
    models = tuple(map(model_inputs.checked_model, chosen))
    referee = model_inputs.checked_model(judge) if judge else ""
    request = Request(
        dataset.name, models, count, edited, "fast" if fast else "exact", judge=referee
    )
    st.caption(plain(_what_it_takes(request)))
    if pressed:
        st.query_params["report"] = start_report(site.workspace(), request)
        st.query_params.pop("show", None)


def _what_it_takes(request: Request) -> str:
    most = describe_requests(count_requests(site.workspace(), request))
    if any(map(model_inputs.lacks_revision, request.models)):
        return f"{most} Give the endpoint a revision under Set up a model, and each is paid for only once."
    return f"{most} The report fills in as answers arrive. {FIRST_USE}"
