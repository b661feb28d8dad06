"""The charts and tables of the results, ready for the dashboard and the report alike."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pyarrow

from cfvqa_core.analysis import queries
from cfvqa_core.analysis.estimates import GroupResult
from cfvqa_core.analysis.live import LiveResults, Rules
from cfvqa_core.authoring.trivial_rules import trivial_scores
from cfvqa_core.participation.assignment import arms
from cfvqa_core.reporting import charts, paper
from cfvqa_core.reporting.summary import filtered
from cfvqa_core.reporting.wording import p_value, percent, point_interval, points, signed
from cfvqa_core.study.episodes import BOXES, Episode
from cfvqa_core.study.groups import GROUPS

ACCURACY = "Normalized accuracy"
OUTCOMES = {
    "correctness": ("Model right", "Model wrong"),
    "answer-change": ("Answer changes", "Answer stays"),
}


@dataclass(frozen=True)
class Figure:
    """A chart with its rows, a table of text, or episodes with a line about each."""

    title: str
    caption: str
    rows: list[dict[str, Any]] = field(default_factory=list)
    chart: charts.Spec | None = None
    episodes: list[tuple[Episode, str]] = field(default_factory=list)

    @cached_property
    def table(self) -> pyarrow.Table:
        return pyarrow.Table.from_pylist(self.rows)


def _dot(result: GroupResult, label: str, **more: object) -> list[dict[str, Any]]:
    """A chart's row, or none while the figure is undefined."""
    if (value := result.normalized_accuracy) is None:
        return []
    low, high = (value, value) if result.low is None else (result.low, result.high)
    return [{"label": label, "value": value, "low": low, "high": high, **more}]


def groups_figure(live: LiveResults, rules: Rules) -> Figure:
    labels = {code: f"{label}\n{code}" for code, label in live.study.labels.items()}
    results = live.shared(filtered, rules).groups
    rows = [
        row for r in results for row in _dot(r, labels[r.group], control=GROUPS[r.group].control)
    ]
    boxes = (
        " It is averaged over the tested boxes."
        if live.study.settings.task == "answer-change"
        else ""
    )
    return Figure(
        "How well each group predicts the model",
        "Dots are normalized accuracy, on which guessing scores 50% (the dashed line)."
        f"{boxes} Bars are 95% intervals, from a group's second person on. Control groups are grey.",
        rows,
        charts.intervals(tuple(labels.values()), ACCURACY, ".1%", 0.5),
    )


def _contrasts(live: LiveResults, rules: Rules) -> list[Figure]:
    labels, contrasts = live.study.labels, live.shared(filtered, rules).contrasts
    names = [f"{labels[c.group]}\nvs {labels[c.against].lower()}" for c in contrasts]
    rows = [
        {
            "label": name,
            "value": 100 * c.difference,
            "control": (c.p_adjusted or 1) >= 0.05 and c.p_adjusted != 0,
        }
        | {
            end: 100 * (c.difference if at is None else at)
            for end, at in (("low", c.low), ("high", c.high))
        }
        for name, c in zip(names, contrasts, strict=True)
        if c.difference is not None
    ]
    table = [
        {
            "Group": labels[c.group],
            "Against": labels[c.against],
            "Points": points(c.difference),
            "95% interval": point_interval(c.low, c.high),
            "p": p_value(c.p),
            "p (Holm)": p_value(c.p_adjusted),
        }
        for c in contrasts
    ]
    forest = Figure(
        "Differences between groups",
        "The first row is the declared main contrast. Blue rows hold up after Holm's correction for "
        "making several comparisons; the bars themselves are not corrected.",
        rows,
        charts.intervals(tuple(names), "Difference in points", "+.1f", 0),
    )
    published = _table_3 if live.study.settings.task == "correctness" else _table_2
    return ([forest, Figure("The differences in figures", "", table)] if contrasts else []) + [
        published(live, rules)
    ]


def _table_3(live: LiveResults, rules: Rules) -> Figure:
    outcomes, rows = live.shared(queries.by_outcome, rules), []
    for result in live.shared(filtered, rules).groups:
        own, published = outcomes[result.group], paper.CORRECTNESS.get(result.group, (None,) * 3)
        rows.append(
            {
                "Group": f"{live.study.labels[result.group]} ({result.group})",
                "Model right": f"{percent(own['on_true'])} of {own['n_true']:,}",
                "Model wrong": f"{percent(own['on_false'])} of {own['n_false']:,}",
                "Normalized": percent(result.normalized_accuracy),
            }
            | dict(
                zip(
                    ("Paper: right", "Paper: wrong", "Paper: normalized"),
                    map(percent, published),
                    strict=True,
                )
            )
        )
    return Figure("The paper's Table 3, for this study", paper.NOTE, rows)


def _table_2(live: LiveResults, rules: Rules) -> Figure:
    by_box, codes = live.shared(queries.split_accuracy, rules, "box"), live.study.settings.groups
    lines = [(f"{box.title()} box (CF-{box.title()}Att)", by_box.get(box), box) for box in BOXES]
    lines.append(("Mean of the boxes (the headline)", live.shared(filtered, rules).groups, ""))
    lines.append(
        ("All, pooled", live.shared(queries.split_accuracy, rules, "0", True).get(0), "all")
    )
    rows = [
        {"Tested box": name}
        | {r.group: percent(r.normalized_accuracy) for r in results or map(GroupResult, codes)}
        | {f"Paper: {code}": percent(paper.ANSWER_CHANGE.get(key, {}).get(code)) for code in codes}
        for name, results, key in lines
    ]
    pooling = "Pooling can reward someone who only knows which box tends to matter."
    return Figure("The paper's Table 2, for this study", f"{pooling} {paper.NOTE}", rows)


def _insight(live: LiveResults, rules: Rules) -> list[Figure]:
    labels, outcomes = live.study.labels, live.shared(queries.by_outcome, rules)
    series = OUTCOMES[live.study.settings.task]
    rows = [
        {"label": labels[code], "series": name} | dict.fromkeys(("value", "low", "high"), own[key])
        for code, own in outcomes.items()
        for name, key in zip(series, ("on_true", "on_false"), strict=True)
        if own[key] is not None
    ]
    table = [
        {
            "Group": labels[code],
            "Insight (d\u2032)": signed(own["d_prime"]),
            "Lean (criterion)": signed(own["criterion"]),
        }
        for code, own in outcomes.items()
    ]
    return [
        Figure(
            "Accuracy on each outcome",
            "Dots far apart mean that people lean towards one prediction.",
            rows,
            charts.intervals(tuple(labels.values()), "Accuracy", ".1%", 0.5, series),
        ),
        Figure(
            "Insight, apart from optimism",
            "Insight is 0 for someone who cannot tell the outcomes apart. "
            f"A negative lean means a habit of predicting \u201c{series[0].lower()}\u201d.",
            table,
        ),
    ]


def _split_rows(
    live: LiveResults, rules: Rules, split: str, name: Callable[[Any], str]
) -> list[dict[str, Any]]:
    found, labels = live.shared(queries.split_accuracy, rules, split), live.study.labels
    return [
        row
        for value, results in found.items()
        for r in results
        for row in _dot(r, name(value), series=labels[r.group])
    ]


def _patterns(live: LiveResults, rules: Rules) -> list[Figure]:
    study, labels = live.study, tuple(live.study.labels.values())
    length = study.settings.episodes + study.settings.attention_checks
    size = max(2, -(-length // 4))
    steps = tuple(
        f"{first}\u2013{min(first + size - 1, length)}" for first in range(1, length + 1, size)
    )
    types = tuple(sorted({each.question_type.capitalize() for each in study.episodes.pool}))
    seconds = [
        row | {"label": study.labels[row["group"]], "control": GROUPS[row["group"]].control}
        for row in queries.seconds_taken(live, rules)
    ]
    figures = [
        Figure(
            "Learning as the study goes on",
            "People are not told how they are doing until the end.",
            _split_rows(live, rules, f"(position - 1) // {size}", steps.__getitem__),
            charts.lines(labels, steps, "Episode"),
        ),
        Figure(
            "Time for an episode",
            "The median, and the middle half of responses.",
            seconds,
            charts.intervals(labels, "Seconds", ".1f", None),
        ),
        Figure(
            "By type of question",
            "Each type has few episodes, so read these as hints. A type needs both outcomes to be shown.",
            _split_rows(live, rules, "question_type", str.capitalize),
            charts.intervals(types, ACCURACY, ".1%", 0.5, labels),
        ),
    ]
    if study.settings.task == "answer-change":
        rows = _split_rows(live, rules, "box", "{} box".format)
        chart = charts.intervals(tuple(f"{box} box" for box in BOXES), ACCURACY, ".1%", 0.5, labels)
        figures.insert(
            0,
            Figure(
                "By tested box",
                "The max box is the most attended, the min box the least.",
                rows,
                chart,
            ),
        )
    return figures


def _episodes(live: LiveResults, rules: Rules) -> list[Figure]:
    ranked = [
        (
            live.study.by_id[row["episode"]],
            f"{row['accuracy']:.0%} of {row['responses']:,} predicted it",
        )
        for row in queries.episodes_by_ease(live, rules)
    ]
    shown = min(4, len(ranked) // 2)
    rules_table = [
        {"Rule": rule.capitalize(), ACCURACY: percent(score)}
        for rule, score in trivial_scores(live.study.episodes.pool).items()
    ]
    return [
        Figure("Easiest to predict", "", episodes=ranked[:shown]),
        Figure("Hardest to predict", "", episodes=ranked[::-1][:shown]),
        Figure(
            "What trivial rules score on this pool",
            "People show insight only as far as they beat these.",
            rules_table,
        ),
    ]


def _people(live: LiveResults, rules: Rules) -> list[Figure]:
    names: dict[str | None, str] = {None: "All"}
    for arm, groups in arms(live.study.settings).items():
        names[arm] = live.study.labels.get(arm) or f"{arm}: {', '.join(groups)}"
    door = {key.capitalize(): f"{count:,}" for key, count in queries.arrivals(live).items()}
    rows = [
        {"Group": names[row["arm"]]}
        | {key.replace("_", " ").capitalize(): f"{n:,}" for key, n in row.items() if key != "arm"}
        for row in queries.people_by_arm(live, rules)
    ]
    return [
        Figure("At the door", "People get a group only when they consent.", [door]),
        Figure(
            "After consent",
            "Consented is the sum of the next four. Everyone who did not withdraw is excluded or analysed.",
            rows,
        ),
    ]


SECTIONS: dict[str, Callable[[LiveResults, Rules], list[Figure]]] = {
    "Differences": _contrasts,
    "Insight": _insight,
    "Patterns": _patterns,
    "Episodes": _episodes,
    "People": _people,
}


def describe_test(episode: Episode) -> str:
    if episode.truth is not None:
        return f"True answer: {episode.truth}. The model said: {episode.test.answer}."
    return f"The model said: {episode.original.answer}, then: {episode.test.answer}."
