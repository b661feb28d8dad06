"""Whether people know when they know, by group."""

from cfvqa_core.analysis.accuracy import accuracy_by_confidence, self_knowledge
from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.analysis.people import Rules
from cfvqa_core.views import charts
from cfvqa_core.views.figures.figure import Figure, dot, group_series
from cfvqa_core.views.wording import DASH, percent

LEVELS = {1: "Guessing", 2: "Fairly sure", 3: "Very sure"}


def figures(live: LiveResults, rules: Rules) -> list[Figure]:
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
        Figure(
            "Do people know when they know?",
            "How often a person was surer of a right guess than of a wrong one. At 50% (the dashed "
            "line), how sure they feel says nothing. Bars are 95% intervals over people.",
            knowing,
            charts.groups(series, "Surer when right", ".1%", 0.5),
        ),
        Figure(
            "Right guesses, by how sure people were",
            "A line that rises means that people can trust their feeling of being sure.",
            by_level,
            charts.lines(series, tuple(LEVELS.values()), "How sure", "Right guesses"),
        ),
        Figure("The guesses behind that chart", "", list(table.values()) if by_level else []),
    ]
