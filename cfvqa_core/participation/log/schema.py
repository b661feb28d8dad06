"""The response log's tables, and a person's plan as they store it.

A change to either needs a new format, and a file in migrations/.
"""

import json
from collections import Counter
from collections.abc import Iterable
from itertools import chain
from typing import Annotated, Literal, NamedTuple

import sqlalchemy as sql
from pydantic import Field, TypeAdapter
from sqlalchemy import BigInteger, Boolean, Column, Double, Integer, Table, Text

FORMAT = 3
TABLES = sql.MetaData()

meta = Table("meta", TABLES, Column("name", Text, primary_key=True), Column("value", Text))
# The marks of people who withdrew (see erasing.py), and the names of demo studies that were removed.
erased = Table("erased", TABLES, Column("mark", Text, primary_key=True))
studies = Table(
    "studies",
    TABLES,
    Column("key", Text, primary_key=True),
    Column("state", Text, nullable=False, default="draft"),
    Column("share", Text, unique=True),
    # Every write raises the revision first. That locks the study, and numbers its changes in order.
    Column("revision", BigInteger, nullable=False, default=0),
    Column("erasures", Integer, nullable=False, default=0),
    Column("folder", Text),  # the name of the study folder that holds this key
)
counts = Table(
    "counts",
    TABLES,
    *(Column(name, Text, primary_key=True) for name in ("study", "mode", "event", "arm")),
    Column("people", Integer, nullable=False),
)
# Who is in `counts` already, each by a hash too short to tell who it was.
counted = Table(
    "counted",
    TABLES,
    *(Column(name, Text, primary_key=True) for name in ("study", "mode", "mark")),
)
participants = Table(
    "participants",
    TABLES,
    Column("id", Text, primary_key=True),
    Column("study", Text, nullable=False),
    Column("mode", Text, nullable=False),
    Column("revision", BigInteger, nullable=False),
    Column("external_id", Text),
    Column("arm", Text, nullable=False),
    Column("plan_json", Text, key="plan", nullable=False),
    Column("turn", Integer, nullable=False),
    Column("code", Text, nullable=False),
    Column("comment", Text),
    Column("joined_at", Double, nullable=False),
    Column("seen_at", Double, nullable=False),
    Column("finished_at", Double),
    # The names of the steps, other than turns, that the person has completed.
    Column("passed", sql.JSON, nullable=False, server_default="[]"),
    Column("language", Text, nullable=False, server_default="en"),
    Column("failed_understanding", Integer, nullable=False, server_default="0"),  # wrong tries
    Column("excluded_because", Text),  # the organiser's reason for an exclusion by hand
    sql.Index("participants_by_study", "study", "mode", "revision"),
)
responses = Table(
    "responses",
    TABLES,
    Column("participant", Text, primary_key=True),
    Column("turn", Integer, primary_key=True),
    Column("study", Text, nullable=False),
    Column("mode", Text, nullable=False),
    Column("revision", BigInteger, nullable=False),
    Column("kind", Text, nullable=False),
    Column("episode", Text, nullable=False),
    Column("group", Text, nullable=False),
    Column("guess", Boolean, nullable=False),
    Column("expected", Boolean),  # what an attention check asked for
    Column("ms", Integer, nullable=False),
    Column("answered_at", Double, nullable=False),
    Column("confidence", Integer),
    sql.Index("responses_by_study", "study", "mode", "revision"),
    # Every arrival looks for failed checks and fast answers, which free places.
    sql.Index("responses_by_kind", "study", "mode", "kind", "ms"),
)
replies = Table(
    "replies",
    TABLES,
    Column("participant", Text, primary_key=True),
    Column("question", Text, primary_key=True),
    Column("study", Text, nullable=False),
    Column("mode", Text, nullable=False),
    Column("revision", BigInteger, nullable=False),
    Column("value", Text, nullable=False),
    sql.Index("replies_by_study", "study", "mode", "revision"),
)
# JSON escapes line breaks inside text, so this can only stand between two turns.
_BETWEEN_TURNS = ",\n"


def rows_of(table: Table, study: str, mode: str) -> sql.ColumnElement[bool]:
    return (table.c.study == study) & (table.c.mode == mode)


TurnKind = Literal["practice", "before", "drill", "repeat", "episode", "check"]
SCORED: tuple[TurnKind, ...] = ("before", "episode")
DRILLS: tuple[TurnKind, ...] = ("drill", "repeat")


class Turn(NamedTuple):
    """One screen that takes an answer. A check's `expected` answer is "yes" or "no".

    A plan never changes, so it holds every repeat, and those that are not needed are passed over.
    """

    kind: TurnKind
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
