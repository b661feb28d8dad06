"""What a study of a given size can detect, before anyone takes it. Differences are fractions."""

import math
from bisect import bisect_left
from dataclasses import dataclass, replace
from typing import Self

from scipy.special import stdtr, stdtrit

from cfvqa_core.study.settings import Settings

POWER = 0.8
MOST_PEOPLE = 100_000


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
        return self.accuracy * (1 - self.accuracy) - sum(part**2 for part in parts)


@dataclass(frozen=True)
class Size:
    """All that a study's power depends on."""

    people: int
    groups: int
    episodes: int
    pool: int
    within: bool

    @classmethod
    def of(cls, settings: Settings) -> Self:
        within = settings.design == "within"
        groups = len(settings.groups)
        return cls(settings.participants, groups, settings.episodes, settings.pool, within)


@dataclass(frozen=True)
class Plan:
    detectable: float | None
    floor: float
    """What this pool could detect with any number of people."""
    needed: int | None
    """People for the wanted difference; None if the pool is too small for it."""
    pool_is_the_limit: bool


def _variances(size: Size, spread: Spread) -> tuple[float, float, float]:
    """A contrast's variance from people and from the pool, and its degrees of freedom."""
    people_in_group = size.people if size.within else size.people / size.groups
    responses_in_group = size.people * size.episodes / size.groups
    personal = spread.person_by_group**2 + (0 if size.within else spread.person**2)
    from_people = 2 * (personal / people_in_group + spread.chance_variance / responses_in_group)
    from_pool = 2 * spread.episode_by_group**2 / size.pool
    people_freedom = size.people - 1 if size.within else 2 * (people_in_group - 1)
    return from_people, from_pool, min(people_freedom, max(size.pool - 2, 1))


def power(size: Size, difference: float, spread: Spread = Spread()) -> float:
    from_people, from_pool, freedom = _variances(size, spread)
    if freedom < 1:
        return 0.0
    shift = abs(difference) / math.sqrt(from_people + from_pool)
    return float(stdtr(freedom, shift - stdtrit(freedom, 0.975)))


def detectable(size: Size, spread: Spread = Spread()) -> float:
    """The difference that is found four times in five; infinite if there are too few people."""
    from_people, from_pool, freedom = _variances(size, spread)
    if freedom < 1:
        return math.inf
    errors = float(stdtrit(freedom, 0.975) + stdtrit(freedom, POWER))
    return errors * math.sqrt(from_people + from_pool)


def plan(size: Size, wanted: float = 0.05, spread: Spread = Spread()) -> Plan:
    def detectable_by(people: int) -> float:
        return detectable(replace(size, people=people), spread)

    crowds = range(2, MOST_PEOPLE)
    place = bisect_left(crowds, True, key=lambda people: detectable_by(people) <= wanted)
    from_people, from_pool, _ = _variances(size, spread)
    now = detectable(size, spread)
    return Plan(
        detectable=now if now < 1 else None,
        floor=detectable_by(MOST_PEOPLE),
        needed=crowds[place] if place < len(crowds) else None,
        pool_is_the_limit=from_pool > from_people,
    )
