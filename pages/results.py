"""Live results, for the organiser or for a stakeholder with a link."""

import streamlit as st

from cfvqa_core.web.results import page
from cfvqa_core.web.server.access import require_organiser, shared_study
from cfvqa_core.web.widgets import explained, pick_study, plain

token = st.query_params.get("view")
organiser = token is None
if organiser:
    require_organiser()
study = None if token is None else shared_study(token)

with explained():
    heading = st.container(horizontal=True, vertical_alignment="bottom", key="results-heading")
    heading.title(f"Results: {plain(study.name)}" if study else "Results", anchor=False)
    if organiser:
        with heading.container(width=220):
            study = pick_study()
    if not study:
        st.info("There is no study yet.")
        st.page_link("pages/studies.py", label="Make one", icon=":material/arrow_forward:")
    else:
        page.check_address(study, organiser)
        with heading:
            view = page.pick_view(page.views_for(organiser))
            live = page.pick_responses(study, organiser)
            page.offer_downloads(live, token)
        page.show_view(view, live, token)
