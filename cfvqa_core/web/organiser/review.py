"""Look through a study's episodes before launch, and drop some."""

from collections.abc import Mapping, Sequence

import streamlit as st

from cfvqa_core.api.builds import forecast
from cfvqa_core.api.links import preview_path
from cfvqa_core.authoring.audit import audit
from cfvqa_core.jobs.builds import start_build
from cfvqa_core.study.episodes import PRACTICE
from cfvqa_core.study.frozen import Study
from cfvqa_core.study.groups import most_telling
from cfvqa_core.web.cards import show_episode
from cfvqa_core.web.organiser.audit_view import show_audit
from cfvqa_core.web.organiser.lesson_review import show_lesson
from cfvqa_core.web.server import site
from cfvqa_core.web.widgets import explained, plain

PAGE = 6


def review(study: Study) -> None:
    st.subheader("Review", anchor=False)
    found = audit(study)
    show_audit(study, found)
    if study.manifest.lesson:
        show_lesson(study)
    _browse(study, found.flags)


@st.cache_resource(max_entries=100, show_spinner=False)
def _ticked(study_key: str) -> set[str]:
    """The episodes marked for dropping. The server keeps them, so that they outlast a reload."""
    return set()


def _tick(ticked: set[str], episode: str, checkbox: str) -> None:
    if st.session_state[checkbox]:
        ticked.add(episode)
    else:
        ticked.discard(episode)


def _browse(study: Study, flags: Mapping[str, Sequence[str]]) -> None:
    episodes, groups, ticked = list(study.by_id.values()), study.settings.groups, _ticked(study.key)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        group = st.selectbox(
            "As seen by",
            groups,
            groups.index(most_telling(study.settings.group_table.values()).code),
            format_func=lambda code: study.labels[code],
            width=300,
            key=f"review-group-{study.key}",
            persist_state="session",
        )
        first = st.selectbox(
            "Episodes",
            range(0, len(episodes), PAGE),
            format_func=lambda n: f"{n + 1} to {min(n + PAGE, len(episodes))} of {len(episodes)}",
            width=180,
            key=f"review-page-{study.key}",
            persist_state="session",
        )
        st.link_button(
            "Preview as this group", preview_path(study, group), icon=":material/visibility:"
        )
    for number, episode in enumerate(episodes[first : first + PAGE], first):
        with st.container(border=True):
            show_episode(study, episode, group)
            for flag in flags.get(episode.id, ()):
                st.caption(f":material/warning: {plain(flag)}")
            key = f"drop-{study.key}-{episode.id}"
            st.checkbox(
                "Drop this practice episode" if number < PRACTICE else "Drop this episode",
                episode.id in ticked,
                key=key,
                help=f'In study.toml: `dropped = ["{episode.id}"]`',
                on_change=_tick,
                args=(ticked, episode.id, key),
            )
    if ticked:
        _offer_replacing(study, ticked)


def _offer_replacing(study: Study, ticked: set[str]) -> None:
    settings = study.settings_without(ticked)
    with st.container(key="replace", border=True), explained():
        row = st.container(horizontal=True, vertical_alignment="center")
        row.markdown(plain(forecast(site.workspace(), settings).sentence), width="stretch")
        if row.button(f"Replace {len(ticked)} dropped", type="primary"):
            start_build(site.workspace(), settings)
