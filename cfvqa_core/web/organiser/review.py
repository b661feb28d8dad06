"""Look through a study's episodes and its audit before launch."""

import streamlit as st

from cfvqa_core.authoring.audit import audit
from cfvqa_core.authoring.tasks import task_named
from cfvqa_core.jobs.building import start_build
from cfvqa_core.reporting.wording import percent
from cfvqa_core.study.episodes import PRACTICE
from cfvqa_core.study.frozen import Study
from cfvqa_core.web.cards import show_episode, table
from cfvqa_core.web.server import site
from cfvqa_core.web.server.links import preview_path
from cfvqa_core.web.widgets import explained, plain

PAGE = 6
SKIPS = {"unclear": "a person could dispute the outcome", "dropped": "dropped in review"}


def show_audit(study: Study) -> None:
    found, (true, false) = audit(study), task_named(study.settings.task).outcomes
    for warning in found.warnings:
        st.warning(plain(warning), icon=":material/warning:")
    with st.expander(
        "Audit" if found.warnings else "Audit: nothing to warn about", icon=":material/fact_check:"
    ):
        pool = len(study.episodes.pool)
        balance = [
            {
                "Tests": "All" if box.box == "all" else f"{box.box} box",
                true: str(box.true),
                false: str(box.false),
                f"{true}, among those screened": f"{box.screened_true} of {box.screened}",
            }
            for box in found.boxes
        ]
        changes = [
            {
                "Examples": study.labels[code],
                "Min box changes the answer": f"{least} of {pool}",
                "Max box does": f"{most} of {pool}",
            }
            for code, (least, most) in found.example_changes.items()
        ]
        rules = [
            {"Trivial rule": rule.capitalize(), "Scores": percent(score)}
            for rule, score in found.trivial.items()
        ]
        st.html("".join(table(rows) for rows in (balance, changes, rules) if rows))
        skipped = "".join(
            f" Skipped because {SKIPS[why]}: {n}." for why, n in study.manifest.skipped.items()
        )
        st.caption(f"Episodes with overlapping boxes: {found.overlapping}.{skipped}")


def browse(study: Study) -> None:
    episodes = list(study.by_id.values())
    marked = st.session_state.setdefault(f"drop-{study.key}", set())
    with st.container(horizontal=True, vertical_alignment="bottom"):
        groups = study.settings.groups
        group = st.selectbox(
            "As seen by", groups, len(groups) - 1, format_func=study.labels.__getitem__, width=300
        )
        first = st.selectbox(
            "Episodes",
            range(0, len(episodes), PAGE),
            format_func=lambda n: f"{n + 1} to {min(n + PAGE, len(episodes))} of {len(episodes)}",
            width=180,
        )
        st.link_button(
            "Preview as this group", preview_path(study, group), icon=":material/visibility:"
        )
        replace = st.empty()
    for number, episode in list(enumerate(episodes))[first : first + PAGE]:
        with st.container(border=True):
            show_episode(study, episode, group)
            label = "Drop this practice episode" if number < PRACTICE else "Drop this episode"
            hint = f'In study.toml: `dropped = ["{episode.id}"]`'
            ticked = st.checkbox(
                label, episode.id in marked, f"drop-{study.key}-{episode.id}", hint
            )
            (marked.add if ticked else marked.discard)(episode.id)
    if marked and replace.button(f"Replace {len(marked)} dropped", type="primary"):
        with explained():
            start_build(site.workspace(), study.settings_without(marked))
            st.toast("Building the replacements. Progress is at the top of the page.")
