"""The product's one path, in three steps, with the workspace's place on it."""

from dataclasses import dataclass
from typing import Literal

import streamlit as st

from cfvqa_core.api.overview import Overview
from cfvqa_core.views.wording import count_of
from cfvqa_core.web.organiser.data_adding import drop_zone


@dataclass(frozen=True)
class Stage:
    title: str
    about: str
    page: str
    action: str


STAGES = (
    Stage(
        "Photos",
        "Drop them here. Questions are written for you.",
        "data",
        ":material/folder_open: Or name a folder",
    ),
    Stage(
        "Where the model fails",
        "Get a report of its weaknesses, with pictures.",
        "model",
        "Test a model",
    ),
    Stage(
        "Colleagues who can predict it",
        "Send a link that teaches them, and see what they learnt.",
        "studies",
        "Make a study",
    ),
)


def show_path(reached: Overview) -> None:
    done = (
        reached.datasets and count_of(reached.datasets, "data set"),
        reached.reports and count_of(reached.reports, "report"),
        reached.studies and count_of(reached.studies, "study", "studies"),
    )
    for place, (stage, column) in enumerate(zip(STAGES, st.columns(len(STAGES)), strict=True)):
        is_next = place == reached.next_step
        key = f"path-{'next' if is_next else stage.page}"
        with column.container(border=True, height="stretch", gap="xsmall", key=key):
            st.markdown(f"**{place + 1}. {stage.title}**  \n{stage.about}")
            kind: Literal["primary", "secondary", "tertiary"] = (
                "primary" if is_next else "secondary"
            )
            if stage is STAGES[0]:
                drop_zone()
                kind = "tertiary"
            st.space("stretch")
            with st.container(horizontal=True, vertical_alignment="center"):
                if st.button(stage.action, type=kind):
                    st.switch_page(f"pages/{stage.page}.py")
                if stage is STAGES[-1] and reached.finished:
                    st.page_link("pages/results.py", label="See the results")
                elif done[place]:
                    st.caption(f":material/check: {done[place]}")
