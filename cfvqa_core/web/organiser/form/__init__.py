"""The form for a study: how many people, for how long, and what to compare."""

from collections.abc import Sequence

import streamlit as st

from cfvqa_core.api.builds import dropped_from
from cfvqa_core.authoring.tasks import task_named
from cfvqa_core.models.vqa.names import DEFAULT_MODEL, SUGGESTED_MODELS
from cfvqa_core.participation.arrival import minutes_for
from cfvqa_core.study.settings import parse_settings
from cfvqa_core.web.explorer.probing import MODEL_HELP
from cfvqa_core.web.organiser.form import more, verdict
from cfvqa_core.web.organiser.form.fields import Fields, Values
from cfvqa_core.web.organiser.form.groups import pick_groups
from cfvqa_core.web.organiser.form.questions import edit_questions
from cfvqa_core.web.organiser.job_list import NEW_STUDY
from cfvqa_core.web.server import site
from cfvqa_core.web.widgets import explained, pick_dataset

NEW = {
    "name": "pilot",
    "dataset": "sample",
    "groups": ["CF-Object", "CG-NoExp"],
    "regions": "objects",
    "participants": 12,
}
MINUTES = 10
TOPICS = ("Design", "Participants", "Questions", "Recruiting", "Analysis", "Building")


def start_study(dataset: str, model: str = DEFAULT_MODEL, tests_from: Sequence[str] = ()) -> None:
    """Open the form from any page, filled in with these."""
    _start_anew({"dataset": dataset, "model": model, "tests_from": list(tests_from)})
    st.session_state.update(dataset=dataset, next_tab=NEW_STUDY)
    st.switch_page("pages/studies.py")


def _start_anew(given: Values, changing: bool = False) -> None:
    edition = st.session_state.form.edition + 1 if "form" in st.session_state else 0
    st.session_state.form = Fields(
        parse_settings(given if changing else NEW | given), edition, changing
    )


def study_form() -> None:
    """A new study, or a change to the settings that were put in the session's `changing`."""
    if changing := st.session_state.pop("changing", None):
        _start_anew(changing.model_dump(), changing=True)
    elif "form" not in st.session_state:
        _start_anew({})
    fields: Fields = st.session_state.form
    inputs, beside = st.columns([2, 1], gap="large")
    with inputs:
        people, compare, basis = st.container(), st.container(), st.container()
        tabs = dict(zip(TOPICS, st.expander("More settings").tabs(TOPICS), strict=True))
    with people:
        st.subheader("How many people, for how long?", anchor=False)
        given, minutes = _people(fields)
    with basis:
        st.subheader("On which data and model?", anchor=False)
        name, data, model = st.columns([2, 2, 3])
        with name:
            given |= fields.line("Study name", "name")
        with data:
            dataset = pick_dataset()
        with model:
            models = {each: each for each in SUGGESTED_MODELS}
            given |= fields.select(
                "Model", "model", models, accept_new_options=True, help=MODEL_HELP
            )
    with tabs["Design"]:
        given |= more.task(fields) | {"dataset": dataset.name}
        size, spread = more.size(fields), verdict.pick_pilot(fields)
    with compare:
        st.subheader("What do you want to compare?", anchor=False)
        st.caption("Each is a way to explain the model. People see it, then predict the model.")
        given["groups"] = pick_groups(fields, given["task"], dataset.maps_by)
    with tabs["Participants"]:
        given |= more.participants(fields)
    with tabs["Questions"]:
        given["questions"] = edit_questions(fields, given["languages"])
    with tabs["Recruiting"]:
        given |= more.recruiting(fields)
    with tabs["Analysis"]:
        given |= more.analysis(fields, given["groups"], given["understanding_check"])
    with tabs["Building"]:
        given |= more.building(fields, task_named(given["task"]).tests_an_edit)
    with beside, st.container(border=True, key="form-verdict"), explained():
        st.subheader("What this study can show", anchor=False)
        with basis:
            given |= _carried_over(fields, given)
        settings = verdict.show_design(given, size, minutes, spread, dataset)
        verdict.show_contrast(settings, dataset.maps_by)
        verdict.offer_build(fields, settings, dataset)


def _people(fields: Fields) -> tuple[Values, int]:
    left, right = st.columns(2)
    with left:
        given = fields.number("People", "participants")
    start = minutes_for(fields.start) if fields.changing else MINUTES
    return given, right.number_input("Minutes each", 1, 120, start, **fields.kept("minutes"))


def _carried_over(fields: Fields, given: Values) -> Values:
    """The settings that have no input of their own, but come from an earlier study or a report."""
    start = fields.start
    carried: Values = {"own_groups": start.own_groups}
    if start.tests_from and given["dataset"] == start.dataset:
        label = f"Take tests only from the {len(start.tests_from):,} questions that were chosen"
        if st.checkbox(label, True, **fields.kept("tests_from")):
            carried["tests_from"] = start.tests_from
    names = [given["name"], st.session_state.get(fields.key("built-as"), "")]
    if fields.changing:
        names.insert(0, start.name)
    if dropped := dropped_from(site.workspace(), names, given["dataset"], given["task"]):
        label = f"Keep out the episodes that were dropped in review ({len(dropped)})"
        if st.checkbox(label, True, **fields.kept("dropped")):
            carried["dropped"] = dropped
    return carried
