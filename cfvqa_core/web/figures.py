"""Draw a document's figure on a page, where its chart is live."""

import streamlit as st

from cfvqa_core.views.document import Figure

CHART_WIDTH = 900


def draw_figure(figure: Figure, key: str) -> None:
    """`key` names it on the page, so that a refresh updates its chart where it stands."""
    chart = figure.chart
    if not (chart and chart.rows):
        st.html(figure.above_chart + figure.below_chart)
        return
    st.html(figure.above_chart)
    spec = chart.spec | {"description": chart.description}
    with st.container(width=CHART_WIDTH):
        st.vega_lite_chart(chart.table, spec, width="stretch", key=f"chart-{key}")
    if below := figure.below_chart.strip():
        st.html(below)
