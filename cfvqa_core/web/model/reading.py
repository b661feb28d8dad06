"""Lay out a report: the short answers first, and then a tab for each."""

import math
from dataclasses import replace
from functools import partial
from urllib.parse import urlencode

import streamlit as st
import tomlkit

from cfvqa_core.api.models import name_for_a_link
from cfvqa_core.evaluation.records import Question, Report
from cfvqa_core.evaluation.scores import answered
from cfvqa_core.models.vqa.spec import NamedModel, names_code
from cfvqa_core.views.document import Figure, Section
from cfvqa_core.views.model_report.figures import reply_card
from cfvqa_core.views.model_report.files import with_pictures
from cfvqa_core.views.model_report.performance import to_check
from cfvqa_core.views.model_report.sections import chapters, method
from cfvqa_core.web.organiser.form import start_study
from cfvqa_core.web.server import site
from cfvqa_core.web.widgets import Unavailable, draw_figure, in_address, plain

PAGE = 8  # cards


def show_contents(report: Report) -> None:
    found = chapters(report)
    labels = [each.label for each in found]
    chapter = found[labels.index(_pick_chapter(labels))]
    model = chapter.model or 0
    st.html(chapter.overview.html)
    if reasons := to_check(report):
        st.page_link(
            "pages/checking.py",
            label=f"Check {reasons}",
            icon=":material/rule:",
            query_params={"dataset": report.request.dataset, "report": report.name},
        )
    detailed = [section for section in chapter.sections if section.figures]
    if len(detailed) > 1:
        names = [section.tab for section in detailed]
        first = next((section.tab for section in detailed if section.opens_first), None)
        tabs = st.tabs(names, default=first, key="section", on_change="rerun", bind="query-params")
        for tab, section in zip(tabs, detailed, strict=True):
            if tab.open:
                with tab:
                    _show_section(report, model, section)
    elif detailed:
        _show_section(report, model, detailed[0])
    st.divider()
    st.caption(plain(method(report)))


def _pick_chapter(labels: list[str]) -> str:
    label = st.query_params.get("show", labels[0])
    if label not in labels:
        raise Unavailable(
            f"This report has no model called {label!r:.70}.",
            f"Show {labels[0]}",
            partial(st.query_params.__delitem__, "show"),
        )
    if len(labels) > 1:
        st.segmented_control(
            "Show",
            labels,
            required=True,
            format_func=plain,
            label_visibility="collapsed",
            **in_address("show", label),
        )
    return label


def _show_section(report: Report, model: int, section: Section) -> None:
    for number, figure in enumerate(section.figures):
        _show_figure(report, model, figure, f"{section.tab}-{number}")


def _show_figure(report: Report, place: int, figure: Figure, key: str) -> None:
    """`place` is that of the figure's model in the report."""
    model = report.request.models[place]
    name = name_for_a_link(site.workspace(), model)
    link = partial(_generator_link, report.request.dataset, name)
    drawn = st.container()
    if figure.study_items:
        with st.container(horizontal=True, vertical_alignment="center"):
            _offer_study(report, model, name, figure, key)
            figure = _browsed(report, place, figure, key)
    with drawn:
        draw_figure(with_pictures(figure, site.workspace(), report, link), key)


def _browsed(report: Report, place: int, figure: Figure, key: str) -> Figure:
    """With a page of all its questions as its cards, if the viewer asks. Mistakes come first."""
    wanted, key = set(figure.study_items), key.lower()
    if not st.toggle(f"Browse all {len(wanted):,}", key=f"all-{key}", bind="query-params"):
        return figure
    pairs = answered(report.questions, report.results[place].replies)
    cases = sorted(
        (pair for pair in pairs if pair[0].id in wanted), key=lambda pair: bool(pair[1].correct)
    )
    page = st.pagination(math.ceil(len(cases) / PAGE), key=f"page-{key}", bind="query-params")
    shown = cases[(page - 1) * PAGE : page * PAGE]
    return replace(figure, cards=[reply_card(asked, {"Model": reply}) for asked, reply in shown])


def _offer_study(report: Report, model: NamedModel, name: str, figure: Figure, key: str) -> None:
    """With the report's own weights and judge."""
    asked = report.request
    judge = name_for_a_link(site.workspace(), asked.judge)
    stated = {
        "model": name,
        "revision": asked.revision,
        "precision": asked.precision,
        "judge": judge,
    }
    settings = {each: value for each, value in stated.items() if value} | {
        "tests_from": list(figure.study_items)
    }
    if names_code(model) or names_code(asked.judge):
        st.download_button(
            "Study these questions",
            tomlkit.dumps({"name": "pilot", "dataset": asked.dataset} | settings),
            "study.toml",
            key=key,
            icon=":material/download:",
            help="This model or its judge is Python code, so build the study with `cfvqa build study.toml`.",
        )
    elif st.button("Study these questions", key=key, icon=":material/science:"):
        start_study(asked.dataset, **settings)


def _generator_link(dataset: str, model: str, question: Question) -> str:
    """It names even a model that is Python code, so that the page asks which to use in its place."""
    return f"generator?{urlencode({'dataset': dataset, 'item': question.id, 'model': model})}"
