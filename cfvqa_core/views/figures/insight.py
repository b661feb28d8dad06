"""Whether people tell the outcomes apart, or only lean towards one."""

from cfvqa_core.analysis.accuracy import ByOutcome, by_outcome
from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.analysis.people import Rules
from cfvqa_core.authoring.tasks import task_named
from cfvqa_core.views import charts
from cfvqa_core.views.figures.figure import Figure, dot
from cfvqa_core.views.wording import signed


def figures(live: LiveResults, rules: Rules) -> list[Figure]:
    labels, outcomes = live.study.labels, task_named(live.study.settings.task).outcomes
    groups = {labels[code]: own for code, own in live.shared(by_outcome, rules).items()}
    return [_on_each_outcome(groups, outcomes), _apart_from_optimism(groups, outcomes[0])]


def _on_each_outcome(groups: dict[str, ByOutcome], outcomes: tuple[str, str]) -> Figure:
    rows = []
    for label, own in groups.items():
        for outcome, accuracy in zip(outcomes, (own.on_true, own.on_false), strict=True):
            rows += dot(label, accuracy, None, None, series=outcome)
    return Figure(
        "Accuracy on each outcome",
        "Marks far apart mean that people lean towards one prediction.",
        rows,
        charts.intervals(tuple(groups), "Accuracy", ".1%", 0.5, outcomes),
    )


def _apart_from_optimism(groups: dict[str, ByOutcome], true_outcome: str) -> Figure:
    rows = [
        {
            "Group": label,
            "Insight (d\u2032)": signed(own.d_prime),
            "Lean (criterion)": signed(own.criterion),
        }
        for label, own in groups.items()
    ]
    return Figure(
        "Insight, apart from optimism",
        "Insight is 0 for someone who cannot tell the outcomes apart. "
        f"A negative lean means a habit of predicting \u201c{true_outcome.lower()}\u201d.",
        rows,
    )
