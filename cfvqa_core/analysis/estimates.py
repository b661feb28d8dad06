"""Normalized accuracy, gains and contrasts, with intervals clustered by participant and by episode."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from scipy.special import stdtr, stdtrit

from cfvqa_core.analysis.database import Database
from cfvqa_core.analysis.power import Spread

_QUERY = Path(__file__).with_suffix(".sql").read_text()
BEFORE = " \t(before)"
"""Added to a group's name, it names that group's before-test, which is estimated like a group."""
_NOTHING = 1e-12  # a variance that is only rounding error


@dataclass(frozen=True)
class Moments:
    """One group's estimate, and its covariance with each group under each clustering."""

    group: str
    accuracy: float | None
    people: int
    responses: int
    episode_freedom: int
    lone: float
    """The squared weights of cells that hold a single episode."""
    by_response: float
    by_person: dict[str, float]
    by_episode: dict[str, float]


Terms = Sequence[tuple[float, Moments]]
"""Groups to add up, each with its weight."""


@dataclass(frozen=True)
class Gain:
    """The after-test less the before-test."""

    estimate: float | None = None
    low: float | None = None
    high: float | None = None

    @property
    def direction(self) -> int:
        """1 for a clear rise, -1 for a clear fall, and 0 if the interval allows either."""
        if self.low is None or self.high is None:
            return 0
        return (self.low > 0) - (self.high < 0)


@dataclass(frozen=True)
class GroupResult:
    """Fractions. Undefined figures are None."""

    group: str
    normalized_accuracy: float | None = None
    low: float | None = None
    high: float | None = None
    participants: int = 0
    responses: int = 0
    before: float | None = None
    """With a before-test, its score. The figures above are then the after-test's."""
    gain: Gain | None = None


@dataclass(frozen=True)
class Contrast:
    group: str
    against: str
    difference: float | None = None
    low: float | None = None
    high: float | None = None
    p: float | None = None
    p_adjusted: float | None = None
    allows_for_before: bool = False


@dataclass(frozen=True)
class Mean:
    value: float
    low: float | None
    high: float | None
    people: int


def moments(
    database: Database, trials: str, parameters: Sequence[object] = ()
) -> dict[Any, dict[str, Moments]]:
    """By split, then by group. `trials` is a query; estimates.sql lists its columns."""
    found: dict[Any, dict[str, Moments]] = {}
    query = _QUERY.replace("{trials}", trials)
    for split, *row in database.execute(query, parameters).fetchall():
        found.setdefault(split, {})[row[0]] = Moments(*row)
    return found


def by_phase(trials: str) -> str:
    """For `moments`, from trials with a `phase`. Someone who never reached the after-test is left out."""
    return f"""
        SELECT * REPLACE (if(phase = 'before', "group" || '{BEFORE}', "group") AS "group")
        FROM ({trials}) QUALIFY bool_or(phase = 'after') OVER (PARTITION BY participant)"""


def group_result(groups: dict[str, Moments], code: str) -> GroupResult:
    if not (group := groups.get(code)):
        return GroupResult(code)
    result = GroupResult(code, group.accuracy, participants=group.people, responses=group.responses)
    if group.accuracy is None or not (spread := uncertainty([(1, group)])):
        return result
    margin = _margin(*spread)
    return replace(
        result, low=max(0.0, group.accuracy - margin), high=min(1.0, group.accuracy + margin)
    )


def accuracy_in(groups: dict[str, Moments], code: str) -> float | None:
    return groups[code].accuracy if code in groups else None


def gain(groups: dict[str, Moments], code: str) -> Gain:
    found = contrast(groups, code, code + BEFORE)
    return Gain(found.difference, found.low, found.high)


def contrast(groups: dict[str, Moments], code: str, against: str) -> Contrast:
    """If both groups have a before-test, that is a covariate."""
    first, second = accuracy_in(groups, code), accuracy_in(groups, against)
    if first is None or second is None:
        return Contrast(code, against)
    terms = [(1.0, groups[code]), (-1.0, groups[against])]
    ahead, behind = (accuracy_in(groups, each + BEFORE) for each in (code, against))
    if ahead is None or behind is None:
        return _with_interval(Contrast(code, against), first - second, uncertainty(terms))
    head_start = ahead - behind
    before = [(sign, groups[after.group + BEFORE]) for sign, after in terms]
    slope, spread = _covariate(terms, before, head_start)
    adjusted = Contrast(code, against, allows_for_before=True)
    return _with_interval(adjusted, first - second - slope * head_start, spread)


def _covariate(
    after: Terms, before: Terms, head_start: float
) -> tuple[float, tuple[float, float] | None]:
    """The slope of people's later scores on their earlier ones, pooled within the groups.

    Then the uncertainty of the adjusted difference. As in an analysis of covariance, the slope costs
    a degree of freedom, and its own error counts as far as the groups differed before.
    """
    products = squares = 0.0
    for (_, later), (_, earlier) in zip(after, before, strict=True):
        to_sums = earlier.people * (earlier.people - 1)
        products += to_sums * earlier.by_person.get(later.group, 0)
        squares += to_sums * earlier.by_person[earlier.group]
    if squares < _NOTHING or min(group.people for _, group in before) < 2:
        return 0.0, uncertainty(after)
    slope, left = products / squares, sum(group.people - 1 for _, group in before)
    if not (spread := uncertainty([*after, *((-slope * sign, group) for sign, group in before)])):
        return slope, None
    leverage = head_start**2 / squares / sum(1 / group.people for _, group in before)
    error, freedom = spread
    widened = error * (left / (left - 1) * (1 + leverage)) ** 0.5
    return slope, (widened, max(1.0, freedom * (left - 1) / left))


def _with_interval(
    found: Contrast, difference: float, spread: tuple[float, float] | None
) -> Contrast:
    if not spread:
        return replace(found, difference=difference)
    error, freedom = spread
    margin = _margin(error, freedom)
    low, high = max(-1.0, difference - margin), min(1.0, difference + margin)
    p = float(2 * stdtr(freedom, -abs(difference) / error))
    return replace(found, difference=difference, low=low, high=high, p=p)


def holm(contrasts: Sequence[Contrast]) -> list[Contrast]:
    ordered = sorted(each.p for each in contrasts if each.p is not None)
    adjusted: dict[float | None, float] = {}
    highest = 0.0
    for rank, p in enumerate(ordered):
        highest = max(highest, p * (len(ordered) - rank))
        adjusted[p] = min(1.0, highest)
    return [replace(each, p_adjusted=adjusted.get(each.p)) for each in contrasts]


def uncertainty(terms: Terms) -> tuple[float, float] | None:
    """The standard error and degrees of freedom of a weighted sum of groups, if they can be told."""
    groups = [group for _, group in terms]
    if min(group.people for group in groups) < 2:
        return None
    people = _by_people(terms)
    episodes = sum(i * j * a.by_episode.get(b.group, 0) for i, a in terms for j, b in terms)
    responses = sum(weight**2 * group.by_response for weight, group in terms)
    # Each clustering counts the responses' own noise. Taking it out once can overshoot in a small
    # sample, so the variance is never put below that of either clustering alone.
    variance = max(people + episodes - responses, people, episodes)
    if variance < _NOTHING:
        return None
    people_freedom = _people_freedom(terms, people)
    episode_freedom = max(1, min(group.episode_freedom for group in groups))
    # Satterthwaite over the two clusterings, so that the scarcer one counts as far as it matters.
    freedom = variance**2 / (people**2 / people_freedom + episodes**2 / episode_freedom)
    error = (variance + _lone_variance(terms)) ** 0.5
    return error, max(freedom, min(people_freedom, episode_freedom))


def _lone_variance(terms: Terms) -> float:
    """A lone episode cannot show how episodes differ, so the planner's spreads stand in for that."""
    by_group = Spread.episode_by_group**2 * sum(weight**2 * group.lone for weight, group in terms)
    shared = Spread.episode * sum(weight * group.lone**0.5 for weight, group in terms)
    return by_group + shared**2


def _by_people(terms: Terms) -> float:
    return sum(i * j * a.by_person.get(b.group, 0) for i, a in terms for j, b in terms)


def _people_freedom(terms: Terms, variance: float) -> float:
    """The degrees of freedom of the variance by participant: Welch's, if the people differ."""
    first = terms[0][1]
    same = [term for term in terms if term[1].group in first.by_person]
    others = [term for term in terms if term not in same]
    if not others or variance < _NOTHING:
        return float(min(group.people - 1 for _, group in terms))
    shares = (_by_people(part) ** 2 / (part[0][1].people - 1) for part in (same, others))
    return variance**2 / sum(shares)


def mean_of_people(
    mean: float, deviation: float | None, people: int, ends: tuple[float, float]
) -> Mean:
    """For a measure with one value a person, which lies between `ends`."""
    if not deviation:
        return Mean(mean, None, None, people)
    margin = _margin(deviation / people**0.5, people - 1)
    return Mean(mean, max(ends[0], mean - margin), min(ends[1], mean + margin), people)


def _margin(error: float, freedom: float) -> float:
    return float(error * stdtrit(freedom, 0.975))
