"""Background jobs: their progress, and what to do when they end."""

import streamlit as st

from cfvqa_core.jobs import status as jobs
from cfvqa_core.web.server import site
from cfvqa_core.web.widgets import explained, plain

TABS = STUDIES, NEW_STUDY, DATA_SETS = "Your studies", "New study", "Data sets"


def go_to(tab: str, **choices: object) -> None:
    """Run the page again on another tab."""
    st.session_state.update(choices, next_tab=tab)
    st.rerun()


@st.fragment(run_every=1.5)
def job_list() -> None:
    workspace = site.workspace()
    for job in jobs.list_jobs(workspace):
        with st.container(border=True, horizontal=True, vertical_alignment="center"), explained():
            text = f"**{plain(job.title)}:** {plain(job.message)}"
            if job.state == "running":
                st.progress(job.share, text)
                st.button(
                    "Cancel", key=f"cancel-{job.id}", on_click=jobs.cancel, args=(workspace, job)
                )
            elif job.state == "done":
                st.markdown(f":material/check_circle: {plain(job.message)}", width="stretch")
                if st.button("Review it", key=f"see-{job.id}", type="primary"):
                    jobs.dismiss(workspace, job)
                    if job.kind == "build":
                        go_to(STUDIES, study=job.made)
                    go_to(DATA_SETS, dataset=job.made)
            else:
                st.markdown(f":material/error: {text}", width="stretch")
                if st.button("Try again", key=f"again-{job.id}"):
                    jobs.start(workspace, job)
                st.button(
                    "Dismiss", key=f"dismiss-{job.id}", on_click=jobs.dismiss, args=(workspace, job)
                )
