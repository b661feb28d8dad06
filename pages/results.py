"""Live results, for the organiser or for a stakeholder with a link."""

from functools import partial

import streamlit as st

from cfvqa_core.web.results.dashboard import dashboard, downloads, pick_responses
from cfvqa_core.web.server.access import require_organiser, shared_study
from cfvqa_core.web.widgets import explained, pick_study, plain

token = st.query_params.get("view")
check_access = require_organiser if token is None else partial(shared_study, token)
study = check_access()

with explained():
    with st.container(horizontal=True, vertical_alignment="bottom", key="results-heading"):
        st.title(f"Results: {plain(study.name)}" if study else "Results", anchor=False)
        if not study:
            with st.container(width=260):
                study = pick_study()
        if study:
            live = pick_responses(study)
            downloads(live, token)
    if study:
        dashboard(live, check_access, organiser=token is None)
    else:
        st.info("There is no study yet.")
        st.page_link("pages/studies.py", label="Make one", icon=":material/arrow_forward:")
