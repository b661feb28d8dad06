"""Normalized accuracy and contrasts, with intervals clustered by participant and by episode."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from scipy.special import stdtr, stdtrit

from cfvqa_core.analysis.database import Database
from cfvqa_core.analysis.planner import Spread

_QUERY = Path(__file__).with_suffix(".sql").read_text()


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


def moments(database: Database, trials: str) -> dict[Any, dict[str, Moments]]:
    """By split, then by group. `trials` is a query; estimates.sql lists its columns."""
    found: dict[Any, dict[str, Moments]] = {}
    for split, *row in database.execute(_QUERY.replace("{trials}", trials)).fetchall():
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
    (error, freedom), margin = spread, _margin(*spread)
    p = float(2 * stdtr(freedom, -abs(difference) / error))
    return Contrast(
        code, against, difference, max(-1.0, difference - margin), min(1.0, difference + margin), p
    )


def holm(contrasts: Sequence[Contrast]) -> list[Contrast]:
    ordered = sorted(each.p for each in contrasts if each.p is not None)
    adjusted: dict[float | None, float] = {}
    highest = 0.0
    for rank, p in enumerate(ordered):
        adjusted[p] = highest = min(1.0, max(highest, p * (len(ordered) - rank)))
    return [replace(each, p_adjusted=adjusted.get(each.p)) for each in contrasts]


def uncertainty(terms: Sequence[tuple[int, Moments]]) -> tuple[float, float] | None:
    """The standard error and degrees of freedom of a signed sum of groups, if they can be told."""
    groups = [group for _, group in terms]
    if min(group.people for group in groups) < 2:
        return None
    people = sum(i * j * a.by_person.get(b.group, 0) for i, a in terms for j, b in terms)
    episodes = sum(i * j * a.by_episode.get(b.group, 0) for i, a in terms for j, b in terms)
    # Each clustering counts the responses' own noise. Taking it out once can overshoot in a small
    # sample, so the variance is never put below that of either clustering alone.
    variance = max(people + episodes - sum(group.by_response for group in groups), people, episodes)
    if variance < 1e-12:
        return None
    # A lone episode cannot show how episodes differ, so the planner's spreads stand in for that.
    assumed = Spread.episode_by_group**2 * sum(group.lone for group in groups)
    assumed += Spread.episode**2 * sum(sign * group.lone**0.5 for sign, group in terms) ** 2
    shares = [(group.by_person[group.group], group.people - 1) for group in groups]
    if groups[-1].group in groups[0].by_person or people < 1e-12:  # the same people
        people_freedom = float(min(freedom for _, freedom in shares))
    else:
        people_freedom = people**2 / sum(share**2 / freedom for share, freedom in shares)  # Welch
    episode_freedom = max(1, min(group.episode_freedom for group in groups))
    # Satterthwaite over the two clusterings, so that the scarcer one counts as far as it matters.
    freedom = max(people, episodes, variance) ** 2 / (
        people**2 / people_freedom + episodes**2 / episode_freedom
    )
    return (variance + assumed) ** 0.5, max(freedom, min(people_freedom, episode_freedom))


def _margin(error: float, freedom: float) -> float:
    return float(error * stdtrit(freedom, 0.975))
