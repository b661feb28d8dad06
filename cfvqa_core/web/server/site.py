"""What every page and route of one server shares."""

from functools import cache

import streamlit as st

from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.analysis.people import StakeholdersResults
from cfvqa_core.api.links import base_url, is_loopback, public_url
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.participation.log.response_log import ResponseLog, open_log
from cfvqa_core.study.frozen import Study

# For a page that is a file of its own.
PAGE_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "Content-Security-Policy": "default-src 'none'; img-src data:; style-src 'unsafe-inline'",
}


@cache
def workspace() -> Workspace:
    return Workspace.find()


def log() -> ResponseLog:
    return open_log(workspace())


def live_results(study: Study, simulated: bool, organiser: bool = True) -> LiveResults:
    # A draft's texts and questions can change while it keeps its key.
    return _live(
        study, (study.key, study.name, repr(study.manifest)), simulated, organiser or simulated
    )


@st.cache_resource(max_entries=8, show_spinner=False)
def _live(_study: Study, identity: tuple[str, ...], simulated: bool, whole: bool) -> LiveResults:
    return (LiveResults if whole else StakeholdersResults)(_study, log(), simulated)


def address() -> str:
    return base_url(st.get_option("server.address"), st.get_option("server.port"))


def is_private() -> bool:
    """Whether only this machine is meant to reach the server."""
    return is_loopback(st.get_option("server.address")) and not public_url()
