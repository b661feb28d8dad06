"""What results come to: the groups, the contrasts, and the verdict on the main one in words."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field

from cfvqa_core.analysis.comparison import Cause, Decision, Outcome, compare, compare_groups, decide
from cfvqa_core.analysis.estimates import Contrast, GroupResult, moments
from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.analysis.people import (
    BY_HAND,
    Rules,
    excluded_by_hand,
    headcount,
    study_rules,
    taking_part_now,
)
from cfvqa_core.analysis.trials_file import TrialsFile
from cfvqa_core.study.groups import default_contrast
from cfvqa_core.views.document import Overview
from cfvqa_core.views.wording import (
    EXCLUDED,
    SIMULATED,
    count_of,
    in_sentence,
    point_interval,
    quoted,
)

TIE = 0.0005  # a smaller difference reads as 0.0 points
_TITLES = {
    "too early": "Too early",
    "inconclusive": "Inconclusive",
    "better": "A clear gain",
    "worse": "A clear loss",
}
_CAUSES: dict[Cause, str] = {
    "excluded": "everyone who took part in {groups} is excluded",
    "nobody": "there are no responses in {groups}",
    "unfinished": "nobody in {groups} has finished",
    "one-outcome": "the responses in {groups} do not cover both outcomes",
    "one-person": "only one person counts in {groups}",
    "no-variation": "scores do not vary within the groups",
}
Source = LiveResults | TrialsFile


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    stopped_early: bool
    title: str
    sentence: str
    finished: int
    planned: int
    counted: int
    excluded: int
    excluded_by: dict[str, int]

    @property
    def headcount(self) -> str:
        """How many finished, how many the verdict rests on, and how many were excluded."""
        if self.finished <= self.planned:
            planned = count_of(self.planned, "planned person has", "planned people have")
            said = f"{self.finished:,} of {planned} finished."
        else:
            said = f"{self.finished:,} people have finished, for {count_of(self.planned, 'place')}."
        if self.finished or self.counted or self.excluded:
            said += f" {count_of(self.counted, 'person counts', 'people count')}."
        if self.excluded:
            reasons = [f"{n:,} {EXCLUDED[rule]}" for rule, n in self.excluded_by.items()]
            said += f" {count_of(self.excluded, 'was', 'were')} excluded: {', '.join(reasons)}."
        if sum(self.excluded_by.values()) > self.excluded:
            said += " A person can have more than one reason."
        return said


@dataclass(frozen=True)
class HandExclusions:
    """How many people the organiser excluded by hand, and the verdict if they are counted."""

    people: int
    verdict_with_them: Verdict

    @property
    def sentence(self) -> str:
        verb = "was" if self.people == 1 else "were"
        return (
            f"{count_of(self.people, 'person', 'people')} {verb} excluded by hand. Without such "
            f"exclusions the verdict is: {self.verdict_with_them.title}. "
            f"{self.verdict_with_them.sentence}"
        )


def verdict(live: LiveResults, rules: Rules) -> Verdict:
    decision = live.shared(decide, rules)
    title = _TITLES[decision.outcome]
    return Verdict(
        decision.outcome,
        decision.stopped_early,
        f"{title} (stopped early)" if decision.stopped_early else title,
        _sentence(decision, live.study.labels, "simulated people" if live.simulated else "people"),
        planned=live.study.settings.participants,
        **asdict(live.shared(headcount, rules)),
    )


def hand_exclusions(live: LiveResults) -> HandExclusions | None:
    if not (people := len(live.shared(excluded_by_hand))):
        return None
    return HandExclusions(people, verdict(live, study_rules(live) - {BY_HAND}))


def describe_obstacle(decision: Decision, labels: Mapping[str, str]) -> str:
    """Completes "because", when the main contrast has no difference or no interval."""
    if not (obstacle := decision.obstacle):
        return ""
    one = f"the group {quoted(labels[obstacle.groups[0]])}"
    both = "each group" if obstacle.cause == "one-person" else "either group"
    return _CAUSES[obstacle.cause].format(groups=one if len(obstacle.groups) == 1 else both)


def _sentence(decision: Decision, labels: Mapping[str, str], people: str) -> str:
    if not (main := decision.main):
        return "This study has one group, so there is nothing to compare."
    group, against = in_sentence(labels[main.group]), in_sentence(labels[main.against])
    early, because = decision.outcome == "too early", describe_obstacle(decision, labels)
    if main.difference is None:
        return f"There is {'not yet a' if early else 'no'} way to compare {group} with {against}: {because}."
    who = f"So far, {people}" if early else people.capitalize()
    tied = abs(main.difference) < TIE
    if tied:
        found = f"{who} predicted the model equally well with {group} and with {against}"
    else:
        change = f"{abs(main.difference) * 100:.1f} points {'better' if main.difference > 0 else 'worse'}"
        found = f"{who} predicted the model {change} with {group} than with {against}"
    if because:
        return f"{found}. There is no interval, because {because}."
    found += f" (95% interval {point_interval(main.low, main.high)})"
    if decision.outcome != "inconclusive":
        return f"{found}."
    return (
        f"{found}, but a real difference could lie in that range."
        if tied
        else f"{found}, which could be chance."
    )


@dataclass(frozen=True)
class Summary:
    groups: list[GroupResult]
    contrasts: list[Contrast]
    simulated: bool
    verdict: Verdict | None = None
    excluded_by_hand: HandExclusions | None = None
    taking_part_now: int = 0
    references: dict[str, float | None] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    @property
    def notices(self) -> list[str]:
        return [SIMULATED, *self.warnings] if self.simulated else self.warnings

    @property
    def overviews(self) -> list[Overview]:
        """A trials file has none, since it declares no plan."""
        if not self.verdict:
            return []
        lines = {self.verdict.title: self.verdict.sentence, "People": self.verdict.headcount}
        if self.excluded_by_hand:
            lines["Exclusions"] = self.excluded_by_hand.sentence
        return [Overview(lines, outcome=self.verdict.outcome)]


def summarise(live: LiveResults) -> Summary:
    """The results under the study's own exclusions, with the verdict."""
    rules = study_rules(live)
    found = live.shared(compare_groups, rules)
    return Summary(
        found.groups,
        found.contrasts,
        live.simulated,
        verdict(live, rules),
        hand_exclusions(live),
        taking_part_now(live),
        live.study.manifest.references,
    )


def summarise_source(source: Source) -> Summary:
    if isinstance(source, LiveResults):
        return source.shared(summarise)
    groups = moments(source.database, "SELECT *, 0 AS split FROM trials")[0]
    found = compare(groups, source.groups, default_contrast(source.groups))
    return Summary(found.groups, found.contrasts, source.simulated, warnings=_warnings(source))


def _warnings(file: TrialsFile) -> list[str]:
    warnings = []
    if file.repeats:
        again, first = file.repeats[0]
        warnings.append(
            f"{count_of(len(file.repeats), 'row is', 'rows are')} duplicated, with the participant, "
            f"group and episode of an earlier row: {again} repeats {first}. Only the first response "
            "counts. To count a second showing, give it an episode id of its own."
        )
    if file.respellings:
        other, first = file.respellings[0]
        warnings.append(
            f"{count_of(len(file.respellings), 'id differs', 'ids differ')} from another only in "
            f"letter case: {other!r} was read as {first!r}. If they are two, rename one."
        )
    return warnings
