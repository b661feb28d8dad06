"""The form for a study: what it is for, how many people, for how long, and what to compare."""

from collections.abc import Sequence
from contextlib import suppress

import streamlit as st

from cfvqa_core.api.builds import with_drops
from cfvqa_core.api.demo import illustration
from cfvqa_core.authoring.tasks import task_named
from cfvqa_core.base.errors import UserError
from cfvqa_core.datasets.dataset import dataset_names, open_dataset
from cfvqa_core.models.vqa.spec import read_model
from cfvqa_core.participation.arrival import minutes_for
from cfvqa_core.study.groups import DEFAULT_GROUPS, GROUPS, PAPERS_GROUPS, Group
from cfvqa_core.study.settings import parse_settings
from cfvqa_core.views.cards import Card, grid
from cfvqa_core.views.wording import count_of
from cfvqa_core.web.models import (
    MODEL_HELP,
    REVISION_HELP,
    lacks_revision,
    model_options,
    offer_model_form,
    take_saved_model,
)
from cfvqa_core.web.organiser.form import more, verdict
from cfvqa_core.web.organiser.form.fields import Fields, Values
from cfvqa_core.web.organiser.job_list import NEW_STUDY
from cfvqa_core.web.server import site
from cfvqa_core.web.widgets import explained, pick_dataset, plain

AIMS = {
    "teach": "Teach people",
    "compare": "Compare explanations",
    "paper": "Repeat the paper's study",
}
ABOUT_AIMS = {
    "teach": "Everyone takes a test, learns where the model fails, practises with feedback, and takes "
    "another test. They keep a one-page guide.",
    "compare": "Each group sees another kind of explanation, then predicts the model.",
    "paper": "The five groups of Alipour et al. (2021). Each person joins one, and answers 20 episodes.",
}
TEACHING, COMPARING = ["EX-Training"], ["CF-Object", "CG-NoExp"]
PAPERS_SIZE = {"episodes": 20, "pool": 40, "design": "between"}
NEW = {
    "name": "pilot",
    "dataset": "sample",
    "groups": TEACHING,
    "before": 12,
    "regions": "objects",
    "participants": 12,
}
MINUTES = 15
TOPICS = ("Design", "Participants", "Questions", "Recruiting", "Analysis", "Building")


def start_study(dataset: str, **settings: object) -> None:
    """Open the form from any page, filled in with these."""
    _start_anew({"dataset": dataset, **settings})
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
    workspace = site.workspace()
    inputs, beside = st.columns([2, 1], gap="large")
    with inputs:
        aim = _aim(fields)
        people, compare, basis = st.container(), st.container(), st.container()
        tabs = dict(zip(TOPICS, st.expander("More settings").tabs(TOPICS), strict=True))
    with people:
        st.subheader("How many people, for how long?", anchor=False)
        given, minutes = _people(fields, asks_minutes=aim != "paper")
    with basis:
        st.subheader("On which data and model?", anchor=False)
        name, data, model = st.columns([2, 2, 3])
        with name:
            given |= fields.line("Study name", "name")
        with data:
            given |= _data(fields)
        with model:
            given |= _model(fields)
    is_here = given["dataset"] in dataset_names(workspace)
    maps_by = open_dataset(workspace, given["dataset"]).maps_by if is_here else "human"
    with tabs["Design"]:
        given |= more.task(fields) if aim == "compare" else {"task": "correctness"}
        if aim == "teach":
            given["groups"] = _taught_groups(fields)
        else:
            with compare:
                st.subheader("What do you want to compare?", anchor=False)
                given["groups"] = _pick_groups(fields, aim, given["task"], maps_by)
        if TEACHING[0] in given["groups"]:
            given |= fields.number("Drills", "drills")
        size, spread = more.size(fields), verdict.pick_pilot(fields)
    if aim == "paper":
        size = PAPERS_SIZE | size
    # Teaching is always measured against a before-test, whose length the planner may then choose.
    if (aim == "teach" or given["groups"] == TEACHING) and not size.get("before"):
        size.pop("before", None)
        given["before"] = NEW["before"]
    with tabs["Participants"]:
        given |= more.participants(fields)
    with tabs["Questions"]:
        given["questions"] = more.edit_questions(
            fields, given["languages"] or fields.start.languages
        )
    with tabs["Recruiting"]:
        given |= more.recruiting(fields)
    with tabs["Analysis"]:
        given |= more.analysis(fields, given["groups"], given["understanding_check"])
    with tabs["Building"]:
        tests_an_edit = task_named(given["task"]).tests_an_edit
        given |= more.building(fields, tests_an_edit, has_drills="drills" in given)
    with beside, st.container(border=True, key="form-verdict"), explained():
        st.subheader("What this study can show", anchor=False)
        with basis:
            given = _carried_over(fields, given) | given
        settings = verdict.show_design(given, size, minutes, spread)
        earlier = [st.session_state.get(fields.key("built-as"), "")]
        settings = with_drops(workspace, settings, earlier + [fields.start.name] * fields.changing)
        if settings.dropped:
            basis.caption(
                f"The episodes that were dropped in review stay out ({len(settings.dropped)})."
            )
        verdict.show_contrast(settings, maps_by)
        verdict.offer_build(fields, settings)


def _aim(fields: Fields) -> str:
    start = fields.start
    teaches = start.before and start.groups in (TEACHING, [*TEACHING, "CG-NoExp"])
    st.subheader("What do you want to do?", anchor=False)
    chosen = fields.choice(
        "What do you want to do?",
        "aim",
        AIMS,
        default="teach" if teaches else "compare",
        label_visibility="collapsed",
    )
    aim: str = chosen["aim"]
    st.caption(ABOUT_AIMS[aim])
    return aim


def _taught_groups(fields: Fields) -> list[str]:
    has_control = st.toggle(
        "Leave half of the people untrained, as a control group",
        fields.start.groups == [*TEACHING, "CG-NoExp"],
        help="Only this can tell the training's effect from that of practice. It needs more people.",
        **fields.kept("control"),
    )
    return [*TEACHING, "CG-NoExp"] if has_control else TEACHING


def _data(fields: Fields) -> Values:
    """A study that is being changed keeps its data set, even one that this workspace lacks."""
    if not fields.changing:
        return {"dataset": pick_dataset().name}
    own, names = fields.start.dataset, dataset_names(site.workspace())
    labels = {own: f"{own} (not here)"} | {name: name for name in names}
    return fields.select("Data set", "dataset", labels)


def _model(fields: Fields) -> Values:
    """A model file that came with the settings stays as it was recorded."""
    start = fields.start.model
    first = start if isinstance(start, str) else f"{start} (as recorded)"
    take_saved_model(fields.key("model"))
    options = list(dict.fromkeys([first, *model_options()]))
    name = st.selectbox(
        "Model", options, accept_new_options=True, help=MODEL_HELP, **fields.kept("model")
    )
    offer_model_form(fields.key("model"))
    given: Values = {"model": start, "revision": fields.start.revision}
    if name != first:
        given = {"model": str(name).strip(), "revision": ""}
        with suppress(UserError):  # told beside the form, when the settings are read
            given["model"] = read_model(given["model"], site.workspace().root)
    if lacks_revision(given["model"]):
        label = "Revision, so that no answer is paid for twice"
        kept = fields.kept(f"revision-{name}")
        given["revision"] = st.text_input(
            label, given["revision"], help=REVISION_HELP, **kept
        ).strip()
    return given


def _people(fields: Fields, asks_minutes: bool) -> tuple[Values, int]:
    left, right = st.columns(2)
    with left:
        given = fields.number("People", "participants")
    if not asks_minutes:
        return given, MINUTES
    start = minutes_for(fields.start) if fields.changing else MINUTES
    return given, right.number_input("Minutes each", 1, 120, start, **fields.kept("minutes"))


def _carried_over(fields: Fields, given: Values) -> Values:
    """The settings that have no input of their own, but come from an earlier study or a report."""
    start = fields.start
    asked_again = {"episodes", "before", "pool", "design", "tests_from", "dropped"}
    carried = start.model_dump(exclude=asked_again) if fields.changing else {}
    if start.tests_from and given["dataset"] == start.dataset:
        chosen = count_of(len(start.tests_from), "question that was", "questions that were")
        label = f"Take tests only from the {chosen} chosen"
        if st.checkbox(label, True, **fields.kept("tests_from")):
            carried["tests_from"] = start.tests_from
    return carried


FIRST_OFFERED = ("CF-Object", "EX-Training", "EX-Heatmap", "CG-NoExp", "Counterfactual", "Baseline")


def _pick_groups(fields: Fields, aim: str, task: str, maps_by: str) -> list[str]:
    start = fields.start
    ticked = start.groups if fields.changing else COMPARING
    if aim == "paper":
        ticked = PAPERS_GROUPS
    elif start.task != task:
        ticked = DEFAULT_GROUPS[task]
    known = GROUPS | start.group_table
    offered = [code for code in dict.fromkeys([*FIRST_OFFERED, *known]) if known[code].task == task]
    first = [
        code for code in offered if code in ticked or (code in FIRST_OFFERED and aim != "paper")
    ]
    others = [code for code in offered if code not in first]
    chosen = _tiles(fields, aim, [known[code] for code in first], ticked, maps_by)
    if others:
        with st.expander("More groups"):
            chosen += _tiles(fields, aim, [known[code] for code in others], ticked, maps_by)
    # The order decides the main contrast, so the groups that the study had keep theirs.
    return [code for code in dict.fromkeys([*ticked, *chosen]) if code in chosen]


def _tiles(
    fields: Fields, aim: str, groups: list[Group], ticked: Sequence[str], maps_by: str
) -> list[str]:
    places, chosen = [column for _ in groups[::2] for column in st.columns(2)], []
    for place, group in zip(places, groups, strict=False):
        with place.container(
            height="stretch", border=True, horizontal=True, vertical_alignment="center"
        ):
            study, panels = illustration(group)
            cards = [Card(study.image(each.image), outline=each.outline) for each in panels]
            st.html(grid(cards, len(cards)), width=130)
            with st.container(gap=None):
                label = f"**{plain(group.label_for(maps_by))}**"
                if st.checkbox(label, group.code in ticked, **fields.kept(f"{aim}-{group.code}")):
                    chosen.append(group.code)
                st.caption(plain(f"{group.description} ({group.code})"))
    return chosen
