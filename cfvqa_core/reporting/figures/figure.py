"""One titled chart, table or row of pictures."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import pyarrow

from cfvqa_core.analysis.database import Records
from cfvqa_core.analysis.estimates import GroupResult
from cfvqa_core.reporting import charts

ACCURACY = "Normalized accuracy"


@dataclass(frozen=True)
class Picture:
    """An image of a study, with lines about it."""

    path: Path
    title: str
    notes: tuple[str, ...]
    box: tuple[float, float, float, float] | None = None


@dataclass(frozen=True)
class Figure:
    """A chart with its rows, a table of text if it has no chart, or pictures."""

    title: str
    caption: str
    rows: Records = field(default_factory=list)
    chart: charts.Spec | None = None
    pictures: list[Picture] = field(default_factory=list)

    @cached_property
    def table(self) -> pyarrow.Table:
        return pyarrow.Table.from_pylist(self.rows)


def dot(label: str, value: float | None, low: float | None, high: float | None) -> Records:
    """A chart's row, or none while the figure is undefined."""
    if value is None:
        return []
    if low is None:
        low = high = value
    return [{"label": label, "value": value, "low": low, "high": high}]


def accuracy_dot(result: GroupResult, label: str, **more: object) -> Records:
    return [row | more for row in dot(label, result.normalized_accuracy, result.low, result.high)]
