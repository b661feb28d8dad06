"""The response log: study states, participants and their raw guesses."""

import os
import secrets
import sqlite3
import threading
import weakref
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Literal

import sqlalchemy as sql

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.participation.catalogue import check_languages
from cfvqa_core.participation.log import erasing, ownership
from cfvqa_core.participation.log.connecting import (
    connect_postgres,
    connect_sqlite,
)
from cfvqa_core.participation.log.schema import (
    counts,
    meta,
    participants,
    rows_of,
    studies,
)
from cfvqa_core.participation.log.writer import (
    GUESSES,
    PERSON,
    Mode,
    Row,
    State,
    Writer,
    arms_of_unfinished,
    insert_once,
    places_by_arm,
)
from cfvqa_core.study.frozen import Study

MAX_REASON = 500

# Built once: on the path of every answer, building a statement costs more than running it.
_RAISE_REVISION = (
    studies.update()
    .where(studies.c.key == sql.bindparam("study"))
    .values(revision=studies.c.revision + 1)
    .returning(studies.c.revision, studies.c.state)
)
_STATUS = sql.select(*studies.c["state", "share", "revision", "erasures"]).where(
    studies.c.key == sql.bindparam("study")
)


class LogUnavailable(UserError):
    """Nothing was stored; trying again later is safe."""


@dataclass(frozen=True)
class Status:
    state: State = "draft"
    share: str | None = None
    revision: int = 0
    erasures: int = 0


class ResponseLog:
    def __init__(self, where: sql.URL | Path) -> None:
        """`where` is a PostgreSQL database, or an SQLite file."""
        self.where = where
        # SQLite's own waiting for a lock sleeps in ever longer steps; queueing here is quicker.
        self._queue = threading.Lock() if isinstance(where, Path) else nullcontext()
        with self._failures():
            self._engine = (
                connect_sqlite(where) if isinstance(where, Path) else connect_postgres(where)
            )
        self._file = _file_number(where)
        weakref.finalize(self, self._engine.dispose).atexit = False

    @cached_property
    def name(self) -> ownership.LogName:
        if isinstance(where := self.where, Path):
            return ownership.OWN_FILE
        place = f"the PostgreSQL database {where.database} on {where.host or 'this machine'}"
        return ownership.LogName(self.secret("log_id"), place)

    def is_replaced(self) -> bool:
        """Whether this log's file is gone, or a restore has put another in its place."""
        return _file_number(self.where) != self._file

    def close(self) -> None:
        """Let go of the file. Using the log again opens it again."""
        self._engine.dispose()

    @contextmanager
    def _failures(self) -> Iterator[None]:
        try:
            yield
        except (sql.exc.DBAPIError, sql.exc.TimeoutError, sqlite3.Error) as error:
            cause = str(getattr(error, "orig", error)).strip().splitlines()[0]
            raise LogUnavailable(
                f"The response log at {self.where} cannot be used ({cause}). "
                "Check that it can be reached and written, and that its disk has room. "
                "If it is damaged, bring back a backup with `cfvqa restore`."
            ) from error

    def _rows(self, query: sql.Executable, **parameters: object) -> Sequence[Row]:
        with self._failures(), self._engine.connect() as database:
            return database.execute(query, parameters).all()

    @contextmanager
    def writing(self, study: Study | str, mode: Mode = "real") -> Iterator[Writer]:
        """One transaction with the study, or its key, to itself. It is on disk when the block ends."""
        key = study if isinstance(study, str) else study.key
        with self._failures(), self._queue, self._engine.begin() as database:
            while not (row := database.execute(_RAISE_REVISION, {"study": key}).first()):
                database.execute(insert_once(database, studies).values(key=key))
            writer = Writer(database, key, mode, row.revision, row.state)
            yield writer
        if writer.withdrawn and isinstance(study, Study):
            self.hold_withdrawals(study.workspace)

    @contextmanager
    def snapshot(self) -> Iterator[sql.Connection]:
        """For reading: every query sees the log as it was at one moment, and no writer waits."""
        with self._failures(), self._engine.connect() as database:
            if isinstance(self.where, Path):
                database.exec_driver_sql("BEGIN")
            else:
                database.execution_options(isolation_level="REPEATABLE READ")
            yield database

    @contextmanager
    def transaction(self) -> Iterator[sql.Connection]:
        """For a change that is to no one study."""
        with self._failures(), self._queue, self._engine.begin() as database:
            yield database

    def marks(self, more: Collection[str] = ()) -> set[str]:
        """Of all that was erased for good, once `more` are added."""
        with self.transaction() as database:
            return erasing.pool_marks(database, more)

    def erase_withdrawn(self, marks: Collection[str]) -> None:
        with self.transaction() as database:
            erasing.erase_withdrawn(database, erasing.pool_marks(database, marks))
        self.scrub()

    def hold_withdrawals(self, workspace: Workspace) -> None:
        """Erase everyone who ever withdrew, wherever this log or the workspace still has them."""
        if marks := self.marks(erasing.marks_in_file(workspace)):
            erasing.add_to_file(workspace, marks)
            self.erase_withdrawn(marks)
            erase = partial(erasing.erase_withdrawn, marks=marks)
            erasing.erase_in_copies(workspace, self.where, erase)

    def hold_earlier_withdrawals(self, workspace: Workspace) -> None:
        """Also those that left no mark. This is for the time when a log is first made a workspace's own."""
        self.hold_withdrawals(workspace)
        with self.snapshot() as database:
            found = erasing.unmarked_in_copies(workspace, self.where, database)
        if found:
            erasing.add_to_file(workspace, found)
            self.hold_withdrawals(workspace)

    def secret(self, name: Literal["organiser_key", "signing_key", "log_id"]) -> str:
        return str(self._rows(sql.select(meta.c.value).where(meta.c.name == name))[0].value)

    def renew_organiser_key(self) -> None:
        with self.transaction() as database:
            row = meta.update().where(meta.c.name == "organiser_key")
            database.execute(row.values(value=secrets.token_urlsafe(24)))

    def status(self, study: Study) -> Status:
        found = self._rows(_STATUS, study=study.key)
        return Status(*found[0]) if found else Status()

    def set_state(self, study: Study, state: Literal["open", "closed"]) -> None:
        if state == "open":
            study.check_images()
            check_languages(study.settings.languages, study.workspace.locales)
        with self.writing(study) as log:
            log.update_study(state=state)

    def share(self, study: Study, revoke: bool = False) -> str | None:
        """The stakeholders' token, made if there is none."""
        token = None if revoke else sql.func.coalesce(studies.c.share, secrets.token_urlsafe(18))
        with self.writing(study) as log:
            log.update_study(share=token)
        return self.status(study).share

    def folder_of(self, key: str) -> str | None:
        """The name of the study folder that was last seen to hold this key."""
        found = self._rows(sql.select(studies.c.folder).where(studies.c.key == key))
        return found[0].folder if found else None

    def keys_in(self, folder: str) -> list[str]:
        found = self._rows(sql.select(studies.c.key).where(studies.c.folder == folder))
        return sorted(row.key for row in found)

    def shared_key(self, token: str) -> str | None:
        """The key of the study that a stakeholder's token opens."""
        found = self._rows(
            sql.select(studies.c.key).where(studies.c.share == token.replace("\0", ""))
        )
        return found[0].key if found else None

    def person(self, person: str) -> Row | None:
        return next(iter(self._rows(PERSON, person=person)), None)

    def recruited_as(self, study: Study, external_id: str) -> str | None:
        """The person who joined with this id, in any letter case. An exact match comes first."""
        query = sql.select(participants.c.id, participants.c.external_id).where(
            rows_of(participants, study.key, "real"), participants.c.external_id.is_not(None)
        )
        alike = {
            row.external_id: row.id
            for row in self._rows(query.order_by(participants.c.joined_at))
            if row.external_id.casefold() == external_id.casefold()
        }
        return alike.get(external_id) or next(iter(alike.values()), None)

    def exclude(self, study: Study, person: str, reason: str) -> None:
        """Leave a person out of the results by hand. Their responses stay."""
        reason = reason.replace("\0", "").strip()
        if not 0 < len(reason) <= MAX_REASON:
            raise UserError(f"Give a reason for the exclusion, of up to {MAX_REASON} characters.")
        self._set_exclusion(study, person, reason)

    def undo_exclusion(self, study: Study, person: str) -> None:
        self._set_exclusion(study, person, None)

    def _set_exclusion(self, study: Study, person: str, reason: str | None) -> None:
        with self.writing(study) as log:
            found = log.person(person)
            if not found or found.study != study.key:
                raise UserError(
                    f"{study.name} has no participant {person!r}. They may have withdrawn."
                )
            log.update_person(person, excluded_because=reason)

    def guesses(self, person: str) -> dict[int, bool]:
        """By turn."""
        return {row.turn: row.guess for row in self._rows(GUESSES, person=person)}

    def people(self, study: Study, mode: Mode = "real") -> tuple[int, int]:
        """How many have joined, and how many of them finished."""
        query = sql.select(sql.func.count(), sql.func.count(participants.c.finished_at))
        joined, finished = self._rows(query.where(rows_of(participants, study.key, mode)))[0]
        return joined, finished

    def is_in_use(self, study: Study) -> bool:
        """Whether the study is open, or anyone has joined it. It then never changes."""
        return self.status(study).state == "open" or self.people(study)[0] > 0

    def places(self, study: Study) -> dict[str, int]:
        """Real people who hold a place, by arm."""
        return {row[0]: row[1] for row in self._rows(places_by_arm(study, "real"))}

    def unfinished_arms(self, study: Study) -> list[str]:
        """The arm of each real person who holds a place and has not finished, the longest idle first."""
        return [row.arm for row in self._rows(arms_of_unfinished(study, "real"))]

    def since(self, table: sql.Table, study: Study, mode: Mode, revision: int) -> Sequence[Row]:
        """The participants, responses or replies written after a revision."""
        return self._rows(_since(table, study.key, mode, revision))

    def batches(
        self, table: sql.Table, study: Study, mode: Mode, revision: int, size: int = 20_000
    ) -> Iterator[Sequence[Row]]:
        """As `since`, from one snapshot, with only `size` rows in memory at a time."""
        with self._failures(), self._engine.connect() as database:
            streaming = database.execution_options(yield_per=size)
            yield from streaming.execute(_since(table, study.key, mode, revision)).partitions(size)

    def counts(self, study: Study, mode: Mode) -> Sequence[Row]:
        """Anonymous (event, arm, people) of arrivals, declines and withdrawals."""
        query = sql.select(counts.c.event, counts.c.arm, counts.c.people)
        return self._rows(query.where(rows_of(counts, study.key, mode)))

    def scrub(self) -> None:
        """Clear erased rows out of SQLite's write-ahead log."""
        if isinstance(self.where, Path):
            self._rows(sql.text("PRAGMA wal_checkpoint(TRUNCATE)"))


def _since(table: sql.Table, key: str, mode: Mode, revision: int) -> sql.Executable:
    return table.select().where(rows_of(table, key, mode), table.c.revision > revision)


def _file_number(where: sql.URL | Path) -> int | None:
    try:
        return where.stat().st_ino if isinstance(where, Path) else None
    except FileNotFoundError:
        return None


def open_log(workspace: Workspace) -> ResponseLog:
    """The log that the environment names, which is refused if the workspace's own is another."""
    own = ownership.own_log(workspace)
    if not postgres_url():
        ownership.check_file_may_be_own(workspace, own)
    log = named_log(workspace)
    if not own or own.id != log.name.id:
        with log.snapshot() as database:
            adopted = ownership.adopt(workspace, log.name, database)
        if adopted and (not own or own.assumed_for):
            log.hold_earlier_withdrawals(workspace)
    return log


def named_log(workspace: Workspace) -> ResponseLog:
    """The log at `CFVQA_DATABASE_URL`, else the workspace's SQLite file, whoever it belongs to."""
    where = postgres_url() or workspace.log
    if _open(where).is_replaced():
        _open.cache_clear()
    return _open(where)


def postgres_url() -> sql.URL | None:
    if not (address := os.environ.get("CFVQA_DATABASE_URL")):
        return None
    try:
        url = sql.make_url(address)
        if url.get_backend_name() not in ("postgres", "postgresql"):
            raise ValueError(url.drivername)
    except (sql.exc.ArgumentError, ValueError):
        raise UserError(
            "Write CFVQA_DATABASE_URL as postgresql://user:password@host/database."
        ) from None
    return url.set(drivername="postgresql+psycopg")


@lru_cache(maxsize=4)  # each holds files or connections open
def _open(where: sql.URL | Path) -> ResponseLog:
    try:
        return ResponseLog(where)
    except ImportError:
        raise UserError(
            'PostgreSQL needs a driver. Install it with `pip install ".[postgres]"`.'
        ) from None
