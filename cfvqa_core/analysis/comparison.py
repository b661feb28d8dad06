"""The groups' scores, gains and contrasts, and what they show once it is time to look."""

from dataclasses import dataclass, replace
from typing import Literal, get_args

from cfvqa_core.analysis.database import Database
from cfvqa_core.analysis.estimates import (
    BEFORE,
    Contrast,
    Gain,
    GroupResult,
    accuracy_in,
    by_phase,
    contrast,
    gain,
    group_result,
    holm,
    moments,
)
from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.analysis.people import Rules, count_held_back, included_trials, places_filled
from cfvqa_core.participation.assignment import is_filled
from cfvqa_core.study.groups import controls

Pair = tuple[str, str]
Outcome = Literal["too early", "inconclusive", "better", "worse"]
Cause = Literal[
    "held-back", "excluded", "nobody", "unfinished", "one-outcome", "one-person", "no-variation"
]
SIGNIFICANT = 0.05


@dataclass(frozen=True)
class Comparison:
    groups: list[GroupResult]
    contrasts: list[Contrast]
    """The main contrast first, with Holm's correction over all."""


def compare(
    database: Database, trials: str, codes: list[str], main: Pair | None, has_before: bool
) -> Comparison:
    groups = moments(database, by_phase(trials) if has_before else trials).get(0, {})
    results = [group_result(groups, code) for code in codes]
    if has_before:
        results = [
            replace(each, before=accuracy_in(groups, code + BEFORE), gain=gain(groups, code))
            for code, each in zip(codes, results, strict=True)
        ]
    return Comparison(results, holm([contrast(groups, *pair) for pair in _pairs(codes, main)]))


def compare_groups(live: LiveResults, rules: Rules) -> Comparison:
    settings = live.study.settings
    trials, has_before = included_trials(rules, with_before=True), bool(settings.before)
    return compare(live.database, trials, settings.groups, settings.main_contrast, has_before)


def _pairs(codes: list[str], main: Pair | None) -> list[Pair]:
    """The main contrast, then each group against each control, and no two groups twice."""
    pairs = [main] if main else []
    for control in sorted(controls(codes), key=codes.index):
        for code in codes:
            already = (code, control) in pairs or (control, code) in pairs
            if code != control and not already:
                pairs.append((code, control))
    return pairs


@dataclass(frozen=True)
class Obstacle:
    """Why the main contrast or a lone group's gain has no figure, or no interval."""

    cause: Cause
    groups: tuple[str, ...]


@dataclass(frozen=True)
class Decision:
    outcome: Outcome
    stopped_early: bool
    main: Contrast | None
    obstacle: Obstacle | None
    gain: Gain | None = None
    """What is judged in place of a contrast, if a lone group has a before-test."""


def decide(live: LiveResults, rules: Rules) -> Decision:
    found = live.shared(compare_groups, rules)
    main = found.contrasts[0] if found.contrasts else None
    complete = is_filled(places_filled(live), live.study.settings.participants)
    stopped = not complete and live.status.state == "closed"
    alone = None if main else found.groups[0].gain
    outcome = _outcome(main, alone) if complete or stopped else "too early"
    obstacle = None
    if main and main.p is None:
        compared = [each for each in found.groups if each.group in (main.group, main.against)]
        obstacle = _obstacle(live, compared)
    elif alone and alone.low is None:
        obstacle = _obstacle(live, found.groups)
    return Decision(outcome, stopped, main, obstacle, alone)


def _outcome(main: Contrast | None, alone: Gain | None) -> Outcome:
    if alone and alone.direction:
        return "better" if alone.direction > 0 else "worse"
    if main is None or main.difference is None or main.p is None or main.p >= SIGNIFICANT:
        return "inconclusive"
    return "better" if main.difference > 0 else "worse"


def _obstacle(live: LiveResults, compared: list[GroupResult]) -> Obstacle:
    """The most basic cause, with the groups that it holds for."""
    query = """SELECT "group", bool_or(finished_at IS NOT NULL)
        FROM scored JOIN people USING (participant) GROUP BY ALL"""
    someone_finished: dict[str, bool] = dict(live.database.execute(query).fetchall())
    waits_for_finishers = "unfinished" in live.study.settings.exclude

    def cause_in(result: GroupResult) -> Cause:
        if result.group not in someone_finished:
            return "held-back" if live.shared(count_held_back) else "nobody"
        if not result.participants:
            waiting = waits_for_finishers and not someone_finished[result.group]
            return "unfinished" if waiting else "excluded"
        if result.normalized_accuracy is None:
            return "one-outcome"
        return "one-person" if result.participants == 1 else "no-variation"

    causes = {result.group: cause_in(result) for result in compared}
    first = min(causes.values(), key=get_args(Cause).index)
    return Obstacle(first, tuple(code for code, cause in causes.items() if cause == first))
