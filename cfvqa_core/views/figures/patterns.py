"""Accuracy by box, by position and by type of question, and the time that people take."""

import math
from collections.abc import Mapping
from typing import Any

from cfvqa_core.analysis.accuracy import seconds_taken, split_accuracy
from cfvqa_core.analysis.database import Records
from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.analysis.people import Rules
from cfvqa_core.authoring.tasks import task_named
from cfvqa_core.study.episodes import BOXES
from cfvqa_core.views import charts
from cfvqa_core.views.figures.figure import (
    ACCURACY,
    Figure,
    accuracy_chart,
    accuracy_dot,
    group_series,
)


def figures(live: LiveResults, rules: Rules) -> list[Figure]:
    by_box = [_by_box(live, rules)] if task_named(live.study.settings.task).tests_an_edit else []
    return [*by_box, _learning(live, rules), _time(live, rules), _by_question_type(live, rules)]


def _split_rows(live: LiveResults, rules: Rules, split: str, names: Mapping[Any, str]) -> Records:
    """A row for each group and each value of `split`, which `names` puts into words."""
    rows = []
    for value, results in live.shared(split_accuracy, rules, split).items():
        for result in results:
            rows += accuracy_dot(result, names[value], series=live.study.labels[result.group])
    return rows


def _by_box(live: LiveResults, rules: Rules) -> Figure:
    region = "box" if live.study.settings.regions == "boxes" else "region"
    names = {box: f"{box} {region}" for box in BOXES}
    return Figure(
        f"By tested {region}",
        f"The max {region} is the most attended, the min {region} the least.",
        _split_rows(live, rules, "box", names),
        accuracy_chart(tuple(names.values()), group_series(live.study)),
    )


def _learning(live: LiveResults, rules: Rules) -> Figure:
    length = live.study.settings.episodes + live.study.settings.attention_checks
    size = max(2, math.ceil(length / 4))
    names = {
        number: f"{first}\u2013{min(first + size - 1, length)}"
        for number, first in enumerate(range(1, length + 1, size))
    }
    return Figure(
        "Learning as the study goes on",
        "People are not told how they are doing until the end. Bars are 95% intervals.",
        _split_rows(live, rules, f"(position - 1) // {size}", names),
        charts.lines(group_series(live.study), tuple(names.values()), "Episode", ACCURACY),
    )


def _time(live: LiveResults, rules: Rules) -> Figure:
    rows = [row | {"label": live.study.labels[row["group"]]} for row in seconds_taken(live, rules)]
    return Figure(
        "Time for an episode",
        "The median, and the middle half of responses.",
        rows,
        charts.groups(group_series(live.study), "Seconds", ".1f", None),
    )


def _by_question_type(live: LiveResults, rules: Rules) -> Figure:
    types = sorted({each.question_type for each in live.study.episodes.pool})
    names = {kind: kind.capitalize() for kind in types}
    return Figure(
        "By type of question",
        "Each type has few episodes, so read these as hints. A type needs both outcomes to be shown.",
        _split_rows(live, rules, "question_type", names),
        accuracy_chart(tuple(names.values()), group_series(live.study)),
    )
