"""What several pages use: styles and components, plain text, errors, progress and choices."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.progress import Progress, TimeLeft
from cfvqa_core.datasets.dataset import Dataset, dataset_names, open_dataset
from cfvqa_core.participation.log.identity import open_study
from cfvqa_core.study.frozen import Study, study_names
from cfvqa_core.views.document import Figure
from cfvqa_core.web.server import site

WEB = Path(__file__).parent
CHART_WIDTH = 900


@cache
def source(path: str) -> str:
    """A file's text, by its path below web/."""
    return (WEB / path).read_text(encoding="utf-8")


@cache
def component(name: str, folder: str, scripts: tuple[str, ...], style: str) -> Any:
    """The shared DOM helpers and a folder's scripts as one module: a component cannot import."""
    paths = ["browser/dom.js", *(f"{folder}/browser/{script}" for script in scripts)]
    return st.components.v2.component(
        name, js="\n".join(map(source, paths)), css=source(f"{folder}/browser/{style}")
    )


def page_style() -> None:
    sheets = [*sorted(WEB.parent.glob("views/templates/*.css")), *sorted(WEB.glob("styles/*.css"))]
    st.html(f"<style>{''.join(sheet.read_text(encoding='utf-8') for sheet in sheets)}</style>")
    with st.container(key="scripts"):
        st.html(f"<script>{source('browser/once.js')}</script>", unsafe_allow_javascript=True)


def plain(text: str) -> str:
    """Text that Markdown shows as it is, with no link, emoji or markup made of it."""
    escaped = re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", text)
    # Streamlit finds addresses and :codes: after unescaping, so a word joiner breaks those up.
    return re.sub(r"(\\[:@]|www)(?=\S)", "\\1\u2060", escaped).replace("\n", "  \n")


def draw_figure(figure: Figure, key: str) -> None:
    """`key` names it on the page, so that a refresh updates its chart where it stands."""
    chart = figure.chart
    if not (chart and chart.rows):
        st.html(figure.above_chart + figure.below_chart)
        return
    st.html(figure.above_chart)
    spec = chart.spec | {"description": chart.description}
    with st.container(width=CHART_WIDTH):
        st.vega_lite_chart(chart.table, spec, width="stretch", key=f"chart-{key}")
    if below := figure.below_chart.strip():
        st.html(below)


class Unavailable(UserError):
    """What was chosen is not there. Only the viewer's own press puts something in its place."""

    def __init__(self, message: str, way_out: str, take_it: Callable[[], None]) -> None:
        super().__init__(message)
        self.way_out, self.take_it = way_out, take_it


@contextmanager
def explained() -> Iterator[None]:
    """Show a UserError in place of whatever the block had left to draw."""
    try:
        yield
    except UserError as error:
        st.error(plain(str(error)), icon=":material/error:")
        if isinstance(error, Unavailable):
            st.button(plain(error.way_out), on_click=error.take_it)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    place, time_left = st.empty(), TimeLeft()

    def update(doing: str, done: int, total: int) -> None:
        place.progress(done / total if total else 0, f"{doing} {time_left(doing, done, total)}")

    try:
        yield update
    finally:
        place.empty()


def in_address(name: str, shown: str | None, clears: Sequence[str] = ()) -> dict[str, Any]:
    """Arguments for a widget that shows `shown`, and puts the viewer's choice in the address.

    Streamlit's own binding would put the choice's label there, with any backslashes.
    """
    key = f"_{name}"
    st.session_state[key] = shown

    def keep() -> None:
        if chosen := st.session_state[key]:
            st.query_params[name] = chosen
        for other in clears:
            st.query_params.pop(other, None)

    return {"key": key, "on_change": keep}


def remembered(label: str, options: list[str], key: str) -> str:
    """A choice that holds from page to page, and stands in the address as `key`.

    Set `st.session_state[key]` to choose for the user. One that is not there is a UserError.
    """
    state, linked = st.session_state, st.query_params.get(key)
    if linked and linked != state.get(f"_{key}-in-address"):
        state[key] = linked  # a link was followed
    # Stored even if never touched, or a new first option would take the place of the one on show.
    chosen: str = state.get(key) or options[0]
    state[key] = state[f"_{key}-in-address"] = chosen
    state[f"_{key}"] = chosen if chosen in options else None
    if linked != chosen:
        st.query_params[key] = chosen

    def keep() -> None:
        state[key] = state[f"_{key}"] or chosen

    st.selectbox(label, options, key=f"_{key}", on_change=keep)
    if chosen not in options:
        raise UserError(f"There is no {label.lower()} called {chosen!r:.70} here. Choose another.")
    return chosen


def forget(key: str) -> None:
    """Undo a `remembered` choice, once the viewer has removed what it named."""
    st.session_state.pop(key, None)
    st.query_params.pop(key, None)


def pick_dataset() -> Dataset:
    return open_dataset(
        site.workspace(), remembered("Data set", dataset_names(site.workspace()), "dataset")
    )


def pick_study() -> Study | None:
    names = study_names(site.workspace())
    return open_study(site.workspace(), remembered("Study", names, "study")) if names else None
