"""The live results that a server's pages and downloads share."""

import streamlit as st

from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.study.frozen import Study
from cfvqa_core.web.server import site


def live_results(study: Study, simulated: bool) -> LiveResults:
    # A draft's texts and questions can change while it keeps its key.
    return _live(study, (study.key, study.name, repr(study.manifest)), simulated)


@st.cache_resource(max_entries=8, show_spinner=False)
def _live(_study: Study, identity: tuple[str, ...], simulated: bool) -> LiveResults:
    return LiveResults(_study, site.log(), simulated)
