"""The first chart: how well each group did."""

from cfvqa_core.analysis.comparison import compare_groups
from cfvqa_core.analysis.exclusions import Rules
from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.authoring.tasks import task_named
from cfvqa_core.reporting import charts
from cfvqa_core.reporting.figures.figure import ACCURACY, Figure, accuracy_dot


def groups_figure(live: LiveResults, rules: Rules) -> Figure:
    settings = live.study.settings
    labels = {code: f"{label}\n{code}" for code, label in live.study.labels.items()}
    rows = []
    for result in live.shared(compare_groups, rules).groups:
        control = settings.group_table[result.group].control
        rows += accuracy_dot(result, labels[result.group], control=control)
    caption = ["Dots are normalized accuracy, on which guessing scores 50% (the dashed line)."]
    if task_named(settings.task).tests_an_edit:
        caption.append("It is averaged over the tested boxes.")
    caption.append("Bars are 95% intervals, from a group's second person on.")
    caption.append("Control groups are grey.")
    chart = charts.intervals(tuple(labels.values()), ACCURACY, ".1%", 0.5)
    return Figure("How well each group predicts the model", " ".join(caption), rows, chart)
