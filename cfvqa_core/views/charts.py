"""Altair charts, each built once as a Vega-Lite spec and then given new rows.

Rows have `label`, `value`, `low` and `high`; some charts also need `series`. No scale is padded,
so an axis of shares stays within 0 to 100%, and one of seconds starts at 0.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import cycle
from typing import Any

import altair as alt
import pyarrow

from cfvqa_core.base.markup import data_url
from cfvqa_core.views.wording import MINUS

Spec = dict[str, Any]
Row = dict[str, Any]
Names = tuple[str, ...]
# Okabe and Ito's colours, told apart with any colour vision, and legible on white and on black.
PALETTE = ["#3D8FD1", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#B5A400"]
GREY = "#8C8C8C"
CONTROL_COLOURS = [GREY, "#9A62D6", "#A8703A", "#1FA3A8"]
_SHAPES = ["circle", "square", "triangle-up", "triangle-down", "cross", "triangle-right"]
_ROWS = alt.NamedData("rows")
_FIGURES = {"value": "Estimate", "low": "From", "high": "To"}


@dataclass(frozen=True)
class Chart:
    spec: Spec
    measure: str
    form: str
    """How its figures are written, such as ".1%"."""
    rows: Sequence[Row] = ()

    def of(self, rows: Sequence[Row]) -> "Chart":
        """Its figures are written here, since Vega would round a half otherwise than our text does."""
        return replace(self, rows=[row | self._written(row) for row in rows])

    def _written(self, row: Row) -> Row:
        form = self.form.replace(".", "z.")  # no sign on a figure that rounds to nothing
        return {
            f"{name}_text": format(row[name], form).replace("-", MINUS)
            for name in _FIGURES
            if name in row
        }

    @property
    def description(self) -> str:
        """For someone who cannot see it."""
        marks = [
            " ".join(f"{row.get('series', '')} {row['label']}: {row['value_text']}".split())
            for row in self.rows
        ]
        return f"Chart. {self.measure}. {'; '.join(marks)}"

    @cached_property
    def table(self) -> pyarrow.Table:
        return pyarrow.Table.from_pylist(self.rows)

    @cached_property
    def wide_image(self) -> str:
        return self._image({"width": 520})

    @cached_property
    def narrow_image(self) -> str:
        """For a phone, on which the wide one would be too small to read."""
        return self._image({"width": 350, "autosize": {"type": "fit-x", "contains": "padding"}})

    def _image(self, size: Spec) -> str:
        """Drawn on white, as the address of an image that needs no script."""
        import vl_convert

        config = {"view": {"stroke": None}, "axis": {"gridColor": "#eee"}}
        filled = self.spec | size | {"data": {"values": list(self.rows)}, "config": config}
        return data_url(vl_convert.vegalite_to_svg(filled).encode(), "image/svg+xml")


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


def _chart(layers: Sequence[alt.Chart], height: int, measure: str, form: str) -> Chart:
    whole = alt.layer(*layers, data=_ROWS).properties(height=height).to_dict()
    spec = {key: value for key, value in whole.items() if key not in ("data", "config")}
    return Chart(spec, measure, form)


@lru_cache(maxsize=256)
def intervals(
    labels: Names,
    title: str,
    form: str,
    reference: float | None,
    series: Names = (),
    controls: Names = (),
) -> Chart:
    """A dot with its interval for each label, and within it for each of `series`.

    Without series, rows whose `control` is true are grey.
    """
    base, value = _by_label(labels), _value_axis(title, form, reference, None)
    told_apart = Series(series, controls)
    if series:
        offset = alt.YOffset("series:N", scale=alt.Scale(domain=list(series)))
        base = base.encode(color=told_apart.colour("series:N"), yOffset=offset)
        dots = [told_apart.points(base, "series:N", 60).encode(x=value)]
    else:
        base = base.encode(
            color=alt.condition("datum.control", alt.value(GREY), alt.value(PALETTE[0]))
        )
        dots = [base.mark_circle(size=140, opacity=1).encode(x=value), _numbers(base, value)]
    layers = [_interval(base, title), *dots, *_reference(reference, "x")]
    height = len(labels) * max(50, 16 * len(series) + 20) + 70 + told_apart.legend_height
    return _chart(layers, height, title, form)


@lru_cache(maxsize=256)
def groups(
    series: Series,
    title: str,
    form: str,
    reference: float | None,
    observers: Names = (),
    ends: tuple[float, float] | None = None,
) -> Chart:
    """A row for each group in its own colour, then one for each observer, whose line crosses them all.

    `ends` makes the axis a scale of whole steps between them.
    """
    labels = series.names + observers
    base, value = _by_label(labels), _value_axis(title, form, reference, ends)
    is_group = alt.FieldOneOfPredicate(field="label", oneOf=list(series.names))
    people = base.transform_filter(is_group).encode(color=series.colour("label:N", legend=False))
    layers = [
        _interval(people, title),
        series.points(people, "label:N", 130, legend=False).encode(x=value),
        _numbers(people, value),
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
            beside.encode(text="value_text:N"),
        ]
    return _chart(layers, len(labels) * 50 + 70, title, form)


@lru_cache(maxsize=64)
def lines(series: Series, steps: Names, title: str, measure: str) -> Chart:
    """A share along `steps`, with intervals: a line for each series."""
    base = alt.Chart().encode(
        x=alt.X("label:N", title=title)
        .scale(domain=list(steps), paddingInner=0.6)
        .axis(labelAngle=0),
        xOffset=alt.XOffset("series:N").scale(domain=list(series.names)),
        color=series.colour("series:N"),
        tooltip=[alt.Tooltip("series:N", title="Group"), *_tooltip()],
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
    return _chart(layers, 360 + series.legend_height, measure, ".1%")


@lru_cache(maxsize=64)
def counts(labels: Names, series: Series) -> Chart:
    """For each label, a bar for each series, whose `value` counts people."""
    base = _by_label(labels).encode(
        x=alt.X("value:Q", title="People").axis(tickMinStep=1, format="d", tickCount=6),
        yOffset=alt.YOffset("series:N").scale(domain=list(series.names)),
        color=series.colour("series:N", legend=len(series.names) > 1),
        tooltip=[alt.Tooltip("series:N", title="Group"), alt.Tooltip("value:Q", title="People")],
    )
    numbers = base.mark_text(align="left", baseline="middle", dx=4, fontWeight=600).encode(
        text="value:Q"
    )
    height = len(labels) * (20 * len(series.names) + 20) + 70 + series.legend_height
    return _chart([base.mark_bar(), numbers], height, "People", "d")


@lru_cache(maxsize=16)
def bars(title: str) -> Chart:
    """A bar for each label, in the rows' order, whose `value` is a count."""
    x = alt.X("value:Q", title=title, axis=alt.Axis(tickMinStep=1, format="d"))
    y = alt.Y("label:N", sort=None, title=None, axis=alt.Axis(labelOverlap=False))
    return _chart([alt.Chart().mark_bar(color=PALETTE[0]).encode(x, y)], 230, title, "d")


@lru_cache(maxsize=1)
def calibration() -> Chart:
    """How often a model is right against how sure it is, for rows that also have `confidence`."""
    whole, axis = alt.Scale(domain=[0, 1]), alt.Axis(format=".0%", tickCount=5)
    measure, colour = "How often it is right", PALETTE[0]
    x = alt.X("confidence:Q", title="How sure it is", scale=whole, axis=axis)
    y = alt.Y("value:Q", title=measure, scale=whole, axis=axis)
    bands = alt.Chart().encode(x=x, tooltip=[alt.Tooltip("label:N", title="Row"), *_tooltip()])
    diagonal = _dashed_line().encode(
        x=alt.datum(0), y=alt.datum(0), x2=alt.datum(1), y2=alt.datum(1)
    )
    layers = [
        bands.mark_line(color=colour, point=alt.OverlayMarkDef(color=colour, size=110)).encode(y=y),
        bands.mark_rule(color=colour, strokeWidth=3, opacity=0.55).encode(y="low:Q", y2="high:Q"),
        diagonal,
    ]
    return _chart(layers, 340, measure, ".0%")


def _by_label(labels: Names) -> alt.Chart:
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
    return alt.Chart().encode(y=y, tooltip=[alt.Tooltip("label:N", title="Row"), *_tooltip()])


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


def _numbers(base: alt.Chart, value: alt.X) -> alt.Chart:
    text = base.mark_text(dy=-16, fontSize=12, fontWeight=600)
    return text.encode(x=value, text="value_text:N")


def _tooltip() -> list[alt.Tooltip]:
    return [alt.Tooltip(f"{name}_text:N", title=title) for name, title in _FIGURES.items()]


def _dashed_line() -> alt.Chart:
    """One line, however many rows there are."""
    line: alt.Chart = (
        alt.Chart().transform_aggregate(n="count()").mark_rule(color=GREY, strokeDash=[5, 4])
    )
    return line


def _reference(at: float | None, axis: str) -> list[alt.Chart]:
    return [] if at is None else [_dashed_line().encode(**{axis: alt.datum(at)})]
