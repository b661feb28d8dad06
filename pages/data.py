"""The first step: images, with questions and their true answers."""

import streamlit as st

from cfvqa_core.web.organiser.data_sets import data_sets
from cfvqa_core.web.organiser.job_list import job_list
from cfvqa_core.web.server.access import require_organiser

require_organiser()
st.title("Data", anchor=False)
st.write(
    "Start with images, questions about them, and the true answers. Bring yours, or try the sample."
)
job_list(kinds=("add", "get"))
data_sets()
