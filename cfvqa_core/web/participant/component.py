"""The browser component that shows a visit."""

import streamlit as st

from cfvqa_core.web.components import component, source


def participant() -> None:
    """The whole visit. It talks to the routes, so Streamlit's connection may come and go."""
    st.html(f"<style>{source('participant/browser/bare_page.css')}</style>")
    scripts = ("connection.js", "screens.js", "participant.js")
    component("participant", "participant", scripts, "participant.css")(key="participant")
