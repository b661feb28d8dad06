"""Who gets which group, and which episodes and drills in which order.

`people` is always a count for every arm, the empty ones included.
"""

import random
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import partial

from cfvqa_core.participation.log.schema import DRILLS, Turn, TurnKind, count_shown
from cfvqa_core.study.balance import Balancer
from cfvqa_core.study.episodes import Episode
from cfvqa_core.study.frozen import Study
from cfvqa_core.study.lesson import Lesson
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
    """Practice, any before-test and drills, then a block for each group.

    Episodes are favoured that `earlier` plans showed least in that place.
    """
    settings, shown = study.settings, count_shown(earlier)
    pool, practice = study.episodes.pool, study.episodes.practice
    balancer = Balancer(rng.sample(pool, len(pool)))
    sizes: dict[TurnKind, int] = {
        "before": settings.before,
        "episode": settings.episodes // len(groups),
    }

    def wear(kind: TurnKind, group: str, episode: Episode) -> int:
        """Being in the other test counts in an episode's favour, so two people swap their tests."""
        other: TurnKind = "episode" if kind == "before" else "before"
        here, there = (shown[Turn(each, episode.id, group)] for each in (kind, other))
        return 2 * here * max(1, sizes[other]) - there * sizes[kind]

    def block(kind: TurnKind, group: str) -> list[Turn]:
        drawn = balancer.draw(sizes[kind], partial(wear, kind, group))
        return [Turn(kind, each.id, group) for each in rng.sample(drawn, len(drawn))]

    first = groups[0]
    before = block("before", first)
    tests = [turn for group in groups for turn in block("episode", group)]
    checks = settings.attention_checks
    for place in [len(tests) * number // (checks + 1) for number in range(checks, 0, -1)]:
        group = tests[max(0, place - 1)].group
        tests.insert(place, Turn("check", practice[0].id, group, rng.choice(["yes", "no"])))
    practices = [Turn("practice", each.id, first) for each in rng.sample(practice, len(practice))]
    return practices + before + _drills(study, first, rng) + tests


def _drills(study: Study, group: str, rng: random.Random) -> list[Turn]:
    lesson = study.manifest.lesson
    if not (lesson and study.settings.group_table[group].drilled):
        return []
    shuffled = rng.sample(lesson.drills, len(lesson.drills))
    drills = [Turn("drill", each.id, group) for each in shuffled]
    return drills + [Turn("repeat", each.id, group) for each in lesson.repeats]


def next_needed(lesson: Lesson, plan: list[Turn], turn: int, guesses: Mapping[int, bool]) -> int:
    """The first turn from `turn` on that is not the repeat of a card which needs none.

    A card comes back if any of its drills was missed, and again if its repeat was missed too.
    """
    missed = set()
    for number, guess in sorted(guesses.items()):
        if plan[number].kind in DRILLS:
            drill = lesson.drill(plan[number].episode)
            if guess != drill.outcome:
                missed.add(drill.rule)
            elif plan[number].kind == "repeat":
                missed.discard(drill.rule)
    while plan[turn].kind == "repeat" and lesson.drill(plan[turn].episode).rule not in missed:
        turn += 1
    return turn
