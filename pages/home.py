"""The three steps with the workspace's place on them, and the idea in one picture."""

import streamlit as st

from cfvqa_core.api.demo import example_study
from cfvqa_core.api.links import participant_path
from cfvqa_core.api.overview import overview
from cfvqa_core.participation.log.identity import find_study
from cfvqa_core.views.cards import episode_html
from cfvqa_core.web.path import show_path
from cfvqa_core.web.server import site
from cfvqa_core.web.server.access import require_organiser
from cfvqa_core.web.widgets import explained

require_organiser()
st.title("Do people understand your model?", anchor=False)
st.write(
    "Find where a model that answers questions about pictures fails, and teach your team to predict it."
)
with explained():
    show_path(overview(site.workspace()))
sample = example_study()
with st.container(border=True):
    st.html(episode_html(sample.image, sample.episodes.pool[0], sample.settings.groups[0]))
    with st.container(horizontal=True, vertical_alignment="center"), explained():
        st.caption(
            "Under each picture is the model's answer and how sure it is. The examples remove what it "
            "ignores, then what it needs. A participant sees those, and predicts whether it gets the "
            f"test right. {sample.made_with}."
        )
        if demo := find_study(site.workspace(), "demo-teaching"):
            st.link_button("Take the demo training", participant_path(demo))
        if demo := find_study(site.workspace(), "demo-correctness"):
            st.link_button("Take the demo study", participant_path(demo))
