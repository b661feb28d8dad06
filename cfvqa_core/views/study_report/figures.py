"""What the figures of a study's results share: their marks, their colours and their empty state."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from cfvqa_core.analysis.database import Records
from cfvqa_core.analysis.estimates import GroupResult
from cfvqa_core.study.frozen import Study
from cfvqa_core.views import charts
from cfvqa_core.views.document import Figure

ACCURACY = "Normalized accuracy"


@dataclass(frozen=True)
class ResultFigure(Figure):
    when_empty: str = "This appears once enough people have answered."
    follows_filters: bool = True


def marked(
    figures: Iterable[ResultFigure], simulated: bool, filtered: bool = False
) -> list[ResultFigure]:
    """With titles that say what they rest on, so that none misleads when it is seen alone."""
    found = []
    for figure in figures:
        marks = {"simulated": simulated, "with your filters": filtered and figure.follows_filters}
        said = ", ".join(mark for mark, applies in marks.items() if applies)
        found.append(replace(figure, title=f"{figure.title} ({said})") if said else figure)
    return found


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


def accuracy_chart(labels: tuple[str, ...], groups: charts.Series) -> charts.Chart:
    """Normalized accuracy for each label, and within it for each group."""
    return charts.intervals(labels, ACCURACY, ".1%", 0.5, groups.names, groups.controls)
