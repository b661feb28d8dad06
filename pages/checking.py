"""A person gives true answers and verdicts, which outrank the detector and any judge."""

import streamlit as st

from cfvqa_core.web.organiser.checking import show_checking
from cfvqa_core.web.server.access import require_organiser
from cfvqa_core.web.widgets import explained

require_organiser()
st.title("Checking", anchor=False)
with explained():
    show_checking()
