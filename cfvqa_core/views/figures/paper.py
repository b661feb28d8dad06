"""A study's results beside the figures that Alipour et al. (2021) published."""

from cfvqa_core.analysis.accuracy import by_outcome, pooled_accuracy, split_accuracy
from cfvqa_core.analysis.comparison import compare_groups
from cfvqa_core.analysis.estimates import GroupResult
from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.analysis.people import Rules
from cfvqa_core.authoring.tasks import task_named
from cfvqa_core.study.episodes import BOXES
from cfvqa_core.views.figures.figure import Figure
from cfvqa_core.views.wording import percent

NOTE = (
    "The paper's figures come from another model and other people, so compare patterns, not levels."
)

# Table 2: normalized accuracy of Baseline and of Counterfactual, by tested box.
ANSWER_CHANGE = {
    "min": {"Baseline": 0.5423, "Counterfactual": 0.6252},
    "mid": {"Baseline": 0.5629, "Counterfactual": 0.6638},
    "max": {"Baseline": 0.6291, "Counterfactual": 0.6601},
    "all": {"Baseline": 0.6130, "Counterfactual": 0.6698},
}
# Table 3: accuracy when the model is correct, when it is wrong, and normalized.
CORRECTNESS = {
    "CG-NoExp": (0.7042, 0.4560, 0.5801),
    "CG-RandIQ": (0.7826, 0.4630, 0.6228),
    "CF-HAT": (0.7314, 0.5448, 0.6381),
    "CF-AIAtt": (0.7716, 0.4281, 0.5998),
    "CF-AltImg": (0.8588, 0.4384, 0.6486),
}


def beside_the_paper(live: LiveResults, rules: Rules) -> Figure:
    task = task_named(live.study.settings.task)
    return _table_2(live, rules) if task.tests_an_edit else _table_3(live, rules, task.outcomes)


def _table_3(live: LiveResults, rules: Rules, outcomes: tuple[str, str]) -> Figure:
    rows = []
    for result in live.shared(compare_groups, rules).groups:
        own = live.shared(by_outcome, rules)[result.group]
        right, wrong, normalized = CORRECTNESS.get(result.group, (None, None, None))
        rows.append(
            {
                "Group": f"{live.study.labels[result.group]} ({result.group})",
                outcomes[0]: f"{percent(own.on_true)} of {own.n_true:,}",
                outcomes[1]: f"{percent(own.on_false)} of {own.n_false:,}",
                "Normalized": percent(result.normalized_accuracy),
                "Paper: right": percent(right),
                "Paper: wrong": percent(wrong),
                "Paper: normalized": percent(normalized),
            }
        )
    return Figure("The paper's Table 3, for this study", NOTE, rows)


def _table_2(live: LiveResults, rules: Rules) -> Figure:
    codes = live.study.settings.groups

    def row(
        name: str, own: list[GroupResult] | None, published: dict[str, float]
    ) -> dict[str, str]:
        found = {result.group: result.normalized_accuracy for result in own or []}
        ours = {code: percent(found.get(code)) for code in codes}
        theirs = {f"Paper: {code}": percent(published.get(code)) for code in codes}
        return {"Tested box": name, **ours, **theirs}

    by_box = live.shared(split_accuracy, rules, "box")
    rows = [
        row(f"{box.title()} box (CF-{box.title()}Att)", by_box.get(box), ANSWER_CHANGE[box])
        for box in BOXES
    ]
    headline = live.shared(compare_groups, rules).groups
    rows.append(row("Mean of the boxes (the headline)", headline, {}))
    rows.append(row("All, pooled", pooled_accuracy(live, rules), ANSWER_CHANGE["all"]))
    pooling = "Pooling can reward someone who only knows which box tends to matter."
    return Figure("The paper's Table 2, for this study", f"{pooling} {NOTE}", rows)
