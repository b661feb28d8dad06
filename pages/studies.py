"""From a folder of images to a shared link."""

import streamlit as st

from cfvqa_core.web.organiser import review, sharing
from cfvqa_core.web.organiser.data_sets import data_sets
from cfvqa_core.web.organiser.form import keep_form, study_form
from cfvqa_core.web.organiser.job_list import DATA_SETS, NEW_STUDY, TABS, go_to, job_list
from cfvqa_core.web.server.access import require_organiser
from cfvqa_core.web.widgets import explained, pick_study

require_organiser()
st.title("Studies", anchor=False)
job_list()
if "next_tab" in st.session_state:
    st.session_state.studies_tab = st.session_state.pop("next_tab")
yours, new, data = st.tabs(TABS, key="studies_tab", on_change="rerun")
if not new.open:
    keep_form()

if yours.open:
    with yours, explained():
        with st.container(width=320):
            study = pick_study()
        if study:
            sharing.controls(study)
            sharing.links(study)
            st.subheader("Review", anchor=False)
            review.show_audit(study)
            review.browse(study)
        else:
            st.info(
                "A study appears here once it is built. Start from the sample, or add your own images first."
            )
            buttons = st.container(horizontal=True)
            if buttons.button("Make a study", type="primary"):
                go_to(NEW_STUDY)
            if buttons.button("Add your images"):
                go_to(DATA_SETS)
if new.open:
    with new, explained():
        study_form()
if data.open:
    with data:
        data_sets()
