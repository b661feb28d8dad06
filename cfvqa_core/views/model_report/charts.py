"""The model report's charts."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import altair as alt

from cfvqa_core.evaluation.scores import Band, Estimate
from cfvqa_core.views import charts
from cfvqa_core.views.model_report.layout import Chart
from cfvqa_core.views.model_report.names import in_questions


def _row(label: str, estimate: Estimate, **more: object) -> dict[str, Any]:
    return {
        "label": label,
        "value": estimate.value,
        "low": estimate.low,
        "high": estimate.high,
    } | more


def shares(groups: Mapping[str, Estimate], title: str = "Accuracy") -> Chart:
    """A dot with its interval for each group."""
    rows = [_row(f"{name}\n{in_questions(each.questions)}", each) for name, each in groups.items()]
    spec = charts.intervals(tuple(row["label"] for row in rows), title, ".0%", None)
    in_words = "; ".join(f"{name} {each.value:.0%}" for name, each in groups.items())
    return Chart(spec, rows, f"{title}: {in_words}")


def shares_by_model(models: Mapping[str, Mapping[str, Estimate]]) -> Chart:
    rows = [
        _row(name, each, series=model)
        for model, groups in models.items()
        for name, each in groups.items()
    ]
    labels = tuple(dict.fromkeys(row["label"] for row in rows))
    spec = charts.intervals(labels, "Accuracy", ".0%", None, tuple(models))
    in_words = "; ".join(f"{row['series']}, {row['label']} {row['value']:.0%}" for row in rows)
    return Chart(spec, rows, f"Accuracy: {in_words}")


def calibration(bands: Sequence[Band]) -> Chart:
    rows = [
        _row("", band.accuracy, confidence=band.confidence, questions=band.accuracy.questions)
        for band in bands
    ]
    in_words = "; ".join(f"{row['confidence']:.0%} sure, {row['value']:.0%} right" for row in rows)
    return Chart(_calibration_spec(), rows, f"Calibration: {in_words}")


@cache
def _calibration_spec() -> dict[str, Any]:
    whole, axis = alt.Scale(domain=[0, 1]), alt.Axis(format=".0%", tickCount=5)
    x = alt.X("confidence:Q", title="How sure it is", scale=whole, axis=axis)
    y = alt.Y("value:Q", title="How often it is right", scale=whole, axis=axis)
    tooltip = [
        alt.Tooltip("confidence:Q", format=".0%", title="Sure"),
        alt.Tooltip("value:Q", format=".0%", title="Right"),
        alt.Tooltip("questions:Q", title="Questions"),
    ]
    diagonal = (
        alt.Chart().transform_aggregate(n="count()").mark_rule(color=charts.GREY, strokeDash=[5, 4])
    )
    bands, colour = alt.Chart().encode(x=x, tooltip=tooltip), charts.PALETTE[0]
    chart = alt.layer(
        bands.mark_line(color=colour, point=alt.OverlayMarkDef(color=colour, size=110)).encode(y=y),
        bands.mark_rule(color=colour, strokeWidth=3, opacity=0.55).encode(y="low:Q", y2="high:Q"),
        diagonal.encode(x=alt.datum(0), y=alt.datum(0), x2=alt.datum(1), y2=alt.datum(1)),
        data=alt.NamedData("rows"),
    )
    return charts.as_spec(chart.properties(height=340))
