"""Keep what was erased out of the log, and out of every copy of it that the workspace holds.

Someone who withdraws leaves a mark: a hash by which their rows are known in a backup, a pack or an
older format, and which says nothing by itself. The marks are in the log, which servers share, and
in `data/erased.txt`, which outlasts the log. Earlier releases left only a count, so those people are
found by comparing the log with its copies.
"""

import logging
import math
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import sqlalchemy as sql

from cfvqa_core.base.workspace import Workspace
from cfvqa_core.participation.log.connecting import sqlite_transaction
from cfvqa_core.participation.log.schema import TABLES, counts, erased, meta, participants, studies
from cfvqa_core.participation.log.writer import Writer, insert_once, mark_of, mark_start

REPLACED_AT = "%Y-%m-%d-%H%M%S"  # how the name of a folder in data/replaced/ starts


def marks_in_file(workspace: Workspace) -> set[str]:
    path = _marks_file(workspace)
    return set(path.read_text(errors="replace").split()) if path.exists() else set()


def add_to_file(workspace: Workspace, marks: Collection[str]) -> None:
    if new := set(marks) - marks_in_file(workspace):
        with _marks_file(workspace).open("a") as file:
            file.write("".join(f"\n{mark}" for mark in sorted(new)))


def pool_marks(database: sql.Connection, marks: Collection[str]) -> set[str]:
    """The log's marks, once it has been given these too."""
    held = set(database.scalars(sql.select(erased.c.mark)))
    if new := set(marks) - held:
        database.execute(insert_once(database, erased), [{"mark": mark} for mark in new])
    return held | new


def erase_withdrawn(database: sql.Connection, marks: Collection[str]) -> None:
    """From a log in any format. Each person counts as having withdrawn there too."""
    starts = {mark.partition("-")[0] for mark in marks}
    found = database.execute(sql.select(*participants.c["id", "joined_at"])).all()
    for person in (row.id for row in found if mark_start(row.joined_at) in starts):
        query = sql.text("SELECT * FROM participants WHERE id = :id")
        row = database.execute(query, {"id": person}).mappings().first()
        if not row or _mark(row) not in marks:
            continue
        writer = Writer(database, row["study"], row["mode"], row["revision"], "closed")
        writer.update_study(revision=studies.c.revision + 1, erasures=studies.c.erasures + 1)
        _delete(database, "participant", person)
        if database.execute(participants.delete().where(participants.c.id == person)).rowcount:
            writer.count("withdrew", row["arm"])


def erase_study_rows(database: sql.Connection, key: str) -> None:
    """From a log in any format."""
    _delete(database, "study", key)
    _delete(database, "key", key)


def erase_in_copies(
    workspace: Workspace, live: sql.URL | Path, erase: Callable[[sql.Connection], None]
) -> None:
    """In the logs that a migration, a restore or a move to PostgreSQL left behind."""
    for place in (workspace, *workspace.replaced):
        for copy in sorted(set(place.data.glob("responses*.sqlite")) - {live}):
            try:
                if copy.stat().st_size:
                    with sqlite_transaction(copy) as database:
                        erase(database)
            except sql.exc.DBAPIError as error:  # the log itself is changed by now, and must go on
                logging.getLogger(__name__).error(
                    "Erased answers may remain in %s (%s). Delete that file.", copy, error.orig
                )


def origin_of(database: sql.Connection) -> str | None:
    """The same for a log and all its copies."""
    return database.scalar(sql.select(meta.c.value).where(meta.c.name == "signing_key"))


class _Visit(NamedTuple):
    joined_at: float
    study: str
    arm: str
    mark: str


class People(NamedTuple):
    """What a log in any format tells of who joined and withdrew."""

    origin: str | None
    visits: set[_Visit]
    withdrew: Counter[tuple[str, str]]
    """By study and arm."""

    @classmethod
    def of(cls, database: sql.Connection) -> "People":
        rows = database.execute(sql.text("SELECT * FROM participants WHERE mode = 'real'"))
        counted = counts.select().where(counts.c.mode == "real", counts.c.event == "withdrew")
        return cls(
            origin_of(database),
            {_Visit(row.joined_at, row.study, row.arm, _mark(row._mapping)) for row in rows},
            Counter({(row.study, row.arm): row.people for row in database.execute(counted)}),
        )

    def withdrawn_from(self, other: "People", joined_before: float = math.inf) -> set[str]:
        """The marks of those here whom the other log has lost to a withdrawal.

        It never had those who joined after the two parted. So of those that it lacks, the earliest
        are taken: all who joined before someone that both have, or as many as its count is ahead.
        """
        if self.origin != other.origin:
            return set()
        together = max((visit.joined_at for visit in self.visits & other.visits), default=0)
        lacking = defaultdict(list)
        for visit in sorted(self.visits - other.visits):
            if visit.joined_at < max(together, joined_before):
                lacking[visit.study, visit.arm].append(visit)
        marks = set[str]()
        for place, visits in lacking.items():
            certain = sum(visit.joined_at < together for visit in visits)
            ahead = other.withdrew[place] - self.withdrew[place]
            taken = min(max(certain, ahead), other.withdrew[place])
            marks.update(visit.mark for visit in visits[:taken])
        return marks


def unmarked_in_copies(
    workspace: Workspace, live: sql.URL | Path, database: sql.Connection
) -> set[str]:
    """Marks for those who withdrew and stayed in a copy, or whom a restore brought back."""
    places = [each for each in (workspace, *workspace.replaced) if each.log != live]
    if not (places := [each for each in places if each.log.exists() and each.log.stat().st_size]):
        return set()
    now, marks = People.of(database), set[str]()
    for place in places:
        with suppress(sql.exc.DBAPIError), sqlite_transaction(place.log) as copy:
            then = People.of(copy)
            marks |= then.withdrawn_from(now)
            # A later restore may bring people whom the log that it replaced never had.
            is_first = [place] == workspace.replaced[:1]
            marks |= now.withdrawn_from(then, _replaced_at(place) if is_first else 0)
    return marks


def _replaced_at(place: Workspace) -> float:
    with suppress(ValueError):
        return time.mktime(time.strptime(place.root.name.rpartition("-")[0], REPLACED_AT)) + 1
    return 0


def _mark(person: sql.RowMapping) -> str:
    return mark_of(person["joined_at"], person.get("plan_json") or person.get("plan", ""))


def _delete(database: sql.Connection, column: str, value: str) -> None:
    present = sql.inspect(database).get_table_names()
    for name, table in TABLES.tables.items():
        if name in present and column in table.c:
            database.execute(table.delete().where(table.c[column] == value))


def _marks_file(workspace: Workspace) -> Path:
    return workspace.data / "erased.txt"
