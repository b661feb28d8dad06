"""The results page: its controls, and its three views, each kept up to date."""

from collections.abc import Callable

import streamlit as st

from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.base.markup import render
from cfvqa_core.participation.log.identity import open_study
from cfvqa_core.study.frozen import Study, study_names
from cfvqa_core.views import side_by_side
from cfvqa_core.views.brief import brief_body
from cfvqa_core.web.results.dashboard import dashboard, draw_figures
from cfvqa_core.web.results.downloads import download_links, live_results
from cfvqa_core.web.server import site
from cfvqa_core.web.widgets import explained

REFRESH_SECONDS = 3
MOST_BESIDE = 3
View = Callable[[LiveResults, str | None], None]
"""Takes the stakeholder's token, or None for the organiser."""
_RESPONSES = {"real": "Real", "simulated": "Simulated"}


def pick_view(organiser: bool) -> View:
    views: dict[str, View] = {"Dashboard": dashboard, "Brief": _brief}
    if organiser:
        views["Side by side"] = _side_by_side
    name = st.segmented_control(
        "View", views, default="Dashboard", key="show", required=True, bind="query-params"
    )
    return views[name or "Dashboard"]


@st.fragment(run_every=REFRESH_SECONDS)
def show_view(
    view: View, live: LiveResults, token: str | None, check_access: Callable[[], object]
) -> None:
    check_access()  # on every refresh, so that revoking a link also stops the pages that are open
    with explained():
        view(live, token)


def _brief(live: LiveResults, token: str | None) -> None:
    st.html(live.shared(brief_body))
    links = {address: each for address, each in download_links(live, token).items() if each.opens}
    st.html(render("web/results/downloads.html", links=links))


def _side_by_side(live: LiveResults, _: str | None) -> None:
    workspace, name = site.workspace(), live.study.name
    others = [each for each in study_names(workspace) if each != name]
    chosen = st.multiselect(
        "Compare with", others, key="beside", max_selections=MOST_BESIDE, bind="query-params"
    )
    if not chosen:
        st.info(
            "Choose another study, to see the two side by side with what differs between them."
            if others
            else "There is no other study yet. Copy this one on the Studies page to run it again."
        )
        return
    beside = {each: live_results(open_study(workspace, each), live.simulated) for each in chosen}
    found = side_by_side.side_by_side({name: live} | beside)
    draw_figures(side_by_side.figures(found), "beside", live.simulated)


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
