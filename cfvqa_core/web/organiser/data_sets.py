"""Data sets, side by side with the way to add one."""

import streamlit as st

from cfvqa_core.web.organiser.data_adding import add_buttons, check_reading, fetch_form, own_files
from cfvqa_core.web.organiser.data_contents import contents
from cfvqa_core.web.widgets import explained


def data_sets() -> None:
    """While files wait to be added, how they are read takes the place of the stored data sets."""
    adding, showing = st.columns([2, 3], gap="large")
    with adding:
        given, key = own_files()
    with showing, explained():
        if given.is_empty:
            contents()
        else:
            given = check_reading(given, key)
    with adding:
        add_buttons(given)
        fetch_form()
