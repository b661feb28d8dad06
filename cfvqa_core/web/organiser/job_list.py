"""Background jobs: their progress, and what to do when they end."""

from collections.abc import Collection

import streamlit as st

from cfvqa_core.jobs import status as jobs
from cfvqa_core.jobs.builds import closing_note
from cfvqa_core.web.server import site
from cfvqa_core.web.widgets import explained, plain

STUDIES, NEW_STUDY, DATA_SETS = "Your studies", "New study", "Data sets"
TABS = STUDIES, NEW_STUDY, DATA_SETS, "Hand over and back up"


def go_to(tab: str, **choices: object) -> None:
    """Run the page again, on another tab if it has them."""
    st.session_state.update(choices, next_tab=tab)
    st.rerun()


def choose_when_added(dataset: str) -> None:
    """Or the next steps on the page would still lead to the data set that was chosen before."""
    st.session_state["awaited-dataset"] = dataset


def job_list(kinds: Collection[str] = ("build", "add", "get")) -> None:
    """Stays in view while the page scrolls."""
    with st.container(key="jobs"):
        _jobs(kinds)


@st.fragment(run_every=1.5)
def _jobs(kinds: Collection[str]) -> None:
    for job in jobs.list_jobs(site.workspace()):
        if job.kind in kinds:
            with (
                st.container(border=True, horizontal=True, vertical_alignment="center"),
                explained(),
            ):
                {"running": _running, "done": _done}.get(job.state, _stopped)(job)


def _running(job: jobs.Job) -> None:
    st.progress(job.share, f"**{plain(job.title)}:** {plain(job.message)}")
    st.button("Cancel", key=f"cancel-{job.id}", on_click=jobs.cancel, args=(site.workspace(), job))


def _done(job: jobs.Job) -> None:
    if job.kind != "build" and job.made == st.session_state.get("awaited-dataset"):
        st.session_state["dataset"] = st.session_state.pop("awaited-dataset")
        st.rerun()
    message = f"{job.message} {closing_note(site.workspace(), job)}"
    st.markdown(f":material/check_circle: {plain(message)}", width="stretch")
    if st.button("Review it", key=f"see-{job.id}", type="primary"):
        jobs.dismiss(site.workspace(), job)
        if job.kind == "build":
            go_to(STUDIES, study=job.made)
        else:
            go_to(DATA_SETS, dataset=job.made)


def _stopped(job: jobs.Job) -> None:
    st.markdown(f":material/error: **{plain(job.title)}:** {plain(job.message)}", width="stretch")
    if st.button("Try again", key=f"again-{job.id}"):
        jobs.start(site.workspace(), job)
    st.button(
        "Dismiss", key=f"dismiss-{job.id}", on_click=jobs.dismiss, args=(site.workspace(), job)
    )
