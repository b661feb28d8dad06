"""Live results, for the organiser or for a stakeholder with a link."""

from functools import partial

import streamlit as st

from cfvqa_core.web.results.page import offer_downloads, pick_responses, pick_view, show_view
from cfvqa_core.web.server.access import require_organiser, shared_study
from cfvqa_core.web.widgets import explained, pick_study, plain

token = st.query_params.get("view")
check_access = require_organiser if token is None else partial(shared_study, token)
study = check_access()

with explained():
    with st.container(horizontal=True, vertical_alignment="bottom", key="results-heading"):
        st.title(f"Results: {plain(study.name)}" if study else "Results", anchor=False)
        if not study:
            with st.container(width=220):
                study = pick_study()
        if study:
            view = pick_view(organiser=token is None)
            live = pick_responses(study)
            offer_downloads(live, token)
    if study:
        show_view(view, live, token, check_access)
    else:
        st.info("There is no study yet.")
        st.page_link("pages/studies.py", label="Make one", icon=":material/arrow_forward:")
