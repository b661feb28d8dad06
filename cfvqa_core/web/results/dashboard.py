"""Draw a study's results. Viewers share the queries and the charts, so ten cost little more than one."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from cfvqa_core.analysis.attendance import comments
from cfvqa_core.analysis.exclusions import Rules, declared_rules
from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.base.markup import render
from cfvqa_core.reporting import wording
from cfvqa_core.reporting.export import export_zip
from cfvqa_core.reporting.figures.figure import Figure
from cfvqa_core.reporting.figures.headline import groups_figure
from cfvqa_core.reporting.figures.sections import SECTIONS
from cfvqa_core.reporting.report import report_html
from cfvqa_core.reporting.summary import summarise
from cfvqa_core.study.frozen import Study
from cfvqa_core.study.settings import EXCLUSIONS
from cfvqa_core.web.cards import card, grid, table
from cfvqa_core.web.server import site
from cfvqa_core.web.widgets import explained

REFRESH_SECONDS = 3
DATA_FORMATS = {"CSV": "csv", "Parquet": "parquet", "DuckDB": "duckdb"}


@st.cache_resource(max_entries=8, show_spinner=False)
def _live(_study: Study, key: str, simulated: bool) -> LiveResults:
    return LiveResults(_study, site.log(), simulated)


def pick_responses(study: Study) -> LiveResults:
    """Real responses, unless the viewer chooses simulated ones, or there are no others yet."""
    real, simulated = (site.log().people(study, mode)[0] for mode in ("real", "simulated"))
    choice = "Real"
    if simulated:
        key = f"responses-{study.key}"
        st.session_state.setdefault(key, "Real" if real else "Simulated")
        choice = str(
            st.segmented_control("Responses", ["Real", "Simulated"], key=key, required=True)
        )
    return _live(study, study.key, choice == "Simulated")


def downloads(live: LiveResults, token: str | None) -> None:
    """With a stakeholder's token, only the report, and only while the token holds."""

    def report() -> str:
        if token is not None and site.log().shared_key(token) != live.study.key:
            return "This link no longer works."
        return report_html(live)

    name = live.study.name + "-simulated" * live.simulated
    files: dict[str, tuple[str, Callable[[], str | bytes]]] = {
        "Report (HTML)": (f"{name}.html", report)
    }
    for label, ending in DATA_FORMATS.items() if token is None else ():
        files[f"Data ({label})"] = (
            f"{name}-{ending}.zip",
            partial(export_zip, live, f"{name}.{ending}"),
        )
    with st.popover("Download", icon=":material/download:"):
        for label, (file, data) in files.items():
            st.download_button(label, data, file, on_click="ignore", width="stretch")


@st.fragment(run_every=REFRESH_SECONDS)
def dashboard(live: LiveResults, check_access: Callable[[], object], organiser: bool) -> None:
    check_access()  # on every refresh, so that revoking a link also stops the pages that are open
    with explained():
        st.html(_first_screen(live))
        headline = st.container()
        key = f"rules-{live.study.key}"
        chosen = st.pills(
            "Leave people out for",
            EXCLUSIONS,
            selection_mode="multi",
            default=live.study.settings.exclude,
            format_func=wording.RULES.__getitem__,
            key=key,
            help="This changes your charts only. The verdict keeps the rules declared before launch.",
        )
        rules: Rules = frozenset(chosen)
        with headline:
            _draw(live, live.shared(groups_figure, rules), filtered=rules != declared_rules(live))
        for (name, section), tab in zip(
            SECTIONS.items(), st.tabs(list(SECTIONS), key="section", on_change="rerun"), strict=True
        ):
            if tab.open:
                with tab:
                    for figure in live.shared(section, rules):
                        _draw(live, figure)
                    if organiser and name == "People" and (said := live.shared(comments)):
                        st.html(render("web/results/comments.html", comments=said))


def _first_screen(live: LiveResults) -> str:
    return render(
        "web/results/verdict.html",
        verdict=live.shared(summarise).verdict,
        simulated=wording.SIMULATED if live.simulated else "",
        state=live.status.state,
        made_with=live.study.made_with,
    )


def _draw(live: LiveResults, figure: Figure, filtered: bool = False) -> None:
    marks = ["simulated"] * live.simulated + ["with your filters"] * filtered
    st.html(render("web/results/heading.html", figure=figure, marks=marks))
    if figure.pictures:
        cards = [
            card(
                picture.path.read_bytes(),
                picture.title,
                boxes={"": picture.box} if picture.box else None,
                notes=picture.notes,
            )
            for picture in figure.pictures
        ]
        st.html(grid(cards))
    elif figure.rows and figure.chart:
        st.vega_lite_chart(figure.table, figure.chart, width="stretch", key=figure.title)
    elif figure.rows:
        st.html(table(figure.rows))
