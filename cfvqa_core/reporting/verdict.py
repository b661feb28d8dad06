"""The verdict on the main contrast, in words."""

from dataclasses import dataclass

from cfvqa_core.analysis.decision import Decision, Outcome, decide
from cfvqa_core.analysis.exclusions import Rules
from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.reporting import wording

_TITLES = {
    "too early": "Too early",
    "inconclusive": "Inconclusive",
    "better": "A clear gain",
    "worse": "A clear loss",
}


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    stopped_early: bool
    title: str
    sentence: str
    finished: int
    planned: int


def verdict(live: LiveResults, rules: Rules) -> Verdict:
    decision = live.shared(decide, rules)
    title = _TITLES[decision.outcome]
    return Verdict(
        decision.outcome,
        decision.stopped_early,
        f"{title} (stopped early)" if decision.stopped_early else title,
        _sentence(decision, live.study.labels, "simulated people" if live.simulated else "people"),
        decision.finished,
        live.study.settings.participants,
    )


def _sentence(decision: Decision, labels: dict[str, str], people: str) -> str:
    if not (main := decision.main):
        return "This study has one group, so there is nothing to compare."
    group, against = labels[main.group].lower(), labels[main.against].lower()
    if main.difference is None:
        return f"There are not yet enough responses to compare {group} with {against}."
    who = f"So far, {people}" if decision.outcome == "too early" else people.capitalize()
    direction = "better" if main.difference >= 0 else "worse"
    change = f"{abs(main.difference) * 100:.1f} points {direction}"
    sure = (
        f"95% interval {wording.point_interval(main.low, main.high)}"
        if main.low is not None
        else "too few people for an interval"
    )
    chance = ", which could be chance" if decision.outcome == "inconclusive" else ""
    return f"{who} predicted the model {change} with {group} than with {against} ({sure}){chance}."
