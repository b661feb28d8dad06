"""A person's plan: the episodes drawn for them, as the log stores it."""

import json
from collections import Counter
from collections.abc import Iterable
from itertools import chain
from typing import Annotated, Literal, NamedTuple

from pydantic import Field, TypeAdapter

# JSON escapes line breaks inside text, so this can only stand between two turns.
_BETWEEN_TURNS = ",\n"


class Turn(NamedTuple):
    """One screen that takes an answer. A check's `expected` answer is "yes" or "no"."""

    kind: Literal["practice", "episode", "check"]
    episode: str
    group: str
    expected: str = ""


_TURNS = TypeAdapter(Annotated[list[Turn], Field(min_length=1)])


def write_plan(turns: Iterable[Turn]) -> str:
    """A JSON list with one turn on each line."""
    lines = [json.dumps(turn, separators=(",", ":")) for turn in turns]
    return f"[{_BETWEEN_TURNS.join(lines)}]"


def read_plan(text: str) -> list[Turn]:
    return [Turn._make(turn) for turn in json.loads(text)]


def check_plan(text: str) -> str:
    """A plan from elsewhere as `write_plan` would store it, or a ValueError."""
    return write_plan(_TURNS.validate_json(text))


def count_shown(plans: Iterable[str]) -> Counter[Turn]:
    """How many of these stored plans hold each turn.

    Joining counts thousands of plans, so lines are counted first and each is parsed only once.
    """
    lines = Counter(chain.from_iterable(plan[1:-1].split(_BETWEEN_TURNS) for plan in plans))
    return Counter({Turn._make(json.loads(line)): count for line, count in lines.items()})
