"""The first step: photos, with questions and their true answers."""

import streamlit as st

from cfvqa_core.web.organiser.data_sets import data_sets
from cfvqa_core.web.organiser.job_list import job_list
from cfvqa_core.web.server.access import require_organiser

require_organiser()
st.title("Data", anchor=False)
st.write("Start with a folder of photos, with or without questions about them. Or try the sample.")
job_list(kinds=("add", "get", "pairs"))
data_sets()
