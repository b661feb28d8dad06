"""Choose a report, follow its job, and save or remove it."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from cfvqa_core.api import jobs
from cfvqa_core.api.checking import current_report
from cfvqa_core.api.jobs import Job
from cfvqa_core.api.reports import (
    needs_command_line,
    remove_report,
    report_jobs,
    requested,
    start_report,
)
from cfvqa_core.base.errors import UserError
from cfvqa_core.base.files import Version
from cfvqa_core.datasets.dataset import dataset_names
from cfvqa_core.evaluation import store
from cfvqa_core.evaluation.records import Report, Request
from cfvqa_core.views.model_report.names import by_label, report_label
from cfvqa_core.views.model_report.sections import notices
from cfvqa_core.web.model.reading import show_contents
from cfvqa_core.web.models import offer_to_start_again, page_workers
from cfvqa_core.web.organiser.data_contents import export_button
from cfvqa_core.web.server import site
from cfvqa_core.web.server.downloads import report_links, show_links
from cfvqa_core.web.widgets import in_address, plain


def pick_report() -> str | None:
    """The report in the address, or else the newest. A job's is listed before it has any answers."""
    workspace = site.workspace()
    labels = {
        name: job.title for name, job in report_jobs(workspace).items() if job.state != "done"
    }
    labels |= {name: _label(name) for name in store.report_names(workspace)}
    chosen = st.query_params.get("report") or next(iter(labels), None)
    if not chosen:
        return None
    st.query_params["report"] = chosen
    kept = in_address("report", chosen if chosen in labels else None, clears=["show"])
    st.selectbox("Report", labels, format_func=labels.__getitem__, **kept)
    if chosen not in labels:
        raise UserError(f"There is no report called {chosen!r:.70} any more. Choose another.")
    return chosen


def _label(name: str) -> str:
    try:
        return report_label(store.open_report(site.workspace(), name))
    except UserError:  # shown in full when this one is chosen
        return name


def show_report(name: str, heading: DeltaGenerator) -> None:
    workspace = site.workspace()
    job, version = report_jobs(workspace).get(name), store.report_version(workspace, name)
    running = _is_running(name, job)
    saving, removing = heading.container(width="content"), heading.container(width="content")
    if not running and (job or store.is_own(workspace, name)):
        with removing.popover("Remove", icon=":material/delete:", key=f"removing-{name}"):
            st.write("The answers of a model with a revision are kept for its next report.")
            label = f"Remove {plain(name)}"
            st.button(
                label, key=f"once-remove-{name}", on_click=remove_report, args=(workspace, name)
            )
    with st.spinner("Applying the corrections"):
        report = current_report(workspace, name, page_workers()) if version else None
    with st.container():
        if running:
            _follow(name, version)
        elif report and not (report.finished or report.is_out_of_date):
            _offer_to_resume(name, report.request, job)
        elif job and (not report or job.state == "failed"):
            _offer_to_resume(name, requested(job), job)
        for notice in notices(report) if report else ():
            st.warning(plain(notice), icon=":material/info:")
        if report and report.is_out_of_date and not running:
            _offer_to_remake(name, report.request)
    if report:
        with saving.popover("Download", icon=":material/download:"):
            show_links(report_links(name))
            _offer_failures(report)
        show_contents(report)


def _offer_failures(report: Report) -> None:
    """As a data set, for a regression suite or for training. A report outlives its data set."""
    dataset = report.request.dataset
    if dataset not in dataset_names(site.workspace()):
        return
    for label, result in by_label(report).items():
        replies = zip(report.questions, result.replies, strict=False)
        if ids := {question.id for question, reply in replies if reply.correct is False}:
            title = f"What {plain(label)} failed ({len(ids):,}), with the images"
            export_button(title, dataset, f"{dataset}-failures", ids)


def _is_running(name: str, job: Job | None) -> bool:
    return bool(job and job.state == "running") or store.is_being_written(site.workspace(), name)


@st.fragment(run_every=1.5)
def _follow(name: str, version: Version) -> None:
    workspace = site.workspace()
    job = report_jobs(workspace).get(name)
    if not _is_running(name, job) or store.report_version(workspace, name) != version:
        st.rerun()
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        if job and job.state == "running":
            st.progress(job.share, plain(job.message))
            st.button("Stop", disabled=job.stopping, on_click=jobs.cancel, args=(workspace, job))
        else:
            st.markdown("A command or a notebook is making this report. It fills in here too.")


def _offer_to_resume(name: str, request: Request, job: Job | None) -> None:
    if job and job.state == "failed":
        st.error(plain(job.message), icon=":material/error:")
    if needs_command_line(request):
        st.info("This model is Python code. Run the same command again to finish the report.")
        return
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.markdown("Stopped. The answers so far are kept.", width="stretch")
        resume = st.button("Resume", type="primary")
        fresh = offer_to_start_again([*request.models, request.judge], name)
        if resume or fresh:
            start_report(site.workspace(), request, name, fresh)
            st.rerun()


def _offer_to_remake(name: str, request: Request) -> None:
    if needs_command_line(request):
        st.info("This model is Python code. Run the same command again to make the report anew.")
    elif st.button("Make it again", type="primary"):
        start_report(site.workspace(), request, name)
        st.rerun()
