"""What a study of a given size can detect, before anyone takes it. Differences are fractions."""

import math
from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Self

import numpy as np
from scipy.optimize import brentq
from scipy.special import chdtri, ndtr, stdtrit

from cfvqa_core.study.settings import Settings

POWER = 0.8
MOST_PEOPLE = 100_000
LEAST_CHANCE_VARIANCE = 0.05  # a pilot with no mistakes does not promise a study with none
_QUANTILES = 10


@dataclass(frozen=True)
class Spread:
    """Standard deviations of the chance of a right guess, around a mean `accuracy`."""

    person: float = 0.06
    episode: float = 0.12
    episode_by_group: float = 0.07
    person_by_group: float = 0.03
    accuracy: float = 0.6

    @property
    def chance_variance(self) -> float:
        """What is left of one response's variance once people and episodes are accounted for."""
        parts = (self.person, self.episode, self.episode_by_group, self.person_by_group)
        left = self.accuracy * (1 - self.accuracy) - sum(part**2 for part in parts)
        return max(left, LEAST_CHANCE_VARIANCE)


ASSUMED = Spread()


@dataclass(frozen=True)
class Size:
    """All that a study's power depends on."""

    people: int
    groups: int
    episodes: int
    pool: int
    within: bool
    before: int = 0
    """With one group, it is the gain over this many episodes that is to be detected."""

    @property
    def block(self) -> float:
        """The episodes that one person answers in one group."""
        return self.episodes / self.groups if self.within else self.episodes

    @classmethod
    def of(cls, settings: Settings) -> Self:
        within = settings.design == "within"
        people, groups = settings.participants, len(settings.groups)
        return cls(people, groups, settings.episodes, settings.pool, within, settings.before)


@dataclass(frozen=True)
class Plan:
    detectable: float | None
    floor: float
    """What this pool could detect with any number of people."""
    needed: int | None
    """People for the wanted difference; None if the pool is too small for it."""
    pool_is_the_limit: bool


@dataclass(frozen=True)
class _Prospect:
    """One way in which people may fall into the compared groups, and the intervals that it may give."""

    chance: float
    error: float
    """The true standard error of the difference."""
    margins: np.ndarray
    """Equally likely half-widths of its 95% interval."""


def power(size: Size, difference: float, spread: Spread = ASSUMED) -> float:
    return _power(_prospects(size, spread), abs(difference))


def detectable(size: Size, spread: Spread = ASSUMED) -> float:
    """The difference that is found four times in five; infinite if there is none."""
    prospects = _prospects(size, spread)
    if _power(prospects, 1) < POWER:
        return math.inf
    return float(brentq(lambda difference: _power(prospects, difference) - POWER, 0, 1, xtol=1e-9))


def plan(size: Size, wanted: float = 0.05, spread: Spread = ASSUMED) -> Plan:
    def enough(people: int) -> bool:
        return power(replace(size, people=people), wanted, spread) >= POWER

    crowds = range(2, MOST_PEOPLE)
    place = bisect_left(crowds, True, key=enough)
    now = detectable(size, spread)
    floor = detectable(replace(size, people=MOST_PEOPLE), spread)
    return Plan(
        detectable=now if now < 1 else None,
        floor=floor,
        needed=crowds[place] if place < len(crowds) else None,
        pool_is_the_limit=floor**2 > now**2 / 2,  # it gives over half of the variance
    )


def _power(prospects: list[_Prospect], difference: float) -> float:
    found = (
        each.chance * ndtr((difference - each.margins) / each.error).mean() for each in prospects
    )
    return float(sum(found))


def _prospects(size: Size, spread: Spread) -> list[_Prospect]:
    """People who do not divide evenly leave some groups one short. A lone person gives no interval."""
    if size.within:
        counts = [size.people] * size.groups
    else:
        share, spare = divmod(size.people, size.groups)
        counts = [share + 1] * spare + [share] * (size.groups - spare)
    is_gain = size.groups == 1 and size.before
    pairs = Counter(combinations(counts, 1 if is_gain else 2))
    return [
        _Prospect(times / pairs.total(), _error(size, pair, spread), _margins(size, pair, spread))
        for pair, times in pairs.items()
        if min(pair) > 1
    ]


@dataclass(frozen=True)
class _Score:
    """A person's after-test less `slope` times their before-test, as a comparison weighs them."""

    slope: float
    personal: float
    """Its variance between people."""
    per_response: float
    """The sum of its responses' squared weights."""

    @classmethod
    def of(cls, size: Size, spread: Spread) -> Self:
        if not size.before:
            # Someone's general skill cancels out when they are in both groups.
            skill = 0 if size.within else spread.person**2
            return cls(0, skill + spread.person_by_group**2, 1 / size.block)
        slope = 1.0  # a gain
        if size.groups > 1:  # a covariate
            noise = (spread.chance_variance + spread.episode**2) / size.before
            slope = spread.person**2 / (spread.person**2 + spread.person_by_group**2 + noise)
        personal = (spread.person * (1 - slope)) ** 2 + spread.person_by_group**2 * (1 + slope**2)
        return cls(slope, personal, 1 / size.block + slope**2 / size.before)


def _from_pool(size: Size, people: tuple[int, ...], spread: Spread, slope: float) -> float:
    return len(people) * (1 + slope**2) * spread.episode_by_group**2 / size.pool


def _slope_cost(size: Size, people: tuple[int, ...]) -> float:
    """By how much estimating a covariate's slope multiplies a variance, on average."""
    left = sum(people) - 2
    return left / (left - 1) if size.before and size.groups > 1 else 1.0


def _error(size: Size, people: tuple[int, ...], spread: Spread) -> float:
    score = _Score.of(size, spread)
    one_person = score.personal + spread.chance_variance * score.per_response
    variance = sum(one_person / count for count in people)
    variance += _from_pool(size, people, spread, score.slope)
    return math.sqrt(variance * _slope_cost(size, people))


def _margins(size: Size, people: tuple[int, ...], spread: Spread) -> np.ndarray:
    """What `estimates.uncertainty` would give, over the ways in which its variances may fall.

    With few people it errs towards wide intervals, so a t test's formula would promise too much.
    """
    score, cost = _Score.of(size, spread), _slope_cost(size, people)
    of_episodes = spread.episode**2 + spread.episode_by_group**2
    of_people = spread.person**2 + spread.person_by_group**2
    per_response = sum(score.per_response / count for count in people)
    by_response = (spread.chance_variance + of_people + of_episodes) * per_response

    episode_freedom = max(size.pool - 2, 1)
    by_episode = (spread.chance_variance + of_people) * per_response
    by_episode += _from_pool(size, people, spread, score.slope)
    by_episodes = by_episode * _falls(episode_freedom)[:, None, None]

    # People who answer the same episodes do not differ through them.
    same_people = size.within or len(people) == 1
    shared = 0 if same_people else (1 - score.slope) ** 2 / size.pool
    noise = (spread.chance_variance + of_episodes) * score.per_response - of_episodes * shared
    parts = [(score.personal + noise) / count * _falls(count - 1) for count in people]
    if same_people:
        by_people, people_freedom = np.sum(parts, axis=0), np.array(people[0] - 1.0)
    else:
        first, second = parts
        by_people = first[:, None] + second
        shares = first[:, None] ** 2 / (people[0] - 1) + second**2 / (people[1] - 1)
        people_freedom = by_people**2 / shares

    variance = np.maximum(by_people + by_episodes - by_response, np.maximum(by_people, by_episodes))
    freedom = variance**2 / (by_people**2 / people_freedom + by_episodes**2 / episode_freedom)
    freedom = np.maximum(freedom, np.minimum(people_freedom, episode_freedom))
    return stdtrit(np.maximum(1, freedom / cost), 0.975) * np.sqrt(variance * cost)


def _falls(freedom: float) -> np.ndarray:
    """Equally likely ratios of an estimated variance to the true one."""
    return chdtri(freedom, (np.arange(_QUANTILES) + 0.5) / _QUANTILES) / freedom
