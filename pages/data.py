"""The first step: photos, with questions and their true answers."""

import streamlit as st

from cfvqa_core.web.organiser.data_adding import add_buttons, check_reading, fetch_form, own_files
from cfvqa_core.web.organiser.data_contents import contents
from cfvqa_core.web.organiser.job_list import job_list
from cfvqa_core.web.server.access import require_organiser
from cfvqa_core.web.widgets import explained

require_organiser()
st.title("Data", anchor=False)
st.write("Start with a folder of photos, with or without questions about them. Or try the sample.")
job_list(kinds=("add", "get", "pairs"))
adding, showing = st.columns([2, 3], gap="large")
with adding:
    given, key = own_files()
# While files wait to be added, how they are read takes the place of the stored data sets.
with showing, explained():
    if given.is_empty:
        contents()
    else:
        given = check_reading(given, key)
with adding:
    add_buttons(given)
    fetch_form()
