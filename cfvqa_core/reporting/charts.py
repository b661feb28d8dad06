"""Altair charts as Vega-Lite specs without data, built once and then fed new rows.

Rows have `label`, `value`, `low` and `high`; some charts also need `series` or `x`.
"""

from functools import lru_cache
from typing import Any

import altair as alt

from cfvqa_core.base.markup import data_url

Spec = dict[str, Any]
# Okabe and Ito's colours, told apart with any colour vision, and legible on white and on black.
PALETTE = ["#3D8FD1", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#8C8C8C", "#B5A400"]
GREY = "#8C8C8C"
_ROWS = alt.NamedData("rows")


def _spec(chart: alt.TopLevelMixin) -> Spec:
    return {key: value for key, value in chart.to_dict().items() if key not in ("data", "config")}


def _tooltip(form: str) -> list[alt.Tooltip]:
    titles = {"value": "Estimate", "low": "From", "high": "To"}
    return [alt.Tooltip("label:N", title="Group")] + [
        alt.Tooltip(f"{field}:Q", format=form, title=title) for field, title in titles.items()
    ]


def _reference(at: float, axis: str) -> alt.Chart:
    line = alt.Chart().transform_aggregate(n="count()").mark_rule(color=GREY, strokeDash=[5, 4])
    return line.encode(**{axis: alt.datum(at)})


@lru_cache(maxsize=256)
def intervals(
    labels: tuple[str, ...],
    title: str,
    form: str,
    reference: float | None,
    series: tuple[str, ...] = (),
) -> Spec:
    """A dot with its interval for each label, and within it for each of `series`.

    Without series, rows whose `control` is true are grey.
    """
    scale = alt.Scale(zero=reference is None, padding=24)
    axis = alt.Axis(format=form.replace(".1", ".0"), tickCount=6)
    names = alt.Axis(
        labelLimit=210,
        ticks=False,
        domain=False,
        labelFontSize=13,
        labelOffset=-7 * any("\n" in label for label in labels),
        labelExpr="split(datum.label, '\\n')",
    )
    base = alt.Chart().encode(
        y=alt.Y("label:N", title=None, scale=alt.Scale(domain=list(labels)), axis=names),
        tooltip=_tooltip(form),
    )
    if series:
        colour = alt.Color(
            "series:N", title=None, legend=alt.Legend(orient="top", columns=2, labelLimit=220)
        )
        base = base.encode(
            color=colour.scale(domain=list(series), range=PALETTE),
            yOffset=alt.YOffset("series:N", scale=alt.Scale(domain=list(series))),
        )
    else:
        base = base.encode(
            color=alt.condition("datum.control", alt.value(GREY), alt.value(PALETTE[0]))
        )
    value = alt.X("value:Q", title=title, scale=scale, axis=axis)
    layers = [
        base.mark_rule(strokeWidth=3, strokeCap="round", opacity=0.55).encode(
            x=alt.X("low:Q", title=title), x2="high:Q"
        ),
        base.mark_circle(size=70 if series else 140, opacity=1).encode(x=value),
    ]
    if not series:
        layers.append(
            base.mark_text(dy=-15, fontSize=12, fontWeight=600).encode(
                x=value, text=alt.Text("value:Q", format=form)
            )
        )
    if reference is not None:
        layers.append(_reference(reference, "x"))
    height = len(labels) * max(50, 14 * len(series) + 16) + 90 + 20 * -(-len(series) // 2)
    return _spec(alt.layer(*layers, data=_ROWS).properties(height=height))


@lru_cache(maxsize=64)
def lines(series: tuple[str, ...], steps: tuple[str, ...], title: str) -> Spec:
    """Accuracy along `steps`, a line for each series."""
    legend = alt.Legend(orient="top", columns=2, labelLimit=220)
    line = (
        alt.Chart()
        .mark_line(point=True)
        .encode(
            x=alt.X(
                "label:N",
                title=title,
                scale=alt.Scale(domain=list(steps)),
                axis=alt.Axis(labelAngle=0),
            ),
            y=alt.Y(
                "value:Q",
                title="Normalized accuracy",
                scale=alt.Scale(zero=False),
                axis=alt.Axis(format=".0%"),
            ),
            color=alt.Color("series:N", title=None, legend=legend).scale(
                domain=list(series), range=PALETTE
            ),
            tooltip=[alt.Tooltip("series:N", title="Group"), *_tooltip(".1%")[1:]],
        )
    )
    return _spec(alt.layer(line, _reference(0.5, "y"), data=_ROWS).properties(height=420))


@lru_cache(maxsize=16)
def bars(title: str) -> Spec:
    """A bar for each label, in the rows' order, whose `value` is a count."""
    x = alt.X("value:Q", title=title, axis=alt.Axis(tickMinStep=1, format="d"))
    y = alt.Y("label:N", sort=None, title=None, axis=alt.Axis(labelOverlap=False))
    return _spec(alt.Chart(_ROWS, height=230).mark_bar(color=PALETTE[0]).encode(x, y))


def as_svg(spec: Spec, rows: list[dict[str, Any]]) -> str:
    """A chart drawn on white, as the address of an image that needs no script."""
    import vl_convert

    config = {"view": {"stroke": None}, "axis": {"gridColor": "#eee"}}
    filled = spec | {"data": {"values": rows}, "width": 520, "config": config}
    return data_url(vl_convert.vegalite_to_svg(filled).encode(), "image/svg+xml")
