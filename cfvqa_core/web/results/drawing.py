"""Draw one figure on a page."""

from collections.abc import Sequence

import streamlit as st

from cfvqa_core.base.markup import render
from cfvqa_core.views.figures.figure import Figure
from cfvqa_core.web.cards import card, grid, table


def draw_figures(
    figures: Sequence[Figure], place: str, simulated: bool, filtered: bool = False
) -> None:
    """`place` names these figures on the page, so that a refresh updates a chart where it stands."""
    for number, figure in enumerate(figures):
        marks = {"simulated": simulated, "with your filters": filtered and figure.follows_filters}
        shown = [mark for mark, applies in marks.items() if applies]
        st.html(render("web/results/figure.html", figure=figure, marks=shown))
        if figure.pictures:
            cards = [
                card(each.image, each.title, outlines={"": each.outline}, notes=each.notes)
                for each in figure.pictures
            ]
            st.html(grid(cards))
        elif figure.rows and figure.chart:
            st.vega_lite_chart(figure.table, figure.chart, width="stretch", key=f"{place}-{number}")
        elif figure.rows:
            st.html(table(figure.rows))
