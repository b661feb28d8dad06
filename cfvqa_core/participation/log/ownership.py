"""Which log is a workspace's own. `data/log.json` records it, and any other is refused.

Earlier releases kept no record, and the file that a move to PostgreSQL left behind can look just like
one in use. So unless something shows a move, such a file is only assumed to be the log: it gives way
to a database that has the same studies in use, and until then nothing may lose what one could hold.
"""

import json
import logging
from collections.abc import Collection
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

import sqlalchemy as sql

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.files import new_large_file
from cfvqa_core.base.formats import read_manifest, reading
from cfvqa_core.base.workspace import Workspace, demo_names
from cfvqa_core.participation.log.connecting import lock_file, sqlite_transaction
from cfvqa_core.participation.log.schema import participants, studies
from cfvqa_core.study import frozen

FORMAT = 1
REMOVED = ".removed-"
"""A folder of studies that is named so, and by a key, stands for a removal that is yet to be completed."""
ASSUMED = (
    "An earlier release made this workspace, and its log is taken to be data/responses.sqlite. If it "
    "is in PostgreSQL, set CFVQA_DATABASE_URL. If not, run `cfvqa use-log` once."
)


@dataclass(frozen=True)
class LogName:
    id: str
    """A database keeps its id when it is reached by another address."""
    place: str
    assumed_for: tuple[str, ...] = field(default=(), compare=False)
    """The keys of the studies that are older than the record, and may have people in a database."""
    removed: tuple[str, ...] = field(default=(), compare=False)
    """Those of them that were removed since."""


OWN_FILE = LogName("file", "the file data/responses.sqlite")


class OtherLog(UserError):
    def __init__(self, workspace: Workspace, problem: str) -> None:
        super().__init__(
            f"Nothing was changed in {workspace.root}. {problem} If you do mean the log that this "
            "shell names, run `cfvqa use-log` once."
        )


def not_known(workspace: Workspace) -> OtherLog:
    return OtherLog(
        workspace,
        "Its studies may have their responses in another log. If that is in PostgreSQL, set "
        "CFVQA_DATABASE_URL to it.",
    )


def own_log(workspace: Workspace) -> LogName | None:
    if not (path := _record(workspace)).exists():
        return None
    stored = read_manifest(path, FORMAT)
    with reading(path):
        keys = (tuple(stored.get(name, ())) for name in ("assumed_for", "removed"))
        return LogName(stored["id"], stored["place"], *keys)


def log_is_assumed(workspace: Workspace) -> bool:
    return bool((own := own_log(workspace)) and own.assumed_for)


def record_own_log(workspace: Workspace, log: LogName) -> None:
    """A study that was removed from a file that was only assumed is now removed from this log too."""
    if (earlier := own_log(workspace)) and earlier != log:
        for key in set(earlier.removed) - set(_formats_by_key(workspace)):
            (workspace.studies / f"{REMOVED}{key}").mkdir(parents=True, exist_ok=True)
    with new_large_file(_record(workspace)) as partial:
        partial.write_bytes(json.dumps({"format": FORMAT} | asdict(log)).encode())


def note_removal(workspace: Workspace, key: str) -> None:
    if (own := own_log(workspace)) and key in own.assumed_for:
        record_own_log(workspace, replace(own, removed=(*own.removed, key)))


def check_file_may_be_own(workspace: Workspace, own: LogName | None) -> None:
    """Before the file is opened, since that would make an empty one, or migrate one that was left."""
    if own and own != OWN_FILE:
        raise OtherLog(workspace, f"Its responses are in {own.place}. Set CFVQA_DATABASE_URL.")
    if own and not workspace.log.exists():
        raise OtherLog(
            workspace, f"Its responses were in {own.place}, which is gone. Run `cfvqa restore`."
        )
    if own or not frozen.study_names(workspace):
        return
    if not workspace.log.exists() or _was_restored_to_a_database(workspace):
        raise not_known(workspace)


def adopt(workspace: Workspace, log: LogName, database: sql.Connection) -> bool:
    """Record a log as the workspace's own, or refuse it. False if it cannot be told yet."""
    own, formats = own_log(workspace), _formats_by_key(workspace)
    if own and own.id == log.id:  # another process was quicker
        return True
    if own and own != OWN_FILE:
        raise OtherLog(
            workspace,
            f"Its responses are in another log, last seen in {own.place}. Check CFVQA_DATABASE_URL.",
        )
    if log == OWN_FILE:
        # Since format 2, building a study has entered it in the log.
        known = _known(database)
        if any(number > 1 and key not in known for key, number in formats.items()):
            raise not_known(workspace)
        log = replace(log, assumed_for=tuple(formats))
        if formats:
            logging.getLogger(__name__).warning(ASSUMED)
    elif own and not own.assumed_for:
        _check_file_gives_way(workspace, database, ())
    else:
        keys = {*formats, *(own.removed if own else ())}
        _check_file_gives_way(workspace, database, keys)
        if may_be_in_use_elsewhere(database, keys):
            return False
    record_own_log(workspace, log)
    return True


def may_be_in_use_elsewhere(database: sql.Connection, keys: Collection[str]) -> bool:
    """What is a draft in this log may be open in another, unless one of the others is in use here."""
    in_use = _in_use(database, keys)
    # Someone may have tried a demo study before the log was moved, so that proves nothing.
    demos = database.scalars(sql.select(studies.c.key).where(studies.c.folder.in_(demo_names())))
    return in_use != set(keys) and not in_use - set(demos)


def _check_file_gives_way(
    workspace: Workspace, database: sql.Connection, keys: Collection[str]
) -> None:
    """One that is in use does so only to a database that knows more of these studies, or as much."""
    if not workspace.log.exists():
        return
    with suppress(sql.exc.DBAPIError), sqlite_transaction(workspace.log) as file:
        known = _known(file)
        if not _in_use(file, known) or _known(database) & (set(keys) - known):
            return
        there, here = _last_seen(database, keys), _last_seen(file, keys)
        if there and here and there < here:
            keys = ()
    if not _in_use(database, keys):  # a damaged file may still hold people
        raise OtherLog(
            workspace,
            f"Its responses are in {OWN_FILE.place}. Unset CFVQA_DATABASE_URL. To move them to "
            "PostgreSQL, make a backup without that variable, and restore it with the variable.",
        )


def _known(database: sql.Connection) -> set[str]:
    return set(database.scalars(sql.select(studies.c.key)))


def _in_use(database: sql.Connection, keys: Collection[str]) -> set[str]:
    """Those that are open, or that anyone has joined."""
    is_open = sql.select(studies.c.key).where(studies.c.state == "open")
    joined = sql.select(participants.c.study).where(participants.c.mode == "real")
    return set(database.scalars(sql.union(is_open, joined))) & set(keys)


def _last_seen(database: sql.Connection, keys: Collection[str]) -> float | None:
    people = (participants.c.mode == "real") & participants.c.study.in_(keys)
    latest: float | None = database.scalar(
        sql.select(sql.func.max(participants.c.seen_at)).where(people)
    )
    return latest


def _was_restored_to_a_database(workspace: Workspace) -> bool:
    """A restore moves a file aside, but writes a database's rows to a new one, which leaves a lock."""
    last = next((kept for kept in reversed(workspace.replaced) if kept.log.exists()), None)
    return bool(last and lock_file(last.log).exists() and not _record(last).exists())


def _record(workspace: Workspace) -> Path:
    return workspace.data / "log.json"


def _formats_by_key(workspace: Workspace) -> dict[str, int]:
    found = {}
    for name in frozen.study_names(workspace):
        path = workspace.studies / name / "manifest.json"
        with suppress(UserError), reading(path):  # a damaged study says nothing about its log
            stored = read_manifest(path, frozen.FORMAT)
            found[stored["key"]] = stored["format"]
    return found
