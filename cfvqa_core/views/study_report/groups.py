"""How the groups did: each on its own, against each other, and beside the paper's figures."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from cfvqa_core.analysis.accuracy import by_outcome, pooled_accuracy, split_accuracy
from cfvqa_core.analysis.comparison import SIGNIFICANT, compare_groups
from cfvqa_core.analysis.estimates import Contrast, GroupResult
from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.analysis.people import Rules
from cfvqa_core.authoring.tasks import task_named
from cfvqa_core.study.episodes import BOXES
from cfvqa_core.study.groups import in_sentence
from cfvqa_core.views import charts
from cfvqa_core.views.study_report.figures import ACCURACY, ResultFigure, accuracy_dot, dot
from cfvqa_core.views.study_report.learning import gain_figure
from cfvqa_core.views.wording import p_value, percent, point_interval, points

OBSERVERS = {
    "test_alone": "A simple observer\nfrom the test alone",
    "lesson": "A simple observer\nfollowing the lesson",
}
PAPER_NOTE = (
    "The paper's figures come from another model and other people, so compare patterns, not levels."
)

# Alipour et al. (2021), Table 2: normalized accuracy of Baseline and of Counterfactual, by tested box.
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


def headline_figures(live: LiveResults, rules: Rules) -> list[ResultFigure]:
    """Gains lead, where there is a before-test."""
    scores = live.shared(groups_figure, rules)
    if not live.study.settings.before:
        return [scores]
    gains = gain_figure(live.shared(compare_groups, rules).groups, live.study.labels)
    return [gains, replace(scores, title=f"{scores.title} in the after-test")]


def groups_figure(live: LiveResults, rules: Rules) -> ResultFigure:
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
) -> ResultFigure:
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
    title = "How well each group predicts the model"
    return ResultFigure(title, " ".join(caption), chart.of(rows))


def difference_figures(live: LiveResults, rules: Rules) -> list[ResultFigure]:
    contrasts, labels = live.shared(compare_groups, rules).contrasts, live.study.labels
    compared = (
        [_contrast_chart(contrasts, labels), _contrast_table(contrasts, labels)]
        if contrasts
        else []
    )
    return [*compared, _beside_the_paper(live, rules)]


def _contrast_chart(contrasts: list[Contrast], labels: dict[str, str]) -> ResultFigure:
    names, rows = [], []
    for each in contrasts:
        names.append(f"{labels[each.group]}\nvs {in_sentence(each.against, labels)}")
        holds = each.p_adjusted is not None and each.p_adjusted < SIGNIFICANT
        in_points = [
            None if at is None else 100 * at for at in (each.difference, each.low, each.high)
        ]
        rows += dot(names[-1], *in_points, control=not holds)
    covariate = " Each allows for the before-test." * contrasts[0].allows_for_before
    return ResultFigure(
        "Differences between groups",
        "The first row is the declared main contrast. Blue rows hold up after Holm's correction for "
        f"making several comparisons; the bars themselves are not corrected.{covariate}",
        charts.intervals(tuple(names), "Difference in points", "+.1f", 0).of(rows),
    )


def _contrast_table(contrasts: list[Contrast], labels: dict[str, str]) -> ResultFigure:
    rows = [
        {
            "Group": labels[each.group],
            "Against": labels[each.against],
            "Points": points(each.difference),
            "95% interval": point_interval(each.low, each.high),
            "p": p_value(each.p),
            "p (Holm)": p_value(each.p_adjusted),
        }
        for each in contrasts
    ]
    return ResultFigure("The differences in figures", table=rows)


def _beside_the_paper(live: LiveResults, rules: Rules) -> ResultFigure:
    task = task_named(live.study.settings.task)
    return _table_2(live, rules) if task.tests_an_edit else _table_3(live, rules, task.outcomes)


def _table_3(live: LiveResults, rules: Rules, outcomes: tuple[str, str]) -> ResultFigure:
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
    return ResultFigure("The paper's Table 3, for this study", PAPER_NOTE, table=rows)


def _table_2(live: LiveResults, rules: Rules) -> ResultFigure:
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
    return ResultFigure(
        "The paper's Table 2, for this study", f"{pooling} {PAPER_NOTE}", table=rows
    )
