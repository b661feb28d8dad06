"""The third step: build a study, review it, and send its link."""

import streamlit as st

from cfvqa_core.web.organiser.form import study_form
from cfvqa_core.web.organiser.job_list import TABS, job_list
from cfvqa_core.web.organiser.managing import workspace_tools
from cfvqa_core.web.organiser.your_studies import your_studies
from cfvqa_core.web.server.access import require_organiser
from cfvqa_core.web.widgets import explained

require_organiser()
st.title("Studies", anchor=False)
job_list()
if "next_tab" in st.session_state:
    st.session_state.studies_tab = st.session_state.pop("next_tab")
tabs = st.tabs(TABS, key="studies_tab", on_change="rerun")
for tab, show in zip(tabs, (your_studies, study_form, workspace_tools), strict=True):
    if tab.open:
        with tab, explained():
            show()
