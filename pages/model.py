"""Where a model fails, before anyone is asked."""

import streamlit as st

from cfvqa_core.web.model.form import report_form
from cfvqa_core.web.model.reports import pick_report, show_report
from cfvqa_core.web.server.access import require_organiser
from cfvqa_core.web.widgets import explained

require_organiser()
st.title("Model", anchor=False)
st.write("Find out how good a model is, where it fails, and whether it looks at the image.")

with st.container(border=True), explained():
    report_form()
with explained():
    heading = st.container(horizontal=True, vertical_alignment="bottom")
    with heading:
        name = pick_report()
    if name:
        show_report(name, heading)
    else:
        st.info("There is no report yet. Choose a data set and a model above, and test it.")
