"""One titled chart, table, row of pictures or list of quotes."""

from dataclasses import dataclass, field
from functools import cached_property

import pyarrow

from cfvqa_core.analysis.database import Records
from cfvqa_core.analysis.estimates import GroupResult
from cfvqa_core.study.frozen import Study
from cfvqa_core.views import charts
from cfvqa_core.views.pictures import Picture

ACCURACY = "Normalized accuracy"


@dataclass(frozen=True)
class Figure:
    """With a chart, `rows` are its data; without one, a table of text."""

    title: str
    caption: str
    rows: Records = field(default_factory=list)
    chart: charts.Spec | None = None
    pictures: list[Picture] = field(default_factory=list)
    quotes: list[tuple[str, str]] = field(default_factory=list)
    """People's own words, each with a note. Only the organiser's sections have them."""
    when_empty: str = "This appears once enough people have answered."
    follows_filters: bool = True
    alternative: str = ""
    """A chart's figures in words, for someone who cannot see it."""

    @cached_property
    def table(self) -> pyarrow.Table:
        return pyarrow.Table.from_pylist(self.rows)

    @cached_property
    def svg(self) -> str:
        return charts.as_svg(self.chart or {}, self.rows)

    @property
    def description(self) -> str:
        return f"Chart: {self.title}. {self.alternative}".strip()


def dot(
    label: str, value: float | None, low: float | None, high: float | None, **more: object
) -> Records:
    """A chart's row, or none while the figure is undefined."""
    if value is None:
        return []
    if low is None:
        low = high = value
    return [{"label": label, "value": value, "low": low, "high": high, **more}]


def accuracy_dot(result: GroupResult, label: str, **more: object) -> Records:
    return dot(label, result.normalized_accuracy, result.low, result.high, **more)


def group_series(study: Study) -> charts.Series:
    """Gives each group the same colour and shape in every chart."""
    controls = [code for code, group in study.settings.group_table.items() if group.control]
    return charts.Series(
        tuple(study.labels.values()), tuple(study.labels[code] for code in controls)
    )


def accuracy_chart(labels: tuple[str, ...], groups: charts.Series) -> charts.Spec:
    """Normalized accuracy for each label, and within it for each group."""
    return charts.intervals(labels, ACCURACY, ".1%", 0.5, groups.names, groups.controls)
