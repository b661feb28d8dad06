"""The first chart: how well each group did, beside what a simple observer would."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from cfvqa_core.analysis.comparison import compare_groups
from cfvqa_core.analysis.estimates import GroupResult
from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.analysis.people import Rules
from cfvqa_core.authoring.tasks import task_named
from cfvqa_core.views import charts
from cfvqa_core.views.figures.figure import ACCURACY, Figure, accuracy_dot, dot
from cfvqa_core.views.wording import percent

OBSERVERS = {
    "test_alone": "A simple observer\nfrom the test alone",
    "lesson": "A simple observer\nfollowing the lesson",
}


def groups_figure(live: LiveResults, rules: Rules) -> Figure:
    study = live.study
    controls = [code for code, group in study.settings.group_table.items() if group.control]
    results = live.shared(compare_groups, rules).groups
    figure = accuracy_figure(results, study.labels, controls, study.manifest.references)
    if task_named(study.settings.task).tests_an_edit:
        return replace(
            figure, caption=f"{figure.caption} Scores are averaged over the tested regions."
        )
    return figure


def accuracy_figure(
    results: Sequence[GroupResult],
    labels: Mapping[str, str],
    controls: Collection[str] = (),
    references: Mapping[str, float | None] | None = None,
) -> Figure:
    names = {code: label if label == code else f"{label}\n{code}" for code, label in labels.items()}
    rows = [row for result in results for row in accuracy_dot(result, names[result.group])]
    scores = {label: (references or {}).get(key) for key, label in OBSERVERS.items()}
    observers = [row for label, score in scores.items() for row in dot(label, score, None, None)]
    caption = [
        "Marks are normalized accuracy, on which guessing scores 50% (the dashed line).",
        "Bars are 95% intervals.",
    ]
    if controls:
        caption.append("Control groups are hollow.")
    if observers:
        caption.append("The simple observer (diamonds) is a program's score on these episodes.")
    series = charts.Series(tuple(names.values()), tuple(names[code] for code in controls))
    chart = charts.groups(series, ACCURACY, ".1%", 0.5, tuple(row["label"] for row in observers))
    rows = rows + observers if rows else []
    spoken = "; ".join(f"{' '.join(row['label'].split())}: {percent(row['value'])}" for row in rows)
    title = "How well each group predicts the model"
    return Figure(title, " ".join(caption), rows, chart, alternative=spoken)
