"""The browser component that shows a visit."""

import streamlit as st

from cfvqa_core.web.components import WEB, component, source
from cfvqa_core.web.participant.languages import page_words
from cfvqa_core.web.server import site

_RENDERERS = sorted(path.name for path in (WEB / "participant/browser/steps").glob("*.js"))
_SCRIPTS = (
    "words.js",
    "connection.js",
    "memory.js",
    "caller.js",
    "elements.js",
    "panels.js",
    "fields.js",
    *(f"steps/{name}" for name in _RENDERERS),
    "participant.js",
)


def participant() -> None:
    """The whole visit. It talks to the routes, so Streamlit's connection may come and go."""
    st.html(f"<style>{source('participant/browser/bare_page.css')}</style>")
    mount = component("participant", "participant", _SCRIPTS, "participant.css")
    words = page_words(site.workspace(), st.query_params.get("study", ""), st.context.headers)
    mount(key="participant", data=words)
