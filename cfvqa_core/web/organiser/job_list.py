"""Background jobs: their progress, and what to do when they end."""

from collections.abc import Collection

import streamlit as st

from cfvqa_core.api import jobs
from cfvqa_core.jobs.builds import closing_note
from cfvqa_core.study.settings import parse_settings
from cfvqa_core.web.models import offer_to_start_again
from cfvqa_core.web.server import site
from cfvqa_core.web.widgets import explained, plain

STUDIES, NEW_STUDY = "Your studies", "New study"
TABS = STUDIES, NEW_STUDY, "Hand over and back up"


def go_to(tab: str, **choices: object) -> None:
    """Run the page again, on another tab if it has them."""
    st.session_state.update(choices, next_tab=tab)
    st.rerun()


def choose_when_added(dataset: str) -> None:
    """Or the next steps on the page would still lead to the data set that was chosen before."""
    st.session_state["awaited-dataset"] = dataset


def job_list(kinds: Collection[str] = ("build",)) -> None:
    _jobs(kinds, running_builds())


def running_builds() -> list[str]:
    """The names of their studies."""
    found = jobs.list_jobs(site.workspace())
    return [job.study for job in found if job.study and job.state == "running"]


@st.fragment(run_every=1.5)
def _jobs(kinds: Collection[str], were_building: list[str]) -> None:
    if running_builds() != were_building:
        st.rerun()  # or the page would go on showing the study as it was
    for job in jobs.list_jobs(site.workspace()):
        if job.kind in kinds:
            with (
                st.container(border=True, horizontal=True, vertical_alignment="center"),
                explained(),
            ):
                {"running": _running, "done": _done}.get(job.state, _stopped)(job)


def _running(job: jobs.Job) -> None:
    st.progress(job.share, f"**{plain(job.title)}:** {plain(job.message)}")
    st.button(
        "Cancel",
        key=f"once-cancel-{job.id}",
        disabled=job.stopping,
        on_click=jobs.cancel,
        args=(site.workspace(), job),
    )


def _done(job: jobs.Job) -> None:
    state = st.session_state
    if not job.study and job.made == state.get("awaited-dataset"):
        state["dataset"] = state.pop("awaited-dataset")
        st.rerun()
    message = f"{job.message} {closing_note(site.workspace(), job)}"
    st.markdown(f":material/check_circle: {plain(message)}", width="stretch")
    if (job.study and _is_on_show(job)) or st.button(
        "Review it", key=f"once-see-{job.id}", type="primary"
    ):
        jobs.dismiss(site.workspace(), job)
        if job.study:
            go_to(STUDIES, study=job.made, just_built=(job.made, message))
        state["dataset"] = job.made
        st.rerun()
    _dismiss_button(job)


def _is_on_show(build: jobs.Job) -> bool:
    """Whether the viewer is looking at its study, or at none."""
    state = st.session_state
    chosen = state.get("study") or st.query_params.get("study")
    return state.get("studies_tab", STUDIES) == STUDIES and chosen in (
        None,
        build.study,
        build.made,
    )


def _stopped(job: jobs.Job) -> None:
    st.markdown(f":material/error: **{plain(job.title)}:** {plain(job.message)}", width="stretch")
    resume = st.button("Try again", key=f"once-again-{job.id}")
    models = parse_settings(job.arguments).named_models if job.study else ()
    if (fresh := offer_to_start_again(models, job.id)) or resume:
        jobs.start(site.workspace(), job, fresh)
        st.rerun()
    _dismiss_button(job)


def _dismiss_button(job: jobs.Job) -> None:
    st.button(
        "Dismiss", key=f"once-dismiss-{job.id}", on_click=jobs.dismiss, args=(site.workspace(), job)
    )
