"""What the main contrast shows, once it is time to look."""

from dataclasses import dataclass
from typing import Literal

from cfvqa_core.analysis.comparison import compare_groups
from cfvqa_core.analysis.estimates import Contrast
from cfvqa_core.analysis.exclusions import Rules
from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.participation.assignment import is_filled

Outcome = Literal["too early", "inconclusive", "better", "worse"]
SIGNIFICANT = 0.05


@dataclass(frozen=True)
class Decision:
    outcome: Outcome
    stopped_early: bool
    main: Contrast | None
    finished: int


def decide(live: LiveResults, rules: Rules) -> Decision:
    contrasts = live.shared(compare_groups, rules).contrasts
    main = contrasts[0] if contrasts else None
    query = "SELECT arm, count(finished_at) FROM people GROUP BY arm"
    finished: dict[str, int] = dict(live.database.execute(query).fetchall())
    complete = is_filled(live.study.settings, finished)
    stopped = not complete and live.status.state == "closed"
    outcome = _outcome(main) if complete or stopped else "too early"
    return Decision(outcome, stopped, main, sum(finished.values()))


def _outcome(main: Contrast | None) -> Outcome:
    if main is None or main.difference is None or main.p is None or main.p >= SIGNIFICANT:
        return "inconclusive"
    return "better" if main.difference > 0 else "worse"
