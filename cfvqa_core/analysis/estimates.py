"""Normalized accuracy and contrasts, with intervals clustered by participant and by episode."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from scipy.special import stdtr, stdtrit

from cfvqa_core.analysis.database import Database
from cfvqa_core.analysis.power import Spread

_QUERY = Path(__file__).with_suffix(".sql").read_text()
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


Terms = Sequence[tuple[int, Moments]]
"""Groups to add up, each with its sign."""


@dataclass(frozen=True)
class GroupResult:
    """Fractions. Undefined figures are None."""

    group: str
    normalized_accuracy: float | None = None
    low: float | None = None
    high: float | None = None
    participants: int = 0
    responses: int = 0


@dataclass(frozen=True)
class Contrast:
    group: str
    against: str
    difference: float | None = None
    low: float | None = None
    high: float | None = None
    p: float | None = None
    p_adjusted: float | None = None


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


def contrast(groups: dict[str, Moments], code: str, against: str) -> Contrast:
    first, second = groups.get(code), groups.get(against)
    if not first or not second or first.accuracy is None or second.accuracy is None:
        return Contrast(code, against)
    difference = first.accuracy - second.accuracy
    if not (spread := uncertainty([(1, first), (-1, second)])):
        return Contrast(code, against, difference)
    error, freedom = spread
    margin = _margin(error, freedom)
    low, high = max(-1.0, difference - margin), min(1.0, difference + margin)
    p = float(2 * stdtr(freedom, -abs(difference) / error))
    return Contrast(code, against, difference, low, high, p)


def holm(contrasts: Sequence[Contrast]) -> list[Contrast]:
    ordered = sorted(each.p for each in contrasts if each.p is not None)
    adjusted: dict[float | None, float] = {}
    highest = 0.0
    for rank, p in enumerate(ordered):
        highest = max(highest, p * (len(ordered) - rank))
        adjusted[p] = min(1.0, highest)
    return [replace(each, p_adjusted=adjusted.get(each.p)) for each in contrasts]


def uncertainty(terms: Terms) -> tuple[float, float] | None:
    """The standard error and degrees of freedom of a signed sum of groups, if they can be told."""
    groups = [group for _, group in terms]
    if min(group.people for group in groups) < 2:
        return None
    pairs = [(i * j, first, second.group) for i, first in terms for j, second in terms]
    people = sum(sign * first.by_person.get(second, 0) for sign, first, second in pairs)
    episodes = sum(sign * first.by_episode.get(second, 0) for sign, first, second in pairs)
    responses = sum(group.by_response for group in groups)
    # Each clustering counts the responses' own noise. Taking it out once can overshoot in a small
    # sample, so the variance is never put below that of either clustering alone.
    variance = max(people + episodes - responses, people, episodes)
    if variance < _NOTHING:
        return None
    people_freedom = _people_freedom(groups, people)
    episode_freedom = max(1, min(group.episode_freedom for group in groups))
    # Satterthwaite over the two clusterings, so that the scarcer one counts as far as it matters.
    freedom = variance**2 / (people**2 / people_freedom + episodes**2 / episode_freedom)
    error = (variance + _lone_variance(terms)) ** 0.5
    return error, max(freedom, min(people_freedom, episode_freedom))


def _lone_variance(terms: Terms) -> float:
    """A lone episode cannot show how episodes differ, so the planner's spreads stand in for that."""
    by_group = Spread.episode_by_group**2 * sum(group.lone for _, group in terms)
    shared = Spread.episode * sum(sign * group.lone**0.5 for sign, group in terms)
    return by_group + shared**2


def _people_freedom(groups: Sequence[Moments], variance: float) -> float:
    """The degrees of freedom of the variance by participant: Welch's, if the people differ."""
    same_people = groups[-1].group in groups[0].by_person
    if same_people or variance < _NOTHING:
        return float(min(group.people - 1 for group in groups))
    shares = (group.by_person[group.group] ** 2 / (group.people - 1) for group in groups)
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
