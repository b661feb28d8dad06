"""Choose the groups to compare, each shown by a picture from the sample."""

from collections.abc import Sequence

import streamlit as st

from cfvqa_core.api.demo import illustration
from cfvqa_core.study.groups import DEFAULT_GROUPS, GROUPS, Group
from cfvqa_core.web.cards import card, grid, panel_outlines
from cfvqa_core.web.organiser.form.fields import Fields
from cfvqa_core.web.widgets import plain

FIRST_OFFERED = ("CF-Object", "EX-Lesson", "EX-Heatmap", "CG-NoExp", "Counterfactual", "Baseline")


def pick_groups(fields: Fields, task: str, maps_by: str) -> list[str]:
    start = fields.start
    ticked = start.groups if start.task == task else DEFAULT_GROUPS[task]
    known = GROUPS | start.group_table
    offered = [code for code in dict.fromkeys([*FIRST_OFFERED, *known]) if known[code].task == task]
    first = [code for code in offered if code in FIRST_OFFERED or code in ticked]
    others = [code for code in offered if code not in first]
    chosen = _tiles(fields, [known[code] for code in first], ticked, maps_by)
    if others:
        with st.expander("More groups, the paper's among them"):
            chosen += _tiles(fields, [known[code] for code in others], ticked, maps_by)
    # The order decides the main contrast, so the groups that the study had keep theirs.
    return [code for code in dict.fromkeys([*ticked, *chosen]) if code in chosen]


def _tiles(fields: Fields, groups: list[Group], ticked: Sequence[str], maps_by: str) -> list[str]:
    places, chosen = [column for _ in groups[::2] for column in st.columns(2)], []
    for place, group in zip(places, groups, strict=False):
        with place.container(
            height="stretch", border=True, horizontal=True, vertical_alignment="center"
        ):
            study, panels = illustration(group)
            cards = [
                card(study.image(each.image), outlines=panel_outlines(each)) for each in panels
            ]
            st.html(grid(cards, len(cards)), width=130)
            with st.container(gap=None):
                label = f"**{plain(group.label_for(maps_by))}**"
                if st.checkbox(label, group.code in ticked, **fields.kept(f"group-{group.code}")):
                    chosen.append(group.code)
                st.caption(plain(f"{group.description} ({group.code})"))
    return chosen
