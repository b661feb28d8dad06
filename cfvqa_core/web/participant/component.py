"""The browser component that shows a visit."""

import streamlit as st

from cfvqa_core.participation.catalogue import words_in
from cfvqa_core.web.components import WEB, component, source

_RENDERERS = sorted(path.name for path in (WEB / "participant/browser/steps").glob("*.js"))
_SCRIPTS = (
    "words.js",
    "connection.js",
    "elements.js",
    "panels.js",
    *(f"steps/{name}" for name in _RENDERERS),
    "participant.js",
)


def participant() -> None:
    """The whole visit. It talks to the routes, so Streamlit's connection may come and go."""
    st.html(f"<style>{source('participant/browser/bare_page.css')}</style>")
    mount = component("participant", "participant", _SCRIPTS, "participant.css")
    mount(key="participant", data={"language": "en", "strings": words_in("en").for_page})
