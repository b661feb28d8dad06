"""What can be done to one study inside a transaction of the log."""

import re
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import sqlalchemy as sql
from sqlalchemy.dialects import postgresql, sqlite

from cfvqa_core.base.hashes import digest
from cfvqa_core.participation.log.schema import (
    SCORED,
    counted,
    counts,
    erased,
    participants,
    replies,
    responses,
    rows_of,
    studies,
)
from cfvqa_core.study.frozen import Study

Mode = Literal["real", "simulated", "preview"]
State = Literal["draft", "open", "closed"]
Event = Literal["arrived", "declined", "withdrew"]
Row = sql.Row[*tuple[Any, ...]]

# Built once: on the path of every answer, building a statement costs more than running it.
PERSON = participants.select().where(participants.c.id == sql.bindparam("person"))
_UPDATE_PERSON = (
    participants.update()
    .where(participants.c.id == sql.bindparam("person"))
    .returning(participants)
)
GUESSES = sql.select(responses.c.turn, responses.c.guess).where(
    responses.c.participant == sql.bindparam("person")
)
_ADD_RESPONSE = responses.insert()


@dataclass(frozen=True)
class Writer:
    database: sql.Connection
    study: str
    mode: Mode
    revision: int
    state: State
    withdrawn: list[str] = field(default_factory=list)
    """The marks of those who were erased, whom the log then erases from its copies too."""

    @property
    def _stamp(self) -> dict[str, object]:
        return {"study": self.study, "mode": self.mode, "revision": self.revision}

    def update_study(self, **values: object) -> None:
        self.database.execute(studies.update().where(studies.c.key == self.study).values(values))

    def count(self, event: Event, arm: str = "", people: int = 1) -> None:
        row = counts.update().where(
            rows_of(counts, self.study, self.mode), counts.c.event == event, counts.c.arm == arm
        )
        if not self.database.execute(row.values(people=counts.c.people + people)).rowcount:
            first = {
                "study": self.study,
                "mode": self.mode,
                "event": event,
                "arm": arm,
                "people": 1,
            }
            self.database.execute(counts.insert(), first)

    def count_once(self, event: Event, person: str) -> None:
        row = {"study": self.study, "mode": self.mode, "mark": _counted_mark(event, person)}
        first_time = insert_once(self.database, counted).returning(counted.c.mark)
        if self.database.execute(first_time, row).first():
            self.count(event)

    def take_back_decline(self, person: str) -> None:
        if self._forget_count("declined", person):
            self.count("declined", people=-1)

    def _forget_count(self, event: Event, person: str) -> bool:
        own = counted.c.mark == _counted_mark(event, person)
        row = counted.delete().where(rows_of(counted, self.study, self.mode), own)
        return bool(self.database.execute(row).rowcount)

    def person(self, person: str) -> Row | None:
        return self.database.execute(PERSON, {"person": person}).first()

    def guesses(self, person: str) -> dict[int, bool]:
        return {row.turn: row.guess for row in self.database.execute(GUESSES, {"person": person})}

    def places(self, study: Study) -> dict[str, int]:
        return {row[0]: row[1] for row in self.database.execute(places_by_arm(study, self.mode))}

    def unfinished_arms(self, study: Study) -> list[str]:
        return list(self.database.scalars(arms_of_unfinished(study, self.mode)))

    def plans(self, study: Study, arm: str | None) -> Iterator[str]:
        """The plans of those who hold a place, in one arm or in all, read one at a time."""
        query = sql.select(participants.c.plan).where(_holding(study, self.mode))
        return self.database.scalars(query.where(participants.c.arm == arm) if arm else query)

    def is_in_use(self) -> bool:
        """Whether the study is open, or anyone has joined it."""
        joined = sql.exists().where(rows_of(participants, self.study, "real"))
        return self.state == "open" or bool(self.database.scalar(sql.select(joined)))

    def add_person(self, **values: object) -> None:
        self.database.execute(participants.insert(), self._stamp | values)

    def update_person(self, person: str, **values: object) -> Row:
        changes = {"person": person, "revision": self.revision} | values
        return self.database.execute(_UPDATE_PERSON, changes).one()

    def add_response(self, **values: object) -> None:
        self.database.execute(_ADD_RESPONSE, self._stamp | values)

    def add_replies(self, person: str, values: Mapping[str, str]) -> None:
        """By question's id. The first reply stands."""
        rows = [
            self._stamp | {"participant": person, "question": question, "value": value}
            for question, value in values.items()
        ]
        if rows:
            self.database.execute(insert_once(self.database, replies), rows)

    def add_rows(self, table: sql.Table, rows: Sequence[Mapping[str, object]]) -> None:
        self.database.execute(insert_once(self.database, table), rows)

    def erase(self, person: str) -> None:
        if (row := self.person(person)) and row.mode == "real":
            self.withdrawn.append(mark := mark_of(row.joined_at, row.plan))
            self.add_rows(erased, [{"mark": mark}])
        self._forget_count("arrived", person)
        self._delete(replies.c.participant, person)
        self._delete(responses.c.participant, person)
        self._delete(participants.c.id, person)
        self.update_study(erasures=studies.c.erasures + 1)

    def erase_rehearsals(self) -> None:
        """Simulated people and previews, which a draft's new settings would not fit."""
        for table in (replies, responses, participants, counts, counted):
            rehearsed = (table.c.study == self.study) & (table.c.mode != "real")
            self.database.execute(table.delete().where(rehearsed))
        self.update_study(erasures=studies.c.erasures + 1)

    def erase_study(self) -> None:
        """Its state, its link, and all its people: real, simulated and previewing."""
        for table in (replies, responses, participants, counts, counted):
            self._delete(table.c.study, self.study)
        self._delete(studies.c.key, self.study)

    def replace_study(self, key: str, folder: str) -> None:
        """Erase this study, and pass its stakeholders' link to the one that takes its folder."""
        share = self.database.scalar(sql.select(studies.c.share).where(studies.c.key == self.study))
        self.erase_study()
        self.database.execute(studies.insert(), {"key": key, "folder": folder, "share": share})

    def _delete(self, column: sql.Column[str], value: str) -> None:
        self.database.execute(column.table.delete().where(column == value))


def _counted_mark(event: Event, person: str) -> str:
    return digest(event, person, length=7)


def mark_of(joined_at: float, plan: str) -> str:
    """Names one visit by what a pack and every format keep of it. It holds nothing of any id."""
    words = re.findall(r"\w+", plan)
    return f"{mark_start(joined_at)}-{digest(joined_at, *words)}"


def mark_start(joined_at: float) -> str:
    """Spares reading most plans, and is too short to give the time away."""
    return digest(joined_at, length=5)


def insert_once(database: sql.Connection, table: sql.Table) -> sql.Insert:
    """An insertion that leaves alone a row with the same key."""
    if database.dialect.name == "sqlite":
        return sqlite.insert(table).on_conflict_do_nothing()
    return postgresql.insert(table).on_conflict_do_nothing()


def places_by_arm(study: Study, mode: Mode) -> sql.Executable:
    query = sql.select(participants.c.arm, sql.func.count()).where(_holding(study, mode))
    return query.group_by(participants.c.arm)


def arms_of_unfinished(study: Study, mode: Mode) -> sql.Executable:
    unfinished = _holding(study, mode) & participants.c.finished_at.is_(None)
    return sql.select(participants.c.arm).where(unfinished).order_by(participants.c.seen_at)


def _holding(study: Study, mode: Mode) -> sql.ColumnElement[bool]:
    """Who holds a place: not someone long idle, nor someone whom a declared rule leaves out."""
    active = participants.c.seen_at > time.time() - 60 * study.settings.abandon_minutes
    finished = participants.c.finished_at.is_not(None)
    holding = rows_of(participants, study.key, mode) & (finished | active)
    if mode != "real":  # a rehearsal turns nobody away
        return holding
    broken = {
        "failed-check": participants.c.id.in_(_failed_a_check(study.key)),
        "too-fast": finished
        & participants.c.id.in_(_too_fast(study.key, 1000 * study.settings.fastest_seconds)),
        "failed-understanding": participants.c.failed_understanding > 0,
    }
    return sql.and_(holding, *(~broken[rule] for rule in broken if rule in study.settings.exclude))


def _failed_a_check(key: str) -> sql.Select[str]:
    wrong = (responses.c.kind == "check") & (responses.c.guess != responses.c.expected)
    return sql.select(responses.c.participant).where(rows_of(responses, key, "real"), wrong)


def _too_fast(key: str, fastest_ms: float) -> sql.Select[str]:
    """Those whose median time is under the limit. SQLite has no median, so this counts."""
    ms, people = responses.c.ms, sql.select(responses.c.participant)
    fast, scored = ms < fastest_ms, responses.c.kind.in_(SCORED)
    ever_fast = people.where(rows_of(responses, key, "real"), scored, fast)
    surplus = sql.func.count().filter(fast) - sql.func.count().filter(~fast)
    middle_two = sql.func.max(ms).filter(fast) + sql.func.min(ms).filter(~fast)
    return (
        people.where(responses.c.participant.in_(ever_fast), scored)
        .group_by(responses.c.participant)
        .having((surplus > 0) | ((surplus == 0) & (middle_two < 2 * fastest_ms)))
    )
