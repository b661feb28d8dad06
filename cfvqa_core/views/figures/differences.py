"""The contrasts between groups."""

from cfvqa_core.analysis.comparison import SIGNIFICANT, compare_groups
from cfvqa_core.analysis.estimates import Contrast
from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.analysis.people import Rules
from cfvqa_core.views import charts
from cfvqa_core.views.figures.figure import Figure, dot
from cfvqa_core.views.figures.paper import beside_the_paper
from cfvqa_core.views.wording import in_sentence, p_value, point_interval, points


def figures(live: LiveResults, rules: Rules) -> list[Figure]:
    contrasts, labels = live.shared(compare_groups, rules).contrasts, live.study.labels
    compared = [_chart(contrasts, labels), _table(contrasts, labels)] if contrasts else []
    return [*compared, beside_the_paper(live, rules)]


def _chart(contrasts: list[Contrast], labels: dict[str, str]) -> Figure:
    names, rows = [], []
    for each in contrasts:
        names.append(f"{labels[each.group]}\nvs {in_sentence(labels[each.against])}")
        holds = each.p_adjusted is not None and each.p_adjusted < SIGNIFICANT
        in_points = [
            None if at is None else 100 * at for at in (each.difference, each.low, each.high)
        ]
        rows += dot(names[-1], *in_points, control=not holds)
    return Figure(
        "Differences between groups",
        "The first row is the declared main contrast. Blue rows hold up after Holm's correction for "
        "making several comparisons; the bars themselves are not corrected.",
        rows,
        charts.intervals(tuple(names), "Difference in points", "+.1f", 0),
    )


def _table(contrasts: list[Contrast], labels: dict[str, str]) -> Figure:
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
    return Figure("The differences in figures", "", rows)
