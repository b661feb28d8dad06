"""The controls at the top of the results page."""

import streamlit as st

from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.base.markup import render
from cfvqa_core.study.frozen import Study
from cfvqa_core.web.results.downloads import download_links
from cfvqa_core.web.results.watching import live_results
from cfvqa_core.web.server import site

_RESPONSES = {"real": "Real", "simulated": "Simulated"}


def pick_responses(study: Study) -> LiveResults:
    """Real responses, unless the viewer chooses simulated ones, or there are no others yet."""
    if not site.log().people(study, "simulated")[0]:
        return live_results(study, simulated=False)
    key, first = f"responses-{study.key}", "real" if site.log().people(study)[0] else "simulated"
    in_address = st.query_params.get("responses")
    default = in_address if in_address in _RESPONSES else first

    def keep() -> None:
        st.query_params["responses"] = st.session_state[key]

    choice = st.segmented_control(
        "Responses",
        _RESPONSES,
        format_func=_RESPONSES.__getitem__,
        default=default,
        key=key,
        required=True,
        on_change=keep,
    )
    return live_results(study, simulated=choice == "simulated")


def offer_downloads(live: LiveResults, token: str | None) -> None:
    with st.popover("Download", icon=":material/download:"):
        st.html(render("web/results/downloads.html", links=download_links(live, token)))
