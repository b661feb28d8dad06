"""What the main contrast shows, once it is time to look."""

from dataclasses import dataclass
from typing import Literal, get_args

from cfvqa_core.analysis.comparison import compare_groups
from cfvqa_core.analysis.estimates import Contrast, GroupResult
from cfvqa_core.analysis.exclusions import Rules
from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.participation.assignment import is_filled

Outcome = Literal["too early", "inconclusive", "better", "worse"]
Cause = Literal["excluded", "nobody", "unfinished", "one-outcome", "one-person", "no-variation"]
SIGNIFICANT = 0.05


@dataclass(frozen=True)
class Obstacle:
    """Why the main contrast has no difference, or no interval."""

    cause: Cause
    groups: tuple[str, ...]


@dataclass(frozen=True)
class Decision:
    outcome: Outcome
    stopped_early: bool
    main: Contrast | None
    finished: int
    obstacle: Obstacle | None


def decide(live: LiveResults, rules: Rules) -> Decision:
    found = live.shared(compare_groups, rules)
    main = found.contrasts[0] if found.contrasts else None
    query = "SELECT arm, count(finished_at) FROM people GROUP BY arm"
    finished: dict[str, int] = dict(live.database.execute(query).fetchall())
    complete = is_filled(live.study.settings, finished)
    stopped = not complete and live.status.state == "closed"
    outcome = _outcome(main) if complete or stopped else "too early"
    obstacle = None
    if main and main.p is None:
        compared = [each for each in found.groups if each.group in (main.group, main.against)]
        obstacle = _obstacle(live, compared)
    return Decision(outcome, stopped, main, sum(finished.values()), obstacle)


def _outcome(main: Contrast | None) -> Outcome:
    if main is None or main.difference is None or main.p is None or main.p >= SIGNIFICANT:
        return "inconclusive"
    return "better" if main.difference > 0 else "worse"


def _obstacle(live: LiveResults, compared: list[GroupResult]) -> Obstacle:
    """The most basic cause, with the groups that it holds for."""
    query = """SELECT "group", bool_or(finished_at IS NOT NULL)
        FROM trials JOIN people USING (participant) GROUP BY ALL"""
    someone_finished: dict[str, bool] = dict(live.database.execute(query).fetchall())
    waits_for_finishers = "unfinished" in live.study.settings.exclude

    def cause_in(result: GroupResult) -> Cause:
        if result.group not in someone_finished:
            return "nobody"
        if not result.participants:
            waiting = waits_for_finishers and not someone_finished[result.group]
            return "unfinished" if waiting else "excluded"
        if result.normalized_accuracy is None:
            return "one-outcome"
        return "one-person" if result.participants == 1 else "no-variation"

    causes = {result.group: cause_in(result) for result in compared}
    first = min(causes.values(), key=get_args(Cause).index)
    return Obstacle(first, tuple(code for code, cause in causes.items() if cause == first))
