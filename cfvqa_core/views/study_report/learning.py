"""The figures of a study with a before-test: gains, cards and trust."""

from collections.abc import Mapping, Sequence

from cfvqa_core.analysis.estimates import GroupResult
from cfvqa_core.analysis.learning import cards_learnt, trust_of_groups
from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.analysis.people import Rules
from cfvqa_core.participation.wording import card_texts
from cfvqa_core.views import charts
from cfvqa_core.views.study_report.figures import ResultFigure, dot
from cfvqa_core.views.wording import percent, point_interval, points


def gain_figure(results: Sequence[GroupResult], labels: Mapping[str, str]) -> ResultFigure:
    rows = []
    for result in results:
        if gain := result.gain:
            ends = [None if at is None else 100 * at for at in (gain.estimate, gain.low, gain.high)]
            rows += dot(labels[result.group], *ends, control=not gain.direction)
    return ResultFigure(
        "How much each group gained",
        "The after-test less the before-test, in points of normalized accuracy. Bars are 95% "
        "intervals, which allow for other people and other episodes. Grey ones could be chance.",
        charts.intervals(tuple(labels.values()), "Gain in points", "+.1f", 0).of(rows),
    )


def figures(live: LiveResults, rules: Rules) -> list[ResultFigure]:
    return _figures(live, rules, card_texts(live.study))


def figures_without_texts(live: LiveResults, rules: Rules) -> list[ResultFigure]:
    """For a reader who may yet take part."""
    return _figures(
        live, rules, ["(shown once the study has closed)"] * len(card_texts(live.study))
    )


def _figures(live: LiveResults, rules: Rules, texts: Sequence[str]) -> list[ResultFigure]:
    cards = [_cards(live, rules, texts)] if texts else []
    return [*cards, _trust(live, rules)]


def _cards(live: LiveResults, rules: Rules, texts: Sequence[str]) -> ResultFigure:
    labels = live.study.labels
    rows = [
        ({"Group": labels[each.group]} if len(labels) > 1 else {})
        | {
            "Card": f"{each.card}. {texts[each.card - 1]}",
            "Result": each.status.capitalize(),
            "Before": percent(each.before, 0),
            "After": percent(each.after, 0),
            "Points": points(each.gain.estimate),
            "95% interval": point_interval(each.gain.low, each.gain.high),
        }
        for each in live.shared(cards_learnt, rules)
    ]
    return ResultFigure(
        "Which cards were learnt",
        "How well guesses told a card's tests from those where the lesson says the opposite. Any "
        "fixed guess scores 50%. Each card has few tests, so one that was not clearly learnt may "
        "have been learnt all the same.",
        table=rows,
    )


def _trust(live: LiveResults, rules: Rules) -> ResultFigure:
    labels, rows = live.study.labels, []
    names = {
        (code, kind): f"{label}\n{kind} answers"
        if len(labels) > 1
        else f"{kind} answers".capitalize()
        for code, label in labels.items()
        for kind in ("wrong", "right")
    }
    for each in live.shared(trust_of_groups, rules):
        shares = {
            "wrong": (each.wrong_before, each.wrong_after),
            "right": (each.right_before, each.right_after),
        }
        for kind, (before, after) in shares.items():
            rows += dot(names[each.group, kind], before, None, None, series="Before")
            rows += dot(names[each.group, kind], after, None, None, series="After")
    phases = ("Before", "After")
    return ResultFigure(
        "What people trusted",
        "How often people predicted that the model would be right. If they only grew wary, both "
        "rows fall together. If they learnt, the row for wrong answers falls alone.",
        charts.intervals(tuple(names.values()), "Trusted", ".0%", None, phases, phases[:1]).of(
            rows
        ),
    )
