"""What a before-test tells, in sentences: the gains, the cards that were learnt, and trust."""

from collections.abc import Mapping, Sequence
from typing import get_args

from cfvqa_core.analysis.estimates import GroupResult
from cfvqa_core.analysis.learning import CardResult, CardStatus, Trust, TrustChange
from cfvqa_core.views.wording import percent, point_interval, points

_TRUST: dict[TrustChange, str] = {
    "doubts wrong": "People trusted fewer wrong answers, and did not merely trust less.",
    "believes right": "People gained mainly by trusting more of the right answers.",
    "less": "People merely trusted less, with no clear gain in telling right from wrong.",
    "more": "People merely trusted more, with no clear gain in telling right from wrong.",
    "shifted": "People's trust moved, and it is not clear whether they tell right from wrong better.",
    "worse": "People got worse at telling right answers from wrong ones.",
    "unclear": "There is no clear change in what people trusted.",
}


def describe_gains(groups: Sequence[GroupResult], labels: Mapping[str, str]) -> str:
    sentences = []
    for each in groups:
        if each.gain and each.gain.estimate is not None:
            interval = point_interval(each.gain.low, each.gain.high)
            sure = "with no interval" if each.gain.low is None else f"95% interval {interval}"
            sentences.append(
                f"{labels[each.group]}: {points(each.gain.estimate)} points ({sure}), from "
                f"{percent(each.before)} to {percent(each.normalized_accuracy)}."
            )
    return " ".join(sentences)


def describe_cards(cards: Sequence[CardResult], labels: Mapping[str, str]) -> str:
    """By number alone, since a reader may yet take part."""
    groups = dict.fromkeys(each.group for each in cards if each.status != "not tested")
    sentences = []
    for group in groups:
        sentences += [f"{labels[group]}:"] * (len(labels) > 1)
        for status in get_args(CardStatus):
            numbers = [str(c.card) for c in cards if (c.group, c.status) == (group, status)]
            if len(numbers) == 1:
                sentences.append(f"Card {numbers[0]} was {status}.")
            elif numbers:
                sentences.append(
                    f"Cards {', '.join(numbers[:-1])} and {numbers[-1]} were {status}."
                )
    return " ".join(sentences)


def describe_trust(groups: Sequence[Trust], labels: Mapping[str, str]) -> str:
    sentences = []
    for each in groups:
        sentences += [f"{labels[each.group]}:"] * (len(labels) > 1)
        sentences.append(
            f"{_TRUST[each.change]} Trust went from {each.wrong_before:.0%} to "
            f"{each.wrong_after:.0%} of wrong answers, and from {each.right_before:.0%} to "
            f"{each.right_after:.0%} of right ones."
        )
    return " ".join(sentences)
