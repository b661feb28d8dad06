"""The model report's charts."""

from collections.abc import Mapping, Sequence
from typing import Any

from cfvqa_core.evaluation.scores import Band, Estimate
from cfvqa_core.views import charts
from cfvqa_core.views.charts import Chart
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
    chart = charts.intervals(tuple(row["label"] for row in rows), title, ".0%", None)
    return chart.of(rows)


def shares_by_model(models: Mapping[str, Mapping[str, Estimate]]) -> Chart:
    rows = [
        _row(name, each, series=model)
        for model, groups in models.items()
        for name, each in groups.items()
    ]
    labels = tuple(dict.fromkeys(row["label"] for row in rows))
    chart = charts.intervals(labels, "Accuracy", ".0%", None, tuple(models))
    return chart.of(rows)


def calibration(bands: Sequence[Band]) -> Chart:
    rows = [
        _row(
            f"{band.confidence:.0%} sure, on {in_questions(band.accuracy.questions)}",
            band.accuracy,
            confidence=band.confidence,
        )
        for band in bands
    ]
    return charts.calibration().of(rows)
