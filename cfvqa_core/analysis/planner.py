"""What a study of a given size can detect, before anyone takes it."""

import math
from bisect import bisect_left
from dataclasses import dataclass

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


@dataclass(frozen=True)
class Plan:
    """Differences are fractions."""

    detectable: float | None
    floor: float
    """What this pool could detect with any number of people."""
    needed: int | None
    """People for the wanted difference; None if the pool is too small for it."""
    pool_is_the_limit: bool


def _variances(settings: Settings, people: int, spread: Spread) -> tuple[float, float, float]:
    """A contrast's variance from people and from the pool, and its degrees of freedom."""
    groups, within = len(settings.groups), settings.design == "within"
    each = people if within else people / groups
    parts = (spread.person, spread.episode, spread.episode_by_group, spread.person_by_group)
    chance = spread.accuracy * (1 - spread.accuracy) - sum(part**2 for part in parts)
    personal = spread.person_by_group**2 + (0 if within else spread.person**2)
    from_people = 2 * (personal / each + chance * groups / (people * settings.episodes))
    from_pool = 2 * spread.episode_by_group**2 / settings.pool
    freedom = min(people - 1 if within else 2 * (each - 1), max(settings.pool - 2, 1))
    return from_people, from_pool, freedom


def power(settings: Settings, difference: float, spread: Spread = Spread()) -> float:
    from_people, from_pool, freedom = _variances(settings, settings.participants, spread)
    shift = abs(difference) / math.sqrt(from_people + from_pool)
    return float(stdtr(freedom, shift - stdtrit(freedom, 0.975))) if freedom >= 1 else 0.0


def plan(settings: Settings, wanted: float = 0.05, spread: Spread = Spread()) -> Plan:
    def detectable(people: int) -> float:
        from_people, from_pool, freedom = _variances(settings, people, spread)
        if freedom < 1:
            return math.inf
        return float(stdtrit(freedom, 0.975) + stdtrit(freedom, POWER)) * math.sqrt(
            from_people + from_pool
        )

    sizes = range(2, MOST_PEOPLE)
    place = bisect_left(sizes, True, key=lambda people: detectable(people) <= wanted)
    from_people, from_pool, _ = _variances(settings, settings.participants, spread)
    now = detectable(settings.participants)
    needed = sizes[place] if place < len(sizes) else None
    return Plan(now if now < 1 else None, detectable(MOST_PEOPLE), needed, from_pool > from_people)


def describe_plan(settings: Settings, wanted: float = 0.05) -> list[str]:
    if len(settings.groups) < 2:
        return ["With one group there is nothing to compare. Add a control group."]
    found, points = plan(settings, wanted), f"{wanted * 100:.0f} points"
    lines = [
        f"{settings.participants} people can detect a difference of about "
        f"{found.detectable * 100:.0f} points, "
        "four times in five. The paper's differences were 1.5 to 7 points."
        if found.detectable
        else f"{settings.participants} people are too few to detect any difference between these groups."
    ]
    if found.needed:
        lines.append(f"Detecting {points} takes about {found.needed:,} people.")
    if found.pool_is_the_limit or not found.needed:
        lines.append(
            f"The pool is the limit: with {settings.pool} episodes, no number of people can detect "
            f"less than {found.floor * 100:.1f} points. Build more episodes."
        )
    if settings.design == "within":
        lines.append(
            "What people learn in one block carries over to the next, which can shrink differences."
        )
    elif not found.detectable or found.detectable > wanted:
        lines.append(
            "Fewer groups, or everyone seeing every group, would get more from the same people."
        )
    return lines
