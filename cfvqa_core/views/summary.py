"""What results come to: the groups, their gains and contrasts, the verdict and what was learnt."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import get_args

from cfvqa_core.analysis.comparison import Cause, Decision, Outcome, compare, compare_groups, decide
from cfvqa_core.analysis.estimates import Contrast, Gain, GroupResult
from cfvqa_core.analysis.learning import (
    CardResult,
    CardStatus,
    Trust,
    TrustChange,
    cards_learnt,
    trust,
    trust_of_groups,
)
from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.analysis.people import (
    BY_HAND,
    SHOWN_TOGETHER,
    Rules,
    count_held_back,
    excluded_by_hand,
    headcount,
    study_rules,
    taking_part_now,
)
from cfvqa_core.analysis.trials_file import TrialsFile
from cfvqa_core.study.groups import default_contrast, group_label, in_sentence
from cfvqa_core.views.document import Overview
from cfvqa_core.views.wording import (
    EXCLUDED,
    SIMULATED,
    count_of,
    percent,
    point_interval,
    points,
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
    "held-back": "too few in {groups} have finished for a score to be shown",
    "excluded": "everyone who took part in {groups} is excluded",
    "nobody": "there are no responses in {groups}",
    "unfinished": "nobody in {groups} has finished",
    "one-outcome": "the responses in {groups} do not cover both outcomes",
    "one-person": "only one person counts in {groups}",
    "no-variation": "scores do not vary within the groups",
}
ONE_GROUP = (
    "With one group, that is the change over the whole visit, practice included. Only a control "
    "group could show how much of it comes from what they were shown."
)
_TRUST: dict[TrustChange, str] = {
    "doubts wrong": "People trusted fewer wrong answers, and did not merely trust less.",
    "believes right": "People gained mainly by trusting more of the right answers.",
    "less": "People merely trusted less, with no clear gain in telling right from wrong.",
    "more": "People merely trusted more, with no clear gain in telling right from wrong.",
    "shifted": "People's trust moved, and it is not clear whether they tell right from wrong better.",
    "worse": "People got worse at telling right answers from wrong ones.",
    "unclear": "There is no clear change in what people trusted.",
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
    if decision.gain:
        return _gain_sentence(decision, decision.gain, labels, people)
    if not (main := decision.main):
        return "This study has one group, so there is nothing to compare."
    group, against = in_sentence(main.group, labels), in_sentence(main.against, labels)
    early, because = decision.outcome == "too early", describe_obstacle(decision, labels)
    if main.difference is None:
        return f"There is {'not yet a' if early else 'no'} way to compare {group} with {against}: {because}."
    who = f"So far, {people}" if early else people.capitalize()
    tied = abs(main.difference) < TIE
    if tied:
        found = f"{who} predicted the model equally well with {group} and with {against}"
    else:
        change = _change(main.difference)
        found = f"{who} predicted the model {change} with {group} than with {against}"
    if main.allows_for_before:
        found += ", allowing for how they did before"
    return _with_interval(found, point_interval(main.low, main.high), decision, because, tied)


def _gain_sentence(decision: Decision, gain: Gain, labels: Mapping[str, str], people: str) -> str:
    early, because = decision.outcome == "too early", describe_obstacle(decision, labels)
    if gain.estimate is None:
        return f"There is {'not yet a' if early else 'no'} way to tell the gain: {because}."
    who = f"So far, {people}" if early else people.capitalize()
    tied = abs(gain.estimate) < TIE
    change = (
        "as well in the after-test as"
        if tied
        else f"{_change(gain.estimate)} in the after-test than"
    )
    found = f"{who} predicted the model {change} in the before-test"
    found = _with_interval(found, point_interval(gain.low, gain.high), decision, because, tied)
    return f"{found} {ONE_GROUP}"


def _change(difference: float) -> str:
    return f"{abs(difference) * 100:.1f} points {'better' if difference > 0 else 'worse'}"


def _with_interval(found: str, interval: str, decision: Decision, because: str, tied: bool) -> str:
    if because:
        return f"{found}. There is no interval, because {because}."
    found += f" (95% interval {interval})"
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
    cards: list[CardResult] = field(default_factory=list)
    trust: list[Trust] = field(default_factory=list)
    labels: dict[str, str] = field(default_factory=dict)

    @property
    def learning(self) -> dict[str, str]:
        """What a before-test tells, each under a word. No card's text is in it, for any reader."""
        gains = _describe_gains(self.groups, self.labels)
        lines = {
            "Gains": gains if len(self.groups) > 1 or not self.verdict else "",
            "Cards": _describe_cards(self.cards, self.labels),
            "Trust": _describe_trust(self.trust, self.labels),
        }
        if gains and len(self.groups) == 1 and not self.verdict:
            lines["Gains"] += f" {ONE_GROUP}"
        return {name: line for name, line in lines.items() if line}

    @property
    def notices(self) -> list[str]:
        return [SIMULATED, *self.warnings] if self.simulated else self.warnings

    @property
    def overviews(self) -> list[Overview]:
        """A trials file has none, since it declares no plan."""
        if not self.verdict:
            return []
        lines = {self.verdict.title: self.verdict.sentence, **self.learning}
        lines["People"] = self.verdict.headcount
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
        _held_back(live.shared(count_held_back)),
        cards=live.shared(cards_learnt, rules),
        trust=live.shared(trust_of_groups, rules),
        labels=live.study.labels,
    )


def _held_back(people: int) -> list[str]:
    said = (
        f"{count_of(people, 'person is', 'people are')} not in the scores yet. A group's people are "
        f"added {SHOWN_TOGETHER} or more at a time, so that nobody's own score can be told."
    )
    return [said] if people else []


def summarise_source(source: Source) -> Summary:
    if isinstance(source, LiveResults):
        return source.shared(summarise)
    database, codes, trials = source.database, source.groups, "SELECT *, 0 AS split FROM trials"
    found = compare(database, trials, codes, default_contrast(codes), source.has_before)
    has_boxes = database.execute("SELECT bool_or(box <> '') FROM trials").fetchall()[0][0]
    return Summary(
        found.groups,
        found.contrasts,
        source.simulated,
        warnings=_warnings(source),
        trust=trust(database, trials, codes) if source.has_before and not has_boxes else [],
        labels={code: group_label(code) for code in codes},
    )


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


def _describe_gains(groups: Sequence[GroupResult], labels: Mapping[str, str]) -> str:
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


def _describe_cards(cards: Sequence[CardResult], labels: Mapping[str, str]) -> str:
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


def _describe_trust(groups: Sequence[Trust], labels: Mapping[str, str]) -> str:
    sentences = []
    for each in groups:
        sentences += [f"{labels[each.group]}:"] * (len(labels) > 1)
        sentences.append(
            f"{_TRUST[each.change]} Trust went from {each.wrong_before:.0%} to "
            f"{each.wrong_after:.0%} of wrong answers, and from {each.right_before:.0%} to "
            f"{each.right_after:.0%} of right ones."
        )
    return " ".join(sentences)
