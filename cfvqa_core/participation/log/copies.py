"""A whole log as one SQLite file, to and from either database."""

import math
import zipfile
from contextlib import suppress
from pathlib import Path

import sqlalchemy as sql

from cfvqa_core.base.errors import UserError
from cfvqa_core.participation.log.connecting import copy_sqlite, sqlite_transaction
from cfvqa_core.participation.log.erasing import People, origin_of
from cfvqa_core.participation.log.response_log import ResponseLog
from cfvqa_core.participation.log.schema import TABLES, counts, meta, participants, studies

LOG = "data/responses.sqlite"  # in a backup
_BATCH = 10_000


def save_log(log: ResponseLog, path: Path) -> None:
    """As it is at one moment, while people go on answering."""
    with log.snapshot() as source:
        if isinstance(log.where, Path):
            copy_sqlite(log.where, path)
            return
        copy = ResponseLog(path)
        with copy.transaction() as target:
            _replace_rows(source, target)
        copy.close()


def check_log(path: Path) -> None:
    """Raise a UserError unless the file is a sound log. One in an old format is migrated."""
    log = ResponseLog(path)
    with log.snapshot() as database:
        verdict = database.exec_driver_sql("PRAGMA integrity_check").scalar()
    log.close()
    if verdict != "ok":
        raise UserError(f"The response log is damaged ({verdict:.100}).")


def holds_another_log(backup: Path, log: ResponseLog, scratch: Path) -> bool:
    """Whether the file is a backup whose log cannot be this one as it was at some time."""
    revisions = sql.select(studies.c.key, studies.c.revision)
    with (
        log.snapshot() as now,
        suppress(OSError, KeyError, zipfile.BadZipFile, sql.exc.DBAPIError),
        zipfile.ZipFile(backup) as archive,
        sqlite_transaction(Path(archive.extract(LOG, scratch))) as then,
    ):
        reached = {row.key: row.revision for row in now.execute(revisions)}
        ahead = [row.revision > reached.get(row.key, math.inf) for row in then.execute(revisions)]
        return origin_of(then) != origin_of(now) or any(ahead)
    return False


def erase_unmarked(saved: ResponseLog, log: ResponseLog) -> None:
    """From an earlier release's backup, those who have withdrawn from the log since."""
    with log.snapshot() as now, saved.snapshot() as then:
        marks = People.of(then).withdrawn_from(People.of(now))
    saved.erase_withdrawn(marks)


def fill_unused_log(log: ResponseLog, path: Path) -> bool:
    """Give a log on PostgreSQL the file's rows and secrets, unless anyone has joined a study in it."""
    saved = ResponseLog(path)
    with saved.snapshot() as source, log.transaction() as target:
        target.exec_driver_sql("LOCK TABLE studies IN EXCLUSIVE MODE")  # every writer starts there
        if unused := is_unused(target):
            own_id = log.name.id  # so that the database that the file came from stays another
            _replace_rows(source, target)
            target.execute(meta.update().where(meta.c.name == "log_id").values(value=own_id))
    saved.close()
    return unused


def is_unused(database: sql.Connection) -> bool:
    """Whether nobody has ever joined a study in it."""
    joined = sql.exists().where(participants.c.mode == "real")
    withdrew = sql.exists().where(counts.c.mode == "real", counts.c.event == "withdrew")
    return not database.scalar(sql.select(joined | withdrew))


def _replace_rows(source: sql.Connection, target: sql.Connection) -> None:
    for table in TABLES.sorted_tables:
        target.execute(table.delete())
        found = source.execute(table.select().execution_options(yield_per=_BATCH))
        for rows in found.partitions(_BATCH):
            values = [dict(zip(table.columns.keys(), row, strict=True)) for row in rows]
            target.execute(table.insert(), values)
