"""Which log is a workspace's own. `data/log.json` records it, and any other is refused.

A workspace with no record gets one as soon as a log is plainly the one that its studies used.
"""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import sqlalchemy as sql

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.files import write_file
from cfvqa_core.base.formats import read_manifest, reading
from cfvqa_core.base.workspace import Workspace, demo_names
from cfvqa_core.participation.log.connecting import sqlite_transaction
from cfvqa_core.participation.log.schema import participants, studies
from cfvqa_core.study import frozen

FORMAT = 1


@dataclass(frozen=True)
class LogName:
    id: str
    """A database keeps its id when it is reached by another address."""
    place: str


OWN_FILE = LogName("file", "the file data/responses.sqlite")


class OtherLog(UserError):
    def __init__(self, workspace: Workspace, problem: str) -> None:
        super().__init__(
            f"Nothing was changed in {workspace.root}. {problem} If you do mean the log that this "
            "shell names, run `cfvqa use-log` once."
        )


def own_log(workspace: Workspace) -> LogName | None:
    if not (path := _record(workspace)).exists():
        return None
    stored = read_manifest(path, FORMAT)
    with reading(path):
        return LogName(stored["id"], stored["place"])


def record_own_log(workspace: Workspace, log: LogName) -> None:
    write_file(_record(workspace), json.dumps({"format": FORMAT} | asdict(log)).encode())


def check_file_may_be_own(workspace: Workspace, own: LogName | None) -> None:
    """Before the file is opened, since that would make an empty one."""
    if own and own != OWN_FILE:
        raise OtherLog(workspace, f"Its responses are in {own.place}. Set CFVQA_DATABASE_URL.")
    if workspace.log.exists():
        return
    if own:
        raise OtherLog(
            workspace, f"Its responses were in {own.place}, which is gone. Run `cfvqa restore`."
        )
    if frozen.study_names(workspace):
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
    known = database.execute(
        sql.select(studies.c.key, studies.c.state).where(studies.c.key.in_(formats))
    )
    states = {row.key: row.state for row in known}
    if log == OWN_FILE:
        # Since format 2, building a study has entered it in the log.
        if any(number > 1 and key not in states for key, number in formats.items()):
            raise not_known(workspace)
    elif (own or not states) and _file_is_in_use(workspace):
        raise OtherLog(
            workspace,
            f"Its responses are in {OWN_FILE.place}. Unset CFVQA_DATABASE_URL. To move them to "
            "PostgreSQL, make a backup without that variable, and restore it with the variable.",
        )
    # What is a draft in this log may be open, with people in it, in another.
    has_drafts = any(states.get(key, "draft") == "draft" for key in formats)
    # Someone may have tried a demo study before the log was moved, so that proves nothing.
    demos = sql.select(studies.c.key).where(studies.c.folder.in_(demo_names()))
    joined = participants.c.study.in_(formats) & participants.c.study.not_in(demos)
    if not own and has_drafts and not _has_people(database, joined):
        return False
    record_own_log(workspace, log)
    return True


def not_known(workspace: Workspace) -> OtherLog:
    return OtherLog(
        workspace,
        "Its studies may have their responses in another log. If that is in PostgreSQL, set "
        "CFVQA_DATABASE_URL to it.",
    )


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


def _file_is_in_use(workspace: Workspace) -> bool:
    if not workspace.log.exists():
        return False
    try:
        with sqlite_transaction(workspace.log) as database:
            is_open = sql.exists().where(studies.c.state == "open")
            return bool(database.scalar(sql.select(is_open))) or _has_people(database)
    except sql.exc.DBAPIError:  # a damaged file may still hold people
        return True


def _has_people(database: sql.Connection, *conditions: sql.ColumnElement[bool]) -> bool:
    joined = sql.exists().where(participants.c.mode == "real", *conditions)
    return bool(database.scalar(sql.select(joined)))
