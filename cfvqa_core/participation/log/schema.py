"""The response log's tables, and opening them on SQLite or PostgreSQL."""

import secrets
from typing import Any

import sqlalchemy as sql
from sqlalchemy import BigInteger, Boolean, Column, Double, Integer, Table, Text

from cfvqa_core.base.formats import check_format

FORMAT = 1
_tables = sql.MetaData()

meta = Table("meta", _tables, Column("name", Text, primary_key=True), Column("value", Text))
studies = Table(
    "studies",
    _tables,
    Column("key", Text, primary_key=True),
    Column("state", Text, nullable=False, default="draft"),
    Column("share", Text, unique=True),
    # Every write raises the revision first. That locks the study, and numbers its changes in order.
    Column("revision", BigInteger, nullable=False, default=0),
    Column("erasures", Integer, nullable=False, default=0),
)
counts = Table(
    "counts",
    _tables,
    *(Column(name, Text, primary_key=True) for name in ("study", "mode", "event", "arm")),
    Column("people", Integer, nullable=False),
)
participants = Table(
    "participants",
    _tables,
    Column("id", Text, primary_key=True),
    Column("study", Text, nullable=False),
    Column("mode", Text, nullable=False),
    Column("revision", BigInteger, nullable=False),
    Column("external_id", Text),
    Column("arm", Text, nullable=False),
    Column("plan", Text, nullable=False),
    Column("turn", Integer, nullable=False),
    Column("code", Text, nullable=False),
    Column("comment", Text),
    Column("joined_at", Double, nullable=False),
    Column("seen_at", Double, nullable=False),
    Column("finished_at", Double),
    sql.Index("participants_by_study", "study", "mode", "revision"),
)
responses = Table(
    "responses",
    _tables,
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
    sql.Index("responses_by_study", "study", "mode", "revision"),
)


def connect(url: sql.URL) -> sql.Engine:
    """An engine on a log in today's format, whose tables are created if it is new."""
    embedded = url.get_backend_name() == "sqlite"
    waiting = {"timeout": 5} if embedded else {"connect_timeout": 5}
    engine = sql.create_engine(
        url, connect_args=waiting, pool_pre_ping=not embedded, max_overflow=35
    )
    if embedded:
        sql.event.listen(engine, "connect", _make_durable)
    with engine.begin() as database:
        if created := sql.inspect(database).has_table("meta"):
            found = database.scalar(sql.select(meta.c.value).where(meta.c.name == "format"))
            check_format(int(found or 0), FORMAT, "The response log")
        if embedded:  # every time, since a log restored from a backup has lost the setting
            database.exec_driver_sql("PRAGMA journal_mode = WAL")
        if created:
            return engine
        # Two servers may start at once.
        database.exec_driver_sql(
            "BEGIN IMMEDIATE" if embedded else "SELECT pg_advisory_xact_lock(7301)"
        )
        _tables.create_all(database)
        if not database.scalar(sql.select(sql.func.count()).select_from(meta)):
            first = {"format": str(FORMAT)} | {
                k: secrets.token_urlsafe(24) for k in ("organiser_key", "signing_key")
            }
            database.execute(meta.insert(), [{"name": k, "value": v} for k, v in first.items()])
    return engine


def _make_durable(connection: Any, _: object) -> None:
    connection.execute("PRAGMA synchronous = FULL")
    connection.execute("PRAGMA secure_delete = ON")  # a withdrawal leaves nothing in free pages
