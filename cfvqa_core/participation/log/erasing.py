"""Keep what was erased out of the log, and out of every copy of it that the workspace holds.

Someone who withdraws leaves a mark: a hash by which their rows are known in a backup, a pack or an
older format, and which says nothing by itself. The marks are in the log, which servers share, and
in `data/erased.txt`, which outlasts the log.
"""

import logging
from collections.abc import Callable, Collection
from pathlib import Path

import sqlalchemy as sql

from cfvqa_core.base.workspace import Workspace
from cfvqa_core.participation.log.connecting import sqlite_transaction
from cfvqa_core.participation.log.schema import TABLES, erased, participants, studies
from cfvqa_core.participation.log.writer import Writer, insert_once, mark_of, mark_start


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
        if not row or mark_of(row["joined_at"], row.get("plan_json") or row["plan"]) not in marks:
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


def _delete(database: sql.Connection, column: str, value: str) -> None:
    present = sql.inspect(database).get_table_names()
    for name, table in TABLES.tables.items():
        if name in present and column in table.c:
            database.execute(table.delete().where(table.c[column] == value))


def _marks_file(workspace: Workspace) -> Path:
    return workspace.data / "erased.txt"
