"""Who gets which group, and which episodes in which order.

`people` is always a count for every arm, the empty ones included.
"""

import random
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import partial

from cfvqa_core.participation.log.schema import Turn, count_shown
from cfvqa_core.study.balance import Balancer
from cfvqa_core.study.episodes import Episode
from cfvqa_core.study.frozen import Study
from cfvqa_core.study.settings import Settings


def williams_orders(count: int) -> list[list[int]]:
    """Orders in which each group takes each place, and follows each other group, equally often."""
    first = [
        (place + 1) // 2 if place % 2 else (count - place // 2) % count for place in range(count)
    ]
    orders = [[(group + shift) % count for group in first] for shift in range(count)]
    return orders + [order[::-1] for order in orders] if count % 2 and count > 1 else orders


def arms(settings: Settings) -> dict[str, list[str]]:
    """What a person can be assigned to: one group, or an order of them all."""
    if settings.design == "between":
        return {group: [group] for group in settings.groups}
    orders = williams_orders(len(settings.groups))
    return {f"Order {n}": [settings.groups[i] for i in order] for n, order in enumerate(orders, 1)}


def is_filled(people: Mapping[str, int], planned: int) -> bool:
    """Whether every arm has its share of the planned people. One arm's surplus helps no other."""
    counts = people.values()
    share, spare = divmod(planned, len(counts))
    return min(counts) >= share and sum(count > share for count in counts) >= spare


def without_leavers(
    people: Mapping[str, int], planned: int, unfinished: Iterable[str]
) -> dict[str, int]:
    """Places by arm, when a site that counts places itself has sent someone to a full study.

    Someone must have left. `unfinished` has the arms of those who might have, longest idle first,
    and their places are given up in that order until there is room.
    """
    remaining = Counter(people)
    for arm in unfinished:
        if not is_filled(remaining, planned):
            break
        remaining[arm] -= 1
    return remaining


def choose_arm(people: Mapping[str, int], rng: random.Random) -> str:
    return min(people, key=lambda arm: (people[arm], rng.random()))


def draw_plan(
    study: Study, groups: list[str], earlier: Iterable[str], rng: random.Random
) -> list[Turn]:
    """Practice, then a block for each group, favouring what `earlier` plans showed it least."""
    shown = count_shown(earlier)
    pool, practice = study.episodes.pool, study.episodes.practice
    balancer = Balancer(rng.sample(pool, len(pool)))

    def times_shown(group: str, episode: Episode) -> int:
        return shown[Turn("episode", episode.id, group)]

    steps = []
    for group in groups:
        block = balancer.draw(study.settings.episodes // len(groups), partial(times_shown, group))
        steps += [Turn("episode", each.id, group) for each in rng.sample(block, len(block))]
    checks = study.settings.attention_checks
    for place in [len(steps) * number // (checks + 1) for number in range(checks, 0, -1)]:
        check = Turn(
            "check", practice[0].id, steps[max(0, place - 1)].group, rng.choice(["yes", "no"])
        )
        steps.insert(place, check)
    return [
        Turn("practice", each.id, groups[0]) for each in rng.sample(practice, len(practice))
    ] + steps
