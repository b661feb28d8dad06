"""The browser component that shows a visit, and the words that it starts with."""

import re
from collections.abc import Mapping
from contextlib import suppress

import streamlit as st

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.participation.catalogue import LOCALES, Words, choose_language, words_in
from cfvqa_core.participation.log.identity import find_study
from cfvqa_core.web.server import site
from cfvqa_core.web.widgets import component, source

_SCRIPTS = (
    "calls.js",
    "elements.js",
    "steps/forms.js",
    "steps/readings.js",
    "steps/prediction.js",
    "participant.js",
)
_WISH = re.compile(r"([A-Za-z][\w-]*)\s*(?:;\s*q=([01](?:\.\d*)?))?")


def participant() -> None:
    """The whole visit. It talks to the routes, so Streamlit's connection may come and go."""
    st.html(f"<style>{source('participant/browser/bare_page.css')}</style>")
    mount = component("participant", "participant", _SCRIPTS, "participant.css")
    words = page_words(site.workspace(), st.query_params.get("study", ""), st.context.headers)
    mount(key="participant", data=words)


def preferred_languages(headers: Mapping[str, str]) -> list[str]:
    """Those in the Accept-Language header, the most wanted first."""
    wishes = _WISH.findall(headers.get("accept-language", ""))
    weights = {language: float(weight or 1) for language, weight in wishes}
    return sorted(filter(weights.get, weights), key=lambda language: -weights[language])


def words_without_study(headers: Mapping[str, str]) -> Words:
    """For a link that names no study: whichever of our own languages the browser prefers."""
    ours = ["en", *(path.stem for path in LOCALES.glob("*.toml"))]
    return words_in(choose_language(preferred_languages(headers), ours), LOCALES)


def page_words(workspace: Workspace, name: str, headers: Mapping[str, str]) -> dict[str, object]:
    """The page's strings in each of a study's languages, and the one to use until it has arrived."""
    offered = [words_without_study(headers)]
    with suppress(UserError):  # the routes meet the same trouble, and log it
        if study := find_study(workspace, name):
            offered = [words_in(each, workspace.locales) for each in study.settings.languages]
    strings = {words.language: words.for_page for words in offered}
    language = choose_language(preferred_languages(headers), list(strings))
    return {"language": language, "strings": strings}
