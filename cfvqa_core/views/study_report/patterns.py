"""How accuracy varies: by outcome, confidence, box, position and type of question."""

import math
from collections.abc import Mapping
from typing import Any

from cfvqa_core.analysis.accuracy import (
    ByOutcome,
    accuracy_by_confidence,
    by_outcome,
    seconds_taken,
    self_knowledge,
    split_accuracy,
)
from cfvqa_core.analysis.database import Records
from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.analysis.people import Rules
from cfvqa_core.authoring.tasks import task_named
from cfvqa_core.study.episodes import BOXES
from cfvqa_core.views import charts
from cfvqa_core.views.study_report.figures import (
    ACCURACY,
    ResultFigure,
    accuracy_chart,
    accuracy_dot,
    dot,
    group_series,
)
from cfvqa_core.views.wording import DASH, percent, signed

LEVELS = {1: "Guessing", 2: "Fairly sure", 3: "Very sure"}


def insight_figures(live: LiveResults, rules: Rules) -> list[ResultFigure]:
    """Whether people tell the outcomes apart, or only lean towards one."""
    labels, outcomes = live.study.labels, task_named(live.study.settings.task).outcomes
    groups = {labels[code]: own for code, own in live.shared(by_outcome, rules).items()}
    return [_on_each_outcome(groups, outcomes), _apart_from_optimism(groups, outcomes[0])]


def _on_each_outcome(groups: dict[str, ByOutcome], outcomes: tuple[str, str]) -> ResultFigure:
    rows = []
    for label, own in groups.items():
        for outcome, accuracy in zip(outcomes, (own.on_true, own.on_false), strict=True):
            rows += dot(label, accuracy, None, None, series=outcome)
    return ResultFigure(
        "Accuracy on each outcome",
        "Marks far apart mean that people lean towards one prediction.",
        charts.intervals(tuple(groups), "Accuracy", ".1%", 0.5, outcomes).of(rows),
    )


def _apart_from_optimism(groups: dict[str, ByOutcome], true_outcome: str) -> ResultFigure:
    rows = [
        {
            "Group": label,
            "Insight (d\u2032)": signed(own.d_prime),
            "Lean (criterion)": signed(own.criterion),
        }
        for label, own in groups.items()
    ]
    return ResultFigure(
        "Insight, apart from optimism",
        "Insight is 0 for someone who cannot tell the outcomes apart. "
        f"A negative lean means a habit of predicting \u201c{true_outcome.lower()}\u201d.",
        table=rows,
    )


def confidence_figures(live: LiveResults, rules: Rules) -> list[ResultFigure]:
    labels, series = live.study.labels, group_series(live.study)
    knowing, by_level = [], []
    for code, mean in self_knowledge(live, rules).items():
        knowing += dot(labels[code], mean.value, mean.low, mean.high)
    table = {
        code: {"Group": label} | dict.fromkeys(LEVELS.values(), DASH)
        for code, label in labels.items()
    }
    for row in accuracy_by_confidence(live, rules):
        level, code = LEVELS[row["confidence"]], row["group"]
        by_level += dot(level, row["accuracy"], None, None, series=labels[code])
        table[code][level] = f"{percent(row['accuracy'])} of {row['responses']:,}"
    return [
        ResultFigure(
            "Do people know when they know?",
            "How often a person was surer of a right guess than of a wrong one. At 50% (the dashed "
            "line), how sure they feel says nothing. Bars are 95% intervals over people.",
            charts.groups(series, "Surer when right", ".1%", 0.5).of(knowing),
        ),
        ResultFigure(
            "Right guesses, by how sure people were",
            "A line that rises means that people can trust their feeling of being sure.",
            charts.lines(series, tuple(LEVELS.values()), "How sure", "Right guesses").of(by_level),
        ),
        ResultFigure(
            "The guesses behind that chart", table=list(table.values()) if by_level else []
        ),
    ]


def pattern_figures(live: LiveResults, rules: Rules) -> list[ResultFigure]:
    by_box = [_by_box(live, rules)] if task_named(live.study.settings.task).tests_an_edit else []
    return [*by_box, _learning(live, rules), _time(live, rules), _by_question_type(live, rules)]


def _split_rows(live: LiveResults, rules: Rules, split: str, names: Mapping[Any, str]) -> Records:
    """A row for each group and each value of `split`, which `names` puts into words."""
    rows = []
    for value, results in live.shared(split_accuracy, rules, split).items():
        for result in results:
            rows += accuracy_dot(result, names[value], series=live.study.labels[result.group])
    return rows


def _by_box(live: LiveResults, rules: Rules) -> ResultFigure:
    region = "box" if live.study.settings.regions == "boxes" else "region"
    names = {box: f"{box} {region}" for box in BOXES}
    return ResultFigure(
        f"By tested {region}",
        f"The max {region} is the most attended, the min {region} the least.",
        accuracy_chart(tuple(names.values()), group_series(live.study)).of(
            _split_rows(live, rules, "box", names)
        ),
    )


def _learning(live: LiveResults, rules: Rules) -> ResultFigure:
    length = live.study.settings.episodes + live.study.settings.attention_checks
    size = max(2, math.ceil(length / 4))
    names = {
        number: f"{first}\u2013{min(first + size - 1, length)}"
        for number, first in enumerate(range(1, length + 1, size))
    }
    return ResultFigure(
        "Learning as the study goes on",
        "People are not told how they are doing until the end. Bars are 95% intervals.",
        charts.lines(group_series(live.study), tuple(names.values()), "Episode", ACCURACY).of(
            _split_rows(live, rules, f"(position - 1) // {size}", names)
        ),
    )


def _time(live: LiveResults, rules: Rules) -> ResultFigure:
    rows = [row | {"label": live.study.labels[row["group"]]} for row in seconds_taken(live, rules)]
    return ResultFigure(
        "Time for an episode",
        "The median, and the middle half of responses.",
        charts.groups(group_series(live.study), "Seconds", ".1f", None).of(rows),
    )


def _by_question_type(live: LiveResults, rules: Rules) -> ResultFigure:
    types = sorted({each.question_type for each in live.study.episodes.pool})
    names = {kind: kind.capitalize() for kind in types}
    return ResultFigure(
        "By type of question",
        "Each type has few episodes, so read these as hints. A type needs both outcomes to be shown.",
        accuracy_chart(tuple(names.values()), group_series(live.study)).of(
            _split_rows(live, rules, "question_type", names)
        ),
    )
