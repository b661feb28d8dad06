"""The chosen study: its state, its links and its review."""

import streamlit as st

from cfvqa_core.base.errors import UserError
from cfvqa_core.web.organiser import managing, sharing
from cfvqa_core.web.organiser.building_now import building_now, running_builds
from cfvqa_core.web.organiser.job_list import DATA_SETS, NEW_STUDY, go_to
from cfvqa_core.web.organiser.review import review
from cfvqa_core.web.widgets import pick_study, plain


def your_studies() -> None:
    building_now()
    try:
        with st.container(width=320):
            study = pick_study()
    except UserError as error:
        st.error(plain(str(error)), icon=":material/error:")
        managing.remove_button(st.session_state.study)
        return
    if study:
        sharing.controls(study)
        sharing.links(study)
        review(study)
    elif not running_builds():
        _invite()


def _invite() -> None:
    st.info(
        "A study appears here once it is built. Start from the sample, or add your own images first."
    )
    buttons = st.container(horizontal=True)
    if buttons.button("Make a study", type="primary"):
        go_to(NEW_STUDY)
    if buttons.button("Add your images"):
        go_to(DATA_SETS)
