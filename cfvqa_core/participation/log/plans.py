"""A person's plan: the episodes drawn for them, as the log stores it."""

from collections import Counter
from collections.abc import Iterable
from itertools import chain
from typing import Literal, NamedTuple


class Turn(NamedTuple):
    """One screen that takes an answer. A check's `expected` answer is "yes" or "no"."""

    kind: Literal["practice", "episode", "check"]
    episode: str
    group: str
    expected: str = ""


def write_plan(steps: Iterable[Turn]) -> str:
    return " ".join(":".join(step) for step in steps)


def read_plan(text: str) -> list[Turn]:
    return [Turn._make(step.split(":")) for step in text.split()]


def count_shown(plans: Iterable[str]) -> Counter[Turn]:
    """How many of these stored plans hold each turn."""
    stored = Counter(chain.from_iterable(map(str.split, plans)))
    return Counter({read_plan(turn)[0]: count for turn, count in stored.items()})
