"""What changed between the before-test and the after-test: card by card, and in people's trust."""

from dataclasses import dataclass
from typing import Literal

from cfvqa_core.analysis.database import Database, records
from cfvqa_core.analysis.estimates import BEFORE, Gain, accuracy_in, by_phase, gain, moments
from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.analysis.people import Rules, included_trials

KNOWN = 0.8  # from this score before the lesson, a card had little left to teach
ALIKE = 2 / 3
CardStatus = Literal["learnt", "known already", "not clearly learnt", "not tested"]
TrustChange = Literal[
    "doubts wrong", "believes right", "less", "more", "shifted", "worse", "unclear"
]


@dataclass(frozen=True)
class CardResult:
    """How well a group's guesses told a card's tests from those where the lesson says the opposite.

    Any fixed guess scores a half, so trusting less learns no card.
    """

    group: str
    card: int
    """From 1."""
    status: CardStatus
    before: float | None
    after: float | None
    gain: Gain


@dataclass(frozen=True)
class Trust:
    """The shares of wrong and of right answers that a group expected to be right."""

    group: str
    change: TrustChange
    wrong_before: float
    wrong_after: float
    right_before: float
    right_after: float
    overall: Gain
    """In the mean of the two shares."""


def cards_learnt(live: LiveResults, rules: Rules) -> list[CardResult]:
    """For each group that was taught."""
    settings, lesson = live.study.settings, live.study.manifest.lesson
    if not (settings.before and lesson):
        return []
    taught = [code for code, group in settings.group_table.items() if group.examples == "lesson"]
    trials, results = by_phase(included_trials(rules, with_before=True)), []
    for number, card in enumerate(lesson.cards, 1):
        both_sides = f"""SELECT * REPLACE (taught AS outcome) FROM ({trials})
            WHERE card = {number} OR taught <> {card.expect}"""
        groups = moments(live.database, both_sides).get(0, {})
        for code in taught:
            before, after = accuracy_in(groups, code + BEFORE), accuracy_in(groups, code)
            change = gain(groups, code)
            results.append(
                CardResult(code, number, _status(before, after, change), before, after, change)
            )
    return sorted(results, key=lambda each: taught.index(each.group))


def _status(before: float | None, after: float | None, change: Gain) -> CardStatus:
    if before is None or after is None:
        return "not tested"
    if change.direction > 0:
        return "learnt"
    return "known already" if min(before, after) >= KNOWN else "not clearly learnt"


def trust_of_groups(live: LiveResults, rules: Rules) -> list[Trust]:
    """Only the correctness task is about trust."""
    settings = live.study.settings
    if not settings.before or settings.task != "correctness":
        return []
    return trust(live.database, included_trials(rules, with_before=True), settings.groups)


def trust(database: Database, trials: str, codes: list[str]) -> list[Trust]:
    """For the groups that met both outcomes in both tests."""
    trials = by_phase(trials)
    query = f'SELECT "group", outcome, avg(guess::INT) AS share FROM ({trials}) GROUP BY ALL'
    shares = {(row["group"], row["outcome"]): row["share"] for row in records(database, query)}
    scores = moments(database, trials).get(0, {})
    # With these guesses a hit is a prediction of "right", so the score is the mean trust.
    trusting = moments(database, f"SELECT * REPLACE (guess = outcome AS guess) FROM ({trials})")
    found = []
    for code in codes:
        cells = [(name, outcome) for outcome in (False, True) for name in (code + BEFORE, code)]
        if all(cell in shares for cell in cells):
            wrong_before, wrong_after, right_before, right_after = (shares[each] for each in cells)
            overall = gain(trusting[0], code)
            fall, rise = wrong_before - wrong_after, right_after - right_before
            change = _change(gain(scores, code), overall, fall, rise)
            found.append(
                Trust(code, change, wrong_before, wrong_after, right_before, right_after, overall)
            )
    return found


def _change(score: Gain, overall: Gain, fall_on_wrong: float, rise_on_right: float) -> TrustChange:
    if score.direction > 0:  # which is half the sum of the two, so one of them is above nothing
        return "doubts wrong" if fall_on_wrong >= rise_on_right / 2 else "believes right"
    if score.direction < 0:
        return "worse"
    if not overall.direction:
        return "unclear"
    # A gain that is not clear may still be real, so "merely" also needs both shares to move alike.
    smaller, larger = sorted((abs(fall_on_wrong), abs(rise_on_right)))
    if fall_on_wrong * rise_on_right >= 0 or smaller < larger * ALIKE:
        return "shifted"
    return "less" if overall.direction < 0 else "more"
