"""Format 2: replies, confidence, languages, exclusion by hand, studies' folders, and JSON plans.

A migration spells out its own tables and encodings, since today's will change again.
"""

import json

import sqlalchemy as sql
from alembic.operations import Operations
from sqlalchemy import BigInteger, Column, Integer, Text


def upgrade(operations: Operations) -> None:
    operations.add_column("studies", Column("folder", Text))
    for column in (
        Column("passed", sql.JSON, nullable=False, server_default="[]"),
        Column("language", Text, nullable=False, server_default="en"),
        Column("failed_understanding", Integer, nullable=False, server_default="0"),
        Column("excluded_because", Text),
    ):
        operations.add_column("participants", column)
    operations.add_column("responses", Column("confidence", Integer))
    operations.create_table(
        "replies",
        Column("participant", Text, primary_key=True),
        Column("question", Text, primary_key=True),
        Column("study", Text, nullable=False),
        Column("mode", Text, nullable=False),
        Column("revision", BigInteger, nullable=False),
        Column("value", Text, nullable=False),
    )
    operations.create_index("replies_by_study", "replies", ["study", "mode", "revision"])
    _rewrite_plans(operations.get_bind())
    # A server of the first release that is still running must fail, not add plans in its own form.
    operations.alter_column("participants", "plan", new_column_name="plan_json")


def _rewrite_plans(database: sql.Connection) -> None:
    people = database.execute(sql.text("SELECT id, plan FROM participants"))
    changes = [{"id": person.id, "plan": _as_json(person.plan)} for person in people]
    if changes:
        database.execute(sql.text("UPDATE participants SET plan = :plan WHERE id = :id"), changes)


def _as_json(plan: str) -> str:
    turns = [json.dumps(turn.split(":"), separators=(",", ":")) for turn in plan.split()]
    return "[" + ",\n".join(turns) + "]"
