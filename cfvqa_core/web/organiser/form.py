"""The form for a study's settings, with the planner's verdict beside it."""

from collections.abc import Sequence
from itertools import permutations
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from cfvqa_core.authoring.feasibility import check_feasible, describe_capacity
from cfvqa_core.datasets.dataset import Dataset
from cfvqa_core.jobs.building import start_build
from cfvqa_core.lifecycle.demo import shipped_study, telling_episode
from cfvqa_core.models.inpainting.catalogue import LABELS
from cfvqa_core.models.vqa.catalogue import describe_model
from cfvqa_core.models.vqa.names import BLIP_NOTE, DEFAULT_MODEL
from cfvqa_core.reporting.plans import describe_plan
from cfvqa_core.reporting.wording import RULES
from cfvqa_core.study.frozen import study_names
from cfvqa_core.study.groups import ATTENTION_SOURCES, DEFAULT_GROUPS, GROUPS, Group, group_label
from cfvqa_core.study.settings import EXCLUSIONS, Settings, parse_settings
from cfvqa_core.web.cards import card, grid
from cfvqa_core.web.explorer.probing import pick_model
from cfvqa_core.web.organiser.job_list import NEW_STUDY, STUDIES, go_to
from cfvqa_core.web.server import site
from cfvqa_core.web.widgets import explained, pick_dataset, plain

TASKS = {"correctness": "The model is right", "answer-change": "Its answer changes"}
DESIGNS = {"between": "One group", "within": "Every group, in turn"}
RECRUITMENT = {
    "link": "A link (anonymous)",
    "prolific": "Prolific",
    "mturk": "MTurk",
    "sona": "SONA",
}


def start_study(dataset: str, model: str = DEFAULT_MODEL, tests_from: Sequence[str] = ()) -> None:
    """Open the form from any page, filled in with these."""
    given = {"name": "pilot", "dataset": dataset, "model": model, "tests_from": list(tests_from)}
    st.session_state.update(changing=parse_settings(given), dataset=dataset, next_tab=NEW_STUDY)
    st.switch_page("pages/studies.py")


def keep_form() -> None:
    """Widgets forget their values while hidden, so what was typed becomes the form's starting point."""
    if "typed_settings" in st.session_state:
        st.session_state.changing = st.session_state.pop("typed_settings")


def study_form() -> None:
    """A new study, or a change to the one in the session's `changing`."""
    start: Settings = st.session_state.get("changing") or parse_settings(
        {"name": "pilot", "dataset": "sample"}
    )
    fields, verdict = st.columns([2, 1], gap="large")
    with fields:
        left, right = st.columns(2)
        given: dict[str, Any] = {"name": left.text_input("Study name", start.name).strip()}
        with right:
            dataset = pick_dataset()
        given["task"] = _choice("People predict whether", TASKS, start.task)
        given["groups"] = _groups(given["task"], start, dataset)
        given["model"] = pick_model(start.model)
        given |= _size(start) | _participants(start) | _more(start, given)
    with verdict, st.container(border=True), explained():
        st.subheader("What this study can show", anchor=False)
        given["dataset"] = dataset.name
        if all(given[key] == getattr(start, key) for key in ("name", "dataset", "task")):
            given["dropped"] = start.dropped
        settings = parse_settings(given)
        st.session_state.typed_settings = settings
        if settings.main_contrast:
            tested, against = (
                group_label(code, dataset.maps_by) for code in settings.main_contrast
            )
            st.markdown(
                f"The verdict will compare **{tested.lower()}** with **{against.lower()}**."
            )
        wanted = st.slider("A difference that would matter, in points", 1, 30, 10)
        for line in describe_plan(settings, wanted / 100):
            st.write(line)
        st.caption(f"{plain(dataset.name)}: {describe_capacity(dataset)}")
        if settings.model == DEFAULT_MODEL and dataset.items[0].image.startswith("COCO_"):
            st.caption(BLIP_NOTE)
        if settings.name in study_names(site.workspace()):
            st.info(
                "This replaces the study of that name, or makes a copy if that is open or has responses."
            )
        check_feasible(settings, dataset, describe_model(settings.model))
        if st.button("Build the study", type="primary", width="stretch"):
            start_build(site.workspace(), settings)
            go_to(STUDIES)
        st.download_button(
            "Save as study.toml", settings.to_toml(), "study.toml", type="tertiary", width="stretch"
        )


def _choice(label: str, options: dict[str, str], start: str) -> str:
    return str(
        st.segmented_control(
            label, options, default=start, required=True, format_func=options.__getitem__, wrap=True
        )
    )


def _groups(task: str, start: Settings, dataset: Dataset) -> list[str]:
    st.caption(
        "Groups: the two examples that people see before they predict. Edits remove the least, "
        "then the most, attended part of the original. The pictures are illustrations."
    )
    ticked, chosen = start.groups if start.task == task else DEFAULT_GROUPS[task], []
    offered = [group for group in GROUPS.values() if group.task == task]
    places = [column for _ in offered[::2] for column in st.columns(2)]
    for place, group in zip(places, offered, strict=False):
        with place.container(
            height="stretch", border=True, horizontal=True, vertical_alignment="center"
        ):
            st.html(_illustration(group), width=130)
            with st.container(gap=None):
                label = f"**{group_label(group.code, dataset.maps_by)}**"
                if st.checkbox(label, group.code in ticked, key=f"{group.code}-{start.name}"):
                    chosen.append(group.code)
                st.caption(f"{group.description} ({group.code})")
    return [code for code in dict.fromkeys([*ticked, *chosen]) if code in chosen]


def _illustration(group: Group) -> str:
    study = shipped_study(group.task)
    edits = "CF-Grad" if group.task == "correctness" else "Counterfactual"
    episode = telling_episode(study, edits)
    panels = episode.examples.get(group.code, episode.examples[edits]) or (episode.original,)
    return grid(
        (
            card(study.image_path(p.image).read_bytes(), boxes={"": p.box} if p.box else None)
            for p in panels
        ),
        2,
    )


def _number(place: DeltaGenerator, label: str, key: str, start: Settings, **options: Any) -> Any:
    """An input with the setting's own type and bounds."""
    field = Settings.model_fields[key]
    kind = float if field.annotation is float else int
    for rule in field.metadata:
        for bound, option in (("ge", "min_value"), ("gt", "min_value"), ("le", "max_value")):
            if hasattr(rule, bound):
                options[option] = kind(getattr(rule, bound))
    return place.number_input(label, value=kind(getattr(start, key)), **options)


def _size(start: Settings) -> dict[str, Any]:
    people, episodes, pool = st.columns(3)
    drawn = "Each person's are drawn from these."
    return {
        "participants": _number(people, "People", "participants", start),
        "episodes": _number(episodes, "Episodes each", "episodes", start),
        "pool": _number(pool, "Episodes to build", "pool", start, help=drawn),
        "design": _choice("Each person meets", DESIGNS, start.design),
    }


def _participants(start: Settings) -> dict[str, Any]:
    given = {
        "consent": st.text_area("Consent text", start.consent, height=130),
        "recruitment": _choice("People come from", RECRUITMENT, start.recruitment),
    }
    if (
        given["recruitment"] != "link"
        or start.return_url
        or start.completion_code
        or start.id_parameter
    ):
        code, back, parameter = st.columns([1, 2, 1])
        given["completion_code"] = code.text_input(
            "Completion code", start.completion_code, help="Empty: one for each person."
        ).strip()
        given["return_url"] = back.text_input(
            "Return link", start.return_url, help="{code} and {id} are filled in."
        ).strip()
        given["id_parameter"] = parameter.text_input(
            "Id parameter", start.id_parameter, help="Empty: the site's usual one."
        ).strip()
    return given


def _more(start: Settings, given: dict[str, Any]) -> dict[str, Any]:
    left, right = st.expander("More settings").columns(2, gap="medium")
    inpainters = list(dict.fromkeys([start.inpainter, *LABELS]))
    pairs = [None, *permutations(given["groups"], 2)]
    unused = given["task"] != "answer-change"
    return {
        "contrast": left.selectbox(
            "Main contrast",
            pairs,
            pairs.index(start.contrast) if start.contrast in pairs else 0,
            format_func=lambda pair: " against ".join(pair) if pair else "Automatic",
        ),
        "exclude": left.multiselect(
            "Leave people out for", EXCLUSIONS, start.exclude, format_func=RULES.__getitem__
        ),
        "fastest_seconds": _number(
            left, "Too fast: a median under, in seconds", "fastest_seconds", start, step=0.5
        ),
        "attention_checks": _number(left, "Attention checks", "attention_checks", start),
        "abandon_minutes": _number(
            left, "Free an idle place after, in minutes", "abandon_minutes", start, step=5.0
        ),
        "inpainter": right.selectbox(
            "Inpainter", inpainters, format_func=lambda name: LABELS.get(name, name)
        ),
        "attention": right.selectbox(
            "Attention (answer change)",
            ATTENTION_SOURCES,
            ATTENTION_SOURCES.index(start.attention),
            disabled=unused,
        ),
        "screening": _number(
            right, "Tests to screen for each episode", "screening", start, disabled=unused
        ),
        "seed": _number(right, "Seed", "seed", start),
        "ask_comment": right.toggle("Ask for a closing comment", start.ask_comment),
        "outline": right.toggle("Outline removed parts", start.outline),
        "shared_computer": right.toggle("People share a computer", start.shared_computer),
    }
