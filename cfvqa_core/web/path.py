"""The product's one path, from data to results, with the workspace's place on it."""

from dataclasses import dataclass

import streamlit as st

from cfvqa_core.api.overview import Overview


@dataclass(frozen=True)
class Stage:
    name: str
    about: str
    links: dict[str, str]
    """Labels, by page."""


STAGES = (
    Stage("data", "Bring photos and a table of questions.", {"data": "Add your data"}),
    Stage("model", "Find where it fails, before anyone is asked.", {"model": "Check a model"}),
    Stage(
        "examples",
        "Remove an object, or find real counter-examples.",
        {"generator": "Open the generator", "retrieval": "Find real images"},
    ),
    Stage("study", "Send a link, and let people predict it.", {"studies": "Make a study"}),
    Stage("results", "See which explanation taught them.", {"results": "See the results"}),
)


def show_path(reached: Overview) -> None:
    done = {
        "data": _counted(reached.datasets, "data set", "data sets"),
        "model": _counted(reached.reports, "report", "reports"),
        "study": _counted(reached.studies, "study", "studies"),
        "results": _counted(reached.finished, "person has finished", "people have finished"),
    }
    for number, (stage, column) in enumerate(zip(STAGES, st.columns(len(STAGES)), strict=True), 1):
        is_next = stage.name == reached.stage
        with column.container(
            border=True,
            height="stretch",
            gap="xsmall",
            key=f"path-{'next' if is_next else stage.name}",
        ):
            badge = " :blue-badge[You are here]" if is_next else ""
            st.markdown(f"**{number}. {stage.name.capitalize()}**{badge}  \n{stage.about}")
            if done.get(stage.name):
                st.caption(f":material/check: {done[stage.name]}")
            st.space("stretch")
            for page, label in stage.links.items():
                st.page_link(f"pages/{page}.py", label=label, icon=":material/arrow_forward:")


def _counted(count: int, one: str, several: str) -> str:
    return f"{count:,} {one if count == 1 else several}" if count else ""
