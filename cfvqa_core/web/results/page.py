"""The results page: its controls, and its three views, each kept up to date."""

from collections.abc import Callable, Collection

import streamlit as st

from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.base.errors import UserError
from cfvqa_core.participation.log.identity import find_study, open_study
from cfvqa_core.study.frozen import Study, study_names
from cfvqa_core.views import side_by_side
from cfvqa_core.views.brief import brief
from cfvqa_core.views.study_report.sections import sections
from cfvqa_core.views.wording import quoted
from cfvqa_core.web.results.dashboard import dashboard, draw_figures
from cfvqa_core.web.server import site
from cfvqa_core.web.server.access import shared_study
from cfvqa_core.web.server.downloads import result_links, show_links
from cfvqa_core.web.widgets import Unavailable, explained, in_address

REFRESH_SECONDS = 3
MOST_BESIDE = 3
View = Callable[[LiveResults, str | None], None]
"""Takes the stakeholder's token, or None for the organiser."""
_RESPONSES = {"real": "Real", "simulated": "Simulated"}
_UNKNOWN = {
    "show": "There is no view called {} here.",
    "responses": "This study has no {} responses.",
    "section": "These results have no section called {}.",
    "beside": "There is no study called {} to compare with.",
}


def views_for(organiser: bool) -> dict[str, View]:
    views: dict[str, View] = {"Dashboard": dashboard, "Brief": _brief}
    return views | {"Side by side": _side_by_side} if organiser else views


def pick_view(views: dict[str, View]) -> View:
    name = st.segmented_control(
        "View", views, default="Dashboard", key="show", required=True, bind="query-params"
    )
    return views[name or "Dashboard"]


def _unknown_in_address(study: Study, organiser: bool) -> dict[str, str]:
    """What the address asks for in vain. A widget would show its default in its place."""
    has_simulated = site.log().people(study, "simulated")[0]
    offered: dict[str, Collection[str]] = {
        "show": views_for(organiser),
        "responses": _RESPONSES if has_simulated else ["real"],
        "section": sections(site.live_results(study, False, organiser), organiser),
        "beside": study_names(site.workspace()) if organiser else (),
    }
    return {
        name: value
        for name, values in offered.items()
        for value in st.query_params.get_all(name)
        if value and value not in values
    }


def check_address(study: Study, organiser: bool) -> None:
    def drop() -> None:
        for name in unknown:
            st.query_params.pop(name, None)

    if unknown := _unknown_in_address(study, organiser):
        said = [_UNKNOWN[name].format(quoted(value[:60])) for name, value in unknown.items()]
        raise Unavailable(" ".join(said), "Show the results without that", drop)


@st.fragment(run_every=REFRESH_SECONDS)
def show_view(view: View, live: LiveResults, token: str | None) -> None:
    """Each refresh checks again, so that revoking a link or removing a study stops open pages."""
    if token is not None:
        shared_study(token)
    with explained():
        found = find_study(site.workspace(), live.study.name)
        if not found or found.key != live.study.key:
            again = "Reload to see the study that now has its name." if found else "Choose another."
            raise UserError(f"The study {quoted(live.study.name)} has been removed. {again}")
        if _unknown_in_address(found, organiser=token is None):
            st.rerun()
        if live.simulated != (_responses_to_show(found) == "simulated"):
            st.rerun()  # the first real person has come, or a rehearsal has begun
        view(live, token)


def _brief(live: LiveResults, token: str | None) -> None:
    st.html(live.shared(_brief_html))
    show_links({address: each for address, each in result_links(live, token).items() if each.opens})


def _brief_html(live: LiveResults) -> str:
    return brief(live).html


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
    beside = {
        each: site.live_results(open_study(workspace, each), live.simulated) for each in chosen
    }
    found = side_by_side.side_by_side({name: live} | beside)
    draw_figures(side_by_side.figures(found), "beside", live.simulated)


def _responses_to_show(study: Study) -> str:
    """Real responses, unless the viewer chose simulated ones, or there are no others yet."""
    if not site.log().people(study, "simulated")[0]:
        return "real"
    return st.query_params.get("responses") or (
        "real" if site.log().people(study)[0] else "simulated"
    )


def pick_responses(study: Study, organiser: bool) -> LiveResults:
    shown = _responses_to_show(study)
    if site.log().people(study, "simulated")[0]:
        st.segmented_control(
            "Responses",
            _RESPONSES,
            format_func=_RESPONSES.__getitem__,
            required=True,
            **in_address("responses", shown),
        )
    return site.live_results(study, shown == "simulated", organiser)


def offer_downloads(live: LiveResults, token: str | None) -> None:
    with st.popover("Download", icon=":material/download:"):
        show_links(result_links(live, token))
