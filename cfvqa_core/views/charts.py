"""Altair charts as Vega-Lite specs without data, built once and then fed new rows.

Rows have `label`, `value`, `low` and `high`; some charts also need `series`. No scale is padded,
so an axis of shares stays within 0 to 100%, and one of seconds starts at 0.
"""

import math
from dataclasses import dataclass
from functools import lru_cache
from itertools import cycle
from typing import Any

import altair as alt

from cfvqa_core.base.markup import data_url

Spec = dict[str, Any]
Names = tuple[str, ...]
# Okabe and Ito's colours, told apart with any colour vision, and legible on white and on black.
PALETTE = ["#3D8FD1", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#B5A400"]
GREY = "#8C8C8C"
CONTROL_COLOURS = [GREY, "#9A62D6", "#A8703A", "#1FA3A8"]
_SHAPES = ["circle", "square", "triangle-up", "triangle-down", "cross", "triangle-right"]
_ROWS = alt.NamedData("rows")


@dataclass(frozen=True)
class Series:
    """What a chart tells apart, by colour and by shape. Controls are hollow, with dashed lines."""

    names: Names = ()
    controls: Names = ()

    @property
    def _colours(self) -> list[str]:
        others, controls = cycle(PALETTE), cycle(CONTROL_COLOURS)
        return [next(controls if name in self.controls else others) for name in self.names]

    def colour(self, field: str, legend: bool = True) -> alt.Color:
        key = alt.Legend(orient="top", columns=self._columns, labelLimit=260, symbolOpacity=1)
        scale = alt.Scale(domain=list(self.names), range=self._colours)
        return alt.Color(field, title=None, legend=key if legend else None, scale=scale)

    def points(self, base: alt.Chart, field: str, size: int, legend: bool = True) -> alt.Chart:
        fills = [
            "transparent" if name in self.controls else colour
            for name, colour in zip(self.names, self._colours, strict=True)
        ]
        shapes = [shape for shape, _ in zip(cycle(_SHAPES), self.names)]
        key: dict[str, Any] = {"title": None} if legend else {"legend": None}
        return base.mark_point(size=size, opacity=1, strokeWidth=2, filled=False).encode(
            fill=alt.Fill(field, **key).scale(domain=list(self.names), range=fills),
            shape=alt.Shape(field, **key).scale(domain=list(self.names), range=shapes),
        )

    @property
    def legend_height(self) -> int:
        return 26 * math.ceil(len(self.names) / self._columns)

    @property
    def _columns(self) -> int:
        """Two long names do not fit side by side on a phone."""
        return 1 if any(len(name) > 18 for name in self.names) else 2


def as_spec(chart: alt.TopLevelMixin) -> Spec:
    return {key: value for key, value in chart.to_dict().items() if key not in ("data", "config")}


def as_svg(spec: Spec, rows: list[dict[str, Any]]) -> str:
    """A chart drawn on white, as the address of an image that needs no script."""
    import vl_convert

    config = {"view": {"stroke": None}, "axis": {"gridColor": "#eee"}}
    filled = spec | {"data": {"values": rows}, "width": 520, "config": config}
    return data_url(vl_convert.vegalite_to_svg(filled).encode(), "image/svg+xml")


@lru_cache(maxsize=256)
def intervals(
    labels: Names,
    title: str,
    form: str,
    reference: float | None,
    series: Names = (),
    controls: Names = (),
) -> Spec:
    """A dot with its interval for each label, and within it for each of `series`.

    Without series, rows whose `control` is true are grey.
    """
    base, value = _by_label(labels, form), _value_axis(title, form, reference, None)
    told_apart = Series(series, controls)
    if series:
        offset = alt.YOffset("series:N", scale=alt.Scale(domain=list(series)))
        base = base.encode(color=told_apart.colour("series:N"), yOffset=offset)
        dots = [told_apart.points(base, "series:N", 60).encode(x=value)]
    else:
        base = base.encode(
            color=alt.condition("datum.control", alt.value(GREY), alt.value(PALETTE[0]))
        )
        dots = [base.mark_circle(size=140, opacity=1).encode(x=value), _numbers(base, value, form)]
    layers = [_interval(base, title), *dots, *_reference(reference, "x")]
    height = len(labels) * max(50, 16 * len(series) + 20) + 70 + told_apart.legend_height
    return as_spec(alt.layer(*layers, data=_ROWS).properties(height=height))


@lru_cache(maxsize=256)
def groups(
    series: Series,
    title: str,
    form: str,
    reference: float | None,
    observers: Names = (),
    ends: tuple[float, float] | None = None,
) -> Spec:
    """A row for each group in its own colour, then one for each observer, whose line crosses them all.

    `ends` makes the axis a scale of whole steps between them.
    """
    labels = series.names + observers
    base, value = _by_label(labels, form), _value_axis(title, form, reference, ends)
    is_group = alt.FieldOneOfPredicate(field="label", oneOf=list(series.names))
    people = base.transform_filter(is_group).encode(color=series.colour("label:N", legend=False))
    layers = [
        _interval(people, title),
        series.points(people, "label:N", 130, legend=False).encode(x=value),
        _numbers(people, value, form),
        *_reference(reference, "x"),
    ]
    if observers:
        line = alt.Chart().transform_filter(~is_group).mark_rule(color=GREY, strokeDash=[1, 3])
        theirs = base.transform_filter(~is_group).encode(x=value, color=alt.value(GREY))
        diamond = theirs.mark_point(shape="diamond", size=110, filled=True, opacity=1)
        beside = theirs.mark_text(align="right", dx=-11, fontSize=12, fontWeight=600)
        layers = [
            line.encode(x=value),
            *layers,
            diamond,
            beside.encode(text=alt.Text("value:Q", format=form)),
        ]
    return as_spec(alt.layer(*layers, data=_ROWS).properties(height=len(labels) * 50 + 70))


@lru_cache(maxsize=64)
def lines(series: Series, steps: Names, title: str, measure: str) -> Spec:
    """A share along `steps`, with intervals: a line for each series."""
    base = alt.Chart().encode(
        x=alt.X("label:N", title=title)
        .scale(domain=list(steps), paddingInner=0.6)
        .axis(labelAngle=0),
        xOffset=alt.XOffset("series:N").scale(domain=list(series.names)),
        color=series.colour("series:N"),
        tooltip=[alt.Tooltip("series:N", title="Group"), *_tooltip(".1%")],
    )
    value = alt.Y("value:Q", title=measure).scale(zero=False).axis(format=".0%", tickCount=6)
    is_control = alt.FieldOneOfPredicate(field="series", oneOf=list(series.controls))
    dashes = alt.condition(is_control, alt.value([5, 4]), alt.value([1, 0]))
    layers = [
        base.mark_rule(strokeWidth=2, opacity=0.45).encode(
            y=alt.Y("low:Q", title=measure), y2="high:Q"
        ),
        base.mark_line().encode(y=value, strokeDash=dashes),
        series.points(base, "series:N", 60).encode(y=value),
        *_reference(0.5, "y"),
    ]
    return as_spec(alt.layer(*layers, data=_ROWS).properties(height=360 + series.legend_height))


@lru_cache(maxsize=64)
def counts(labels: Names, series: Series) -> Spec:
    """For each label, a bar for each series, whose `value` counts people."""
    base = _by_label(labels, "d").encode(
        x=alt.X("value:Q", title="People").axis(tickMinStep=1, format="d", tickCount=6),
        yOffset=alt.YOffset("series:N").scale(domain=list(series.names)),
        color=series.colour("series:N", legend=len(series.names) > 1),
        tooltip=[alt.Tooltip("series:N", title="Group"), alt.Tooltip("value:Q", title="People")],
    )
    numbers = base.mark_text(align="left", baseline="middle", dx=4, fontWeight=600).encode(
        text="value:Q"
    )
    height = len(labels) * (20 * len(series.names) + 20) + 70 + series.legend_height
    return as_spec(alt.layer(base.mark_bar(), numbers, data=_ROWS).properties(height=height))


@lru_cache(maxsize=16)
def bars(title: str) -> Spec:
    """A bar for each label, in the rows' order, whose `value` is a count."""
    x = alt.X("value:Q", title=title, axis=alt.Axis(tickMinStep=1, format="d"))
    y = alt.Y("label:N", sort=None, title=None, axis=alt.Axis(labelOverlap=False))
    return as_spec(alt.Chart(_ROWS, height=230).mark_bar(color=PALETTE[0]).encode(x, y))


def _by_label(labels: Names, form: str) -> alt.Chart:
    """A label may have a second line."""
    names = alt.Axis(
        labelLimit=190,
        labelPadding=14,
        labelOverlap=False,
        labelFlush=False,
        ticks=False,
        domain=False,
        labelFontSize=13,
        labelOffset=-7 if any("\n" in label for label in labels) else 0,
        labelExpr="split(datum.label, '\\n')",
    )
    y = alt.Y("label:N", title=None, scale=alt.Scale(domain=list(labels)), axis=names)
    return alt.Chart().encode(y=y, tooltip=[alt.Tooltip("label:N", title="Row"), *_tooltip(form)])


def _value_axis(
    title: str, form: str, reference: float | None, ends: tuple[float, float] | None
) -> alt.X:
    scale = (
        alt.Scale(domain=list(ends), zero=False)
        if ends
        else alt.Scale(zero=reference is None, nice=True)
    )
    axis = alt.Axis(format=form.replace(".1", ".1~"), tickCount=5, labelOverlap=True)
    if ends:
        axis.tickMinStep = 1
    return alt.X("value:Q", title=title, scale=scale, axis=axis)


def _interval(base: alt.Chart, title: str) -> alt.Chart:
    rule = base.mark_rule(strokeWidth=3, strokeCap="round", opacity=0.5)
    return rule.encode(x=alt.X("low:Q", title=title), x2="high:Q")


def _numbers(base: alt.Chart, value: alt.X, form: str) -> alt.Chart:
    text = base.mark_text(dy=-16, fontSize=12, fontWeight=600)
    return text.encode(x=value, text=alt.Text("value:Q", format=form))


def _tooltip(form: str) -> list[alt.Tooltip]:
    titles = {"value": "Estimate", "low": "From", "high": "To"}
    return [alt.Tooltip(f"{field}:Q", format=form, title=title) for field, title in titles.items()]


def _reference(at: float | None, axis: str) -> list[alt.Chart]:
    if at is None:
        return []
    line = alt.Chart().transform_aggregate(n="count()").mark_rule(color=GREY, strokeDash=[5, 4])
    return [line.encode(**{axis: alt.datum(at)})]
