"""The response log: study states, participants and their raw guesses."""

import os
import secrets
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import sqlalchemy as sql
from sqlalchemy.dialects import postgresql, sqlite

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.participation.log.schema import (
    connect,
    counts,
    meta,
    participants,
    responses,
    studies,
)
from cfvqa_core.study.frozen import Study

Mode = Literal["real", "simulated", "preview"]
State = Literal["draft", "open", "closed"]
Row = sql.Row[*tuple[Any, ...]]

# Built once: on the path of every answer, building a statement costs more than running it.
_RAISE_REVISION = (
    studies.update()
    .where(studies.c.key == sql.bindparam("study"))
    .values(revision=studies.c.revision + 1)
    .returning(studies.c.revision, studies.c.state)
)
_STATUS = studies.select().where(studies.c.key == sql.bindparam("study"))
_PERSON = participants.select().where(participants.c.id == sql.bindparam("person"))
_UPDATE_PERSON = (
    participants.update()
    .where(participants.c.id == sql.bindparam("person"))
    .returning(participants)
)
_ADD_RESPONSE = responses.insert()


class LogUnavailable(UserError):
    """Nothing was stored; trying again later is safe."""


@dataclass(frozen=True)
class Status:
    state: State = "draft"
    share: str | None = None
    revision: int = 0
    erasures: int = 0


class ResponseLog:
    def __init__(self, url: sql.URL) -> None:
        self._where = url.render_as_string()
        self._embedded = url.get_backend_name() == "sqlite"
        # SQLite's own waiting for a lock sleeps in ever longer steps; queueing here is quicker.
        self._queue = threading.Lock() if self._embedded else nullcontext()
        with self._failures():
            self._engine = connect(url)

    @contextmanager
    def _failures(self) -> Iterator[None]:
        try:
            yield
        except (sql.exc.DBAPIError, sql.exc.TimeoutError) as error:
            cause = str(getattr(error, "orig", error)).strip().splitlines()[0]
            raise LogUnavailable(
                f"The response log at {self._where} cannot be used ({cause}). "
                "Check that it can be reached and written, and that its disk has room."
            ) from error

    def _rows(self, query: sql.Executable, **parameters: object) -> Sequence[Row]:
        with self._failures(), self._engine.connect() as database:
            return database.execute(query, parameters).all()

    @contextmanager
    def writing(self, study: Study, mode: Mode = "real") -> Iterator["Writer"]:
        """One transaction with the study to itself, on disk when the block ends."""
        with self._failures(), self._queue, self._engine.begin() as database:
            insert = sqlite.insert if self._embedded else postgresql.insert
            while not (row := database.execute(_RAISE_REVISION, {"study": study.key}).first()):
                database.execute(insert(studies).values(key=study.key).on_conflict_do_nothing())
            yield Writer(database, study.key, mode, row.revision, row.state)

    def secret(self, name: Literal["organiser_key", "signing_key"]) -> str:
        return str(self._rows(sql.select(meta.c.value).where(meta.c.name == name))[0].value)

    def renew_organiser_key(self) -> None:
        with self._failures(), self._engine.begin() as database:
            row = meta.update().where(meta.c.name == "organiser_key")
            database.execute(row.values(value=secrets.token_urlsafe(24)))

    def status(self, study: Study) -> Status:
        found = self._rows(_STATUS, study=study.key)
        return Status(*found[0][1:]) if found else Status()

    def set_state(self, study: Study, state: Literal["open", "closed"]) -> None:
        if state == "open":
            study.check_images()
        with self.writing(study) as log:
            log.update_study(state=state)

    def share(self, study: Study, revoke: bool = False) -> str | None:
        """The stakeholders' token, made if there is none."""
        token = None if revoke else sql.func.coalesce(studies.c.share, secrets.token_urlsafe(18))
        with self.writing(study) as log:
            log.update_study(share=token)
        return self.status(study).share

    def shared_key(self, token: str) -> str | None:
        """The key of the study that a stakeholder's token opens."""
        found = self._rows(
            sql.select(studies.c.key).where(studies.c.share == token.replace("\0", ""))
        )
        return found[0].key if found else None

    def person(self, person: str) -> Row | None:
        return next(iter(self._rows(_PERSON, person=person)), None)

    def guesses(self, person: str) -> Sequence[Row]:
        """The (episode, guess) of each scored episode that a person has answered."""
        query = sql.select(responses.c.episode, responses.c.guess)
        return self._rows(
            query.where(responses.c.participant == person, responses.c.kind == "episode")
        )

    def people(self, study: Study, mode: Mode = "real") -> tuple[int, int]:
        """How many have joined, and how many of them finished."""
        query = sql.select(sql.func.count(), sql.func.count(participants.c.finished_at))
        joined, finished = self._rows(query.where(_of(participants, study.key, mode)))[0]
        return joined, finished

    def places(self, study: Study) -> dict[str, int]:
        """Real people who hold a place, by arm."""
        return {row[0]: row[1] for row in self._rows(_places(study, "real"))}

    def since(self, table: sql.Table, study: Study, mode: Mode, revision: int) -> Sequence[Row]:
        """The participants or responses written after a revision."""
        return self._rows(
            table.select().where(_of(table, study.key, mode), table.c.revision > revision)
        )

    def counts(self, study: Study, mode: Mode) -> Sequence[Row]:
        """Anonymous (event, arm, people) of arrivals, declines and withdrawals."""
        query = sql.select(counts.c.event, counts.c.arm, counts.c.people)
        return self._rows(query.where(_of(counts, study.key, mode)))

    def scrub(self) -> None:
        """Clear erased rows out of SQLite's write-ahead log."""
        if self._embedded:
            self._rows(sql.text("PRAGMA wal_checkpoint(TRUNCATE)"))


@dataclass(frozen=True)
class Writer:
    database: sql.Connection
    study: str
    mode: Mode
    revision: int
    state: State

    @property
    def _stamp(self) -> dict[str, object]:
        return {"study": self.study, "mode": self.mode, "revision": self.revision}

    def update_study(self, **values: object) -> None:
        self.database.execute(studies.update().where(studies.c.key == self.study).values(values))

    def count(self, event: Literal["arrived", "declined", "withdrew"], arm: str = "") -> None:
        row = counts.update().where(
            _of(counts, self.study, self.mode), counts.c.event == event, counts.c.arm == arm
        )
        if not self.database.execute(row.values(people=counts.c.people + 1)).rowcount:
            first = {
                "study": self.study,
                "mode": self.mode,
                "event": event,
                "arm": arm,
                "people": 1,
            }
            self.database.execute(counts.insert(), first)

    def person(self, person: str) -> Row | None:
        return self.database.execute(_PERSON, {"person": person}).first()

    def places(self, study: Study) -> dict[str, int]:
        return {row[0]: row[1] for row in self.database.execute(_places(study, self.mode))}

    def plans(self, study: Study, arm: str | None) -> Iterator[str]:
        """The plans of those who hold a place, in one arm or in all, read one at a time."""
        query = sql.select(participants.c.plan).where(_holding(study, self.mode))
        return self.database.scalars(query.where(participants.c.arm == arm) if arm else query)

    def add_person(self, **values: object) -> None:
        self.database.execute(participants.insert(), self._stamp | values)

    def update_person(self, person: str, **values: object) -> Row:
        changes = {"person": person, "revision": self.revision} | values
        return self.database.execute(_UPDATE_PERSON, changes).one()

    def add_response(self, **values: object) -> None:
        self.database.execute(_ADD_RESPONSE, self._stamp | values)

    def erase(self, person: str) -> None:
        self.database.execute(responses.delete().where(responses.c.participant == person))
        self.database.execute(participants.delete().where(participants.c.id == person))
        self.update_study(erasures=studies.c.erasures + 1)


def _of(table: sql.Table, study: str, mode: Mode) -> sql.ColumnElement[bool]:
    return (table.c.study == study) & (table.c.mode == mode)


def _holding(study: Study, mode: Mode) -> sql.ColumnElement[bool]:
    active = participants.c.seen_at > time.time() - 60 * study.settings.abandon_minutes
    return _of(participants, study.key, mode) & (participants.c.finished_at.is_not(None) | active)


def _places(study: Study, mode: Mode) -> sql.Executable:
    query = sql.select(participants.c.arm, sql.func.count()).where(_holding(study, mode))
    return query.group_by(participants.c.arm)


def open_log(workspace: Workspace) -> ResponseLog:
    """The log at `CFVQA_DATABASE_URL`, else the workspace's SQLite file."""
    return _open(workspace, os.environ.get("CFVQA_DATABASE_URL", ""))


@cache
def _open(workspace: Workspace, address: str) -> ResponseLog:
    if not address:
        workspace.data.mkdir(parents=True, exist_ok=True)
        path = workspace.data / "responses.sqlite"
        if not path.exists():
            path.touch(0o600)  # it holds the organiser's key
        return ResponseLog(sql.URL.create("sqlite", database=str(path)))
    try:
        url = sql.make_url(address)
        if url.get_backend_name() not in ("postgres", "postgresql"):
            raise ValueError(url.drivername)
    except (sql.exc.ArgumentError, ValueError):
        raise UserError(
            "Write CFVQA_DATABASE_URL as postgresql://user:password@host/database."
        ) from None
    try:
        return ResponseLog(url.set(drivername="postgresql+psycopg"))
    except ImportError:
        raise UserError(
            'PostgreSQL needs a driver. Install it with `pip install ".[postgres]"`.'
        ) from None
