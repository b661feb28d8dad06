"""Small pieces that several pages use."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import streamlit as st

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.progress import Progress, TimeLeft
from cfvqa_core.datasets.dataset import Dataset, dataset_names, open_dataset
from cfvqa_core.participation.log.identity import open_study
from cfvqa_core.study.frozen import Study, study_names
from cfvqa_core.web.components import WEB, source
from cfvqa_core.web.server import site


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


def remembered(label: str, options: list[str], key: str) -> str:
    """A choice that holds from page to page, and stands in the address as `key`.

    Set `st.session_state[key]` to choose for the user. One that is not there is a UserError.
    """
    state, in_address = st.session_state, st.query_params.get(key)
    if in_address and in_address != state.get(f"_{key}-in-address"):
        state[key] = in_address  # a link was followed
    # Stored even if never touched, or a new first option would take the place of the one on show.
    chosen: str = state.get(key) or options[0]
    state[key] = state[f"_{key}-in-address"] = chosen
    state[f"_{key}"] = chosen if chosen in options else None
    if in_address != chosen:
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
