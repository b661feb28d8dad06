"""Open a log on SQLite or PostgreSQL: create it if it is new, and migrate it if it is old."""

import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sql

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.files import lock, new_large_file
from cfvqa_core.base.formats import check_format
from cfvqa_core.participation.log.schema import FORMAT, TABLES, meta

OLDEST_SQLITE = (3, 35)  # the first with UPDATE … RETURNING
_POSTGRES_LOCK = 7301


def connect_postgres(url: sql.URL) -> sql.Engine:
    engine = sql.create_engine(
        url, connect_args={"connect_timeout": 5}, pool_pre_ping=True, max_overflow=35
    )
    with engine.begin() as database:
        # Of two servers that start at once, the second waits here and then finds the work done.
        database.execute(sql.select(sql.func.pg_advisory_xact_lock(_POSTGRES_LOCK)))
        found = _format(database)
        if found is None:
            _create(database)
        elif found < FORMAT:
            _migrate(database, found)
    return engine


def connect_sqlite(path: Path) -> sql.Engine:
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise UserError(
            f"The response log needs SQLite {OLDEST_SQLITE[0]}.{OLDEST_SQLITE[1]} or later, and this "
            f"Python has {sqlite3.sqlite_version}. Use a newer Python, or set CFVQA_DATABASE_URL."
        )
    engine = _sqlite_engine(path)
    if not path.exists() or _format_of_file(engine, path) < FORMAT:
        # Of two servers that start at once, the second waits here and then finds the work done.
        with lock(lock_file(path)):
            if not path.exists():
                _create_file(path)
            if (found := _format_of_file(engine, path)) < FORMAT:
                _migrate_file(engine, path, found)
    _use_write_ahead_log(engine, path)  # every time, since a copy of a log has lost the setting
    return engine


def copy_sqlite(path: Path, copy: Path) -> None:
    """The log as it is at one moment, in one file that only its owner can read."""
    with new_large_file(copy, private=True) as partial, closing(sqlite3.connect(path)) as source:
        source.execute("VACUUM INTO ?", [str(partial)])


def old_formats(path: Path) -> list[Path]:
    """The copies that were kept before migrations."""
    return sorted(path.parent.glob(f"{path.stem}-format-*{path.suffix}"))


@contextmanager
def sqlite_transaction(path: Path) -> Iterator[sql.Connection]:
    """On a log as it is, in whatever format. Nothing that was deleted stays in its side files."""
    engine = _sqlite_engine(path)
    try:
        with engine.begin() as database:
            yield database
        with engine.connect() as database:
            database.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").all()
    finally:
        engine.dispose()


def side_files(path: Path) -> list[Path]:
    """What SQLite keeps beside a database, and would apply to any file that took its place."""
    return [path.with_name(f"{path.name}-{end}") for end in ("wal", "shm", "journal")]


def _sqlite_engine(path: Path) -> sql.Engine:
    url = sql.URL.create("sqlite", database=str(path))
    engine = sql.create_engine(url, connect_args={"timeout": 5}, max_overflow=35)
    sql.event.listen(engine, "connect", _make_durable)
    return engine


def _make_durable(connection: Any, _: object) -> None:
    connection.execute("PRAGMA synchronous = FULL")
    connection.execute("PRAGMA secure_delete = ON")  # a withdrawal leaves nothing in free pages


def _create_file(path: Path) -> None:
    """It appears whole, so a log without its tables is always a damaged one."""
    for stale in side_files(path):
        stale.unlink(missing_ok=True)
    with new_large_file(path, private=True) as partial:  # it holds the organiser's key
        engine = _sqlite_engine(partial)
        with engine.begin() as database:
            database.exec_driver_sql("PRAGMA journal_mode = MEMORY")
            database.exec_driver_sql("BEGIN")
            _create(database)
        engine.dispose()


def _migrate_file(engine: sql.Engine, path: Path, found: int) -> None:
    with engine.begin() as database:
        # Python's driver would begin no transaction for a change to the tables.
        database.exec_driver_sql("BEGIN IMMEDIATE")
        copy_sqlite(path, path.with_stem(f"{path.stem}-format-{found}"))
        _migrate(database, found)


def _use_write_ahead_log(engine: sql.Engine, path: Path) -> None:
    with engine.connect() as database:
        if database.exec_driver_sql("PRAGMA journal_mode").scalar() != "wal":
            # SQLite refuses this at once, without waiting, if another process is doing the same.
            with lock(lock_file(path)):
                database.exec_driver_sql("PRAGMA journal_mode = WAL").all()


def lock_file(path: Path) -> Path:
    return path.with_name(f"{path.name}.lock")


def _format_of_file(engine: sql.Engine, path: Path) -> int:
    # The size comes first, since SQLite would take an empty file for a new database.
    if path.stat().st_size:
        with engine.connect() as database:
            if (found := _format(database)) is not None:
                return found
    raise UserError(
        f"The response log at {path} is empty or damaged, so its responses cannot be read. "
        "Bring back a backup with `cfvqa restore`. To start with no responses, delete the file "
        "and run `cfvqa use-log`."
    )


def _format(database: sql.Connection) -> int | None:
    """None if there is no log. A format that is too new is refused."""
    if not sql.inspect(database).has_table("meta"):
        return None
    found = database.scalar(sql.select(meta.c.value).where(meta.c.name == "format"))
    if found is None:
        return None
    check_format(int(found), FORMAT, "The response log")
    return int(found)


def _create(database: sql.Connection) -> None:
    TABLES.create_all(database)
    first = {
        "format": str(FORMAT),
        "log_id": secrets.token_hex(10),
        "organiser_key": secrets.token_urlsafe(24),
        "signing_key": secrets.token_urlsafe(24),
    }
    database.execute(meta.insert(), [{"name": k, "value": v} for k, v in first.items()])


def _migrate(database: sql.Connection, found: int) -> None:
    from cfvqa_core.participation.log.migrations import migrate  # Alembic is slow to import

    migrate(database, found, FORMAT)
    database.execute(meta.update().where(meta.c.name == "format").values(value=str(FORMAT)))
