"""The idea in one picture, and the next step."""

import streamlit as st

from cfvqa_core.lifecycle.demo import shipped_study, telling_episode
from cfvqa_core.participation.log.identity import find_study
from cfvqa_core.web.cards import show_episode
from cfvqa_core.web.server import site
from cfvqa_core.web.server.access import require_organiser
from cfvqa_core.web.server.links import participant_path
from cfvqa_core.web.widgets import explained

require_organiser()
st.title("Do people understand your model?", anchor=False)
st.write(
    "A model answers questions about pictures. If people understand it, they can predict when it will "
    "be wrong. cfvqa shows them **counterfactuals**, the same picture with a part removed, and measures "
    "whether they predict better for it."
)

sample = shipped_study("correctness")
with st.container(border=True):
    show_episode(sample, telling_episode(sample, "CF-Grad"), "CF-Grad")
    st.caption(
        "Under each picture is the model's answer and how sure it is. The examples remove what it ignores, "
        "then what it looks at. A participant sees those, and predicts whether it gets the test right. "
        f"{sample.made_with}."
    )

first, second, third = st.columns(3, border=True)
with first, explained():
    if demo := find_study(site.workspace(), sample.name):
        st.markdown("**1. Take a study**  \nFive minutes, as a participant sees it.")
        st.link_button("Take the demo study", participant_path(demo), type="primary")
    else:
        st.markdown("**1. Probe the model**  \nRemove a part, and see if the answer holds.")
        st.page_link(
            "pages/generator.py", label="Open the generator", icon=":material/arrow_forward:"
        )
with second:
    st.markdown("**2. Read the results**  \nA live answer, and how sure it is.")
    st.page_link("pages/results.py", label="See the results", icon=":material/arrow_forward:")
with third:
    st.markdown("**3. Run your own**  \nYour images and your model, shared by link.")
    st.page_link("pages/studies.py", label="Make a study", icon=":material/arrow_forward:")
