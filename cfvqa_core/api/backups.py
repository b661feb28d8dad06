"""Save all that a workspace cannot compute again as one zip, and put such a zip back."""

import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import IO, Literal

from cfvqa_core.api.archives import read_archive, write_archive, zip_file
from cfvqa_core.api.servers import no_server
from cfvqa_core.api.studies import holdings
from cfvqa_core.base.errors import UserError
from cfvqa_core.base.files import scratch_folder
from cfvqa_core.base.formats import NewerFormat
from cfvqa_core.base.progress import Progress, silent
from cfvqa_core.base.workspace import Workspace, replace_parts
from cfvqa_core.participation.log.connecting import old_formats, side_files
from cfvqa_core.participation.log.copies import (
    LOG,
    check_log,
    erase_unmarked,
    fill_unused_log,
    holds_another_log,
    is_unused,
    save_log,
)
from cfvqa_core.participation.log.erasing import REPLACED_AT, marks_in_file
from cfvqa_core.participation.log.identity import finish_removals, names_by_key, sure_log
from cfvqa_core.participation.log.ownership import (
    ASSUMED,
    OWN_FILE,
    OtherLog,
    log_is_assumed,
    own_log,
    record_own_log,
)
from cfvqa_core.participation.log.response_log import (
    ResponseLog,
    named_log,
    open_log,
    postgres_url,
)
from cfvqa_core.study.frozen import read_study, stored_key, study_names
from cfvqa_core.views.wording import count_of

FOLDERS = ("data/datasets", "data/studies", "data/reports", "data/locales", "data/models")
WEIGHTS = ("*.safetensors", "data/*.safetensors")
PARTS = re.compile(rf"({'|'.join(FOLDERS)})/.+|{re.escape(LOG)}|(data/)?[^/\\]+\.safetensors")


@dataclass(frozen=True)
class Backup:
    studies: list[str]
    files: int
    warnings: list[str]


def back_up(workspace: Workspace, to: Path | IO[bytes], progress: Progress = silent) -> Backup:
    folders = [workspace.root / folder for folder in FOLDERS]
    if isinstance(to, Path) and any(map(to.resolve().is_relative_to, folders)):
        raise UserError(f"{to} lies among the files to back up. Name a place outside data/.")
    if not _holds_anything(workspace):
        raise UserError(
            f"There is nothing to back up in {workspace.root}. Name one with --workspace."
        )
    log = sure_log(workspace, names_by_key(workspace))
    if isinstance(to, Path) and log_is_assumed(workspace):
        with scratch_folder(workspace.data) as scratch:
            if holds_another_log(to, log, scratch):
                fix = "If that is in PostgreSQL, set CFVQA_DATABASE_URL to it."
                raise OtherLog(workspace, f"{to} holds another log, or a later one. {fix}")
    finish_removals(workspace)
    log.hold_withdrawals(workspace)
    with zip_file(to, private=True) as file:
        return _write_backup(workspace, log, file, progress)


def _holds_anything(workspace: Workspace) -> bool:
    return workspace.log.exists() or any(_stored_files(workspace))


def _write_backup(
    workspace: Workspace, log: ResponseLog, file: IO[bytes], progress: Progress
) -> Backup:
    with scratch_folder(workspace.data) as scratch:
        progress("Copying the responses", 0, 0)
        manifests = _manifests(workspace)
        save_log(log, scratch / "log.sqlite")
        files = [(LOG, scratch / "log.sqlite")]
        files += [
            (path.relative_to(workspace.root).as_posix(), path) for path in _stored_files(workspace)
        ]
        try:
            write_archive(file, "backup", files, progress)
        except FileNotFoundError as error:
            raise _changed_meanwhile(error.filename) from error
    if _manifests(workspace) != manifests:
        raise _changed_meanwhile("A study")
    return Backup(sorted(manifests), len(files), list(_warnings(workspace)))


def _stored_files(workspace: Workspace) -> Iterator[Path]:
    """All that a backup holds, apart from the log. Hidden files are unfinished ones."""
    for top in FOLDERS:
        for parent, folders, files in os.walk(
            workspace.root / top, onerror=_unless_absent, followlinks=True
        ):
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            yield from (Path(parent, name) for name in sorted(files) if not name.startswith("."))
    for pattern in WEIGHTS:
        yield from sorted(workspace.root.glob(pattern))


def _unless_absent(error: OSError) -> None:
    """A folder that cannot be read must not be left out in silence."""
    if not isinstance(error, FileNotFoundError):
        raise error


def _manifests(workspace: Workspace) -> dict[str, bytes]:
    names = study_names(workspace)
    return {name: (workspace.studies / name / "manifest.json").read_bytes() for name in names}


def _changed_meanwhile(what: str) -> UserError:
    return UserError(
        f"{what} was changed or removed during the backup, so none was written. Try again."
    )


def _warnings(workspace: Workspace) -> Iterator[str]:
    if log_is_assumed(workspace):
        yield ASSUMED
    stored = {path.resolve() for pattern in WEIGHTS for path in workspace.root.glob(pattern)}
    for name in sorted(study_names(workspace)):
        try:
            study = read_study(workspace.studies / name)
            study.check_images()
        except UserError as error:
            yield f"{name} was backed up as it is, but: {error}"
            continue
        weights = Path((study.manifest.inpainter or {}).get("file") or "")
        if (
            weights.suffix == ".safetensors"
            and weights.is_file()
            and weights.resolve() not in stored
        ):
            yield f"{name} was built with {weights}, which lies elsewhere and is not in the backup."


LogOutcome = Literal["replaced", "loaded", "kept"]
LOG_OUTCOMES: dict[LogOutcome, str] = {
    "replaced": "The responses, states and links are as they were then, but withdrawals hold.",
    "loaded": "Nobody had joined a study in the PostgreSQL database, so it now holds the backup's log.",
    "kept": (
        "The log in PostgreSQL holds people's responses, so it was left as it is, and the restored "
        "studies find theirs in it. For the backup's log, restore again with CFVQA_DATABASE_URL "
        "naming an empty database."
    ),
}


@dataclass(frozen=True)
class Restored:
    made_at: str
    studies: list[str]
    log: LogOutcome
    kept: Path | None
    """A workspace with all that was replaced."""


def restore(
    workspace: Workspace, path: Path, confirm: Callable[[str], None] = lambda loss: None
) -> Restored:
    """`confirm` is told what would be replaced, once the file proves sound, and may raise to stop."""
    with no_server(workspace), scratch_folder(workspace.data) as scratch:
        staged = Workspace(scratch / "workspace")
        made_at = _stage(path, staged)
        replaces = bool(postgres_url()) or _holds_anything(workspace)
        marks = marks_in_file(workspace) | (_marks_in_own_log(workspace) if replaces else set())
        saved = ResponseLog(staged.log)
        saved.erase_withdrawn(marks)
        if replaces and old_formats(staged.log):
            with suppress(UserError), closing(open_log(workspace)) as log:  # it may be damaged
                erase_unmarked(saved, log)
        saved.close()
        studies, kept = sorted(study_names(staged)), _place_to_keep(workspace)
        if replaces:
            confirm(_loss(workspace, staged, made_at, workspace.root / kept))
        parts = [Path(folder) for folder in FOLDERS]
        parts += [
            file.relative_to(staged.root) for each in WEIGHTS for file in staged.root.glob(each)
        ]
        outcome: LogOutcome = "replaced"
        if postgres_url():
            log = named_log(workspace)
            outcome = _restore_postgres(log, staged.log, workspace.root / kept)
            record_own_log(workspace, log.name)
        else:
            # SQLite would apply the old log's -wal file to the new one, so it must leave too.
            files = [*side_files(workspace.log), *old_formats(workspace.log), workspace.log]
            parts += [file.relative_to(workspace.root) for file in files]
            for stray in old_formats(staged.log):
                stray.unlink()
        replace_parts(workspace.root, staged.root, parts, kept)
        if own_log(workspace) != named_log(workspace).name:
            record_own_log(workspace, named_log(workspace).name)
        open_log(workspace).hold_withdrawals(workspace)
    was_kept = (workspace.root / kept).exists()
    return Restored(made_at, studies, outcome, workspace.root / kept if was_kept else None)


def use_log(workspace: Workspace, confirm: Callable[[str], None] = lambda change: None) -> str:
    """Make the log that the environment names the workspace's own, and say where that is."""
    own = own_log(workspace)
    named = named_log(workspace).name if postgres_url() else OWN_FILE
    was_settled = own is not None and not own.assumed_for
    if own != named or not was_settled or (named == OWN_FILE and not workspace.log.exists()):
        before = f"Until now its log was in {own.place}. " if own and was_settled else ""
        confirm(
            f"{workspace.root} will use the log in {named.place}. {before}No response is copied or "
            "erased, and a study whose responses are in another log will look empty."
        )
    record_own_log(workspace, named_log(workspace).name)
    if own != named and not was_settled:
        open_log(workspace).hold_earlier_withdrawals(workspace)
    return named.place


def _marks_in_own_log(workspace: Workspace) -> set[str]:
    """A restore may mend the workspace's file or fill an unused database. Other logs are refused."""
    try:
        log = sure_log(workspace, names_by_key(workspace))
    except OtherLog:
        if postgres_url():
            with named_log(workspace).snapshot() as database:
                if is_unused(database):
                    return set()
        elif own_log(workspace) == OWN_FILE and not (
            workspace.log.exists() and log_is_assumed(workspace)
        ):
            return set()
        raise
    except UserError:
        if postgres_url():
            raise
        return set()
    try:
        return log.marks()
    except UserError:  # the file is damaged further in
        return set()
    finally:
        log.close()


def check_backup(workspace: Workspace, path: Path, progress: Progress = silent) -> str:
    """What a sound backup holds, in a sentence. Nothing is changed."""
    with scratch_folder(workspace.data) as scratch:
        staged = Workspace(scratch / "workspace")
        return f"The backup of {_stage(path, staged, progress)} is sound. It holds {_contents(staged)}."


def _stage(path: Path, staged: Workspace, progress: Progress = silent) -> str:
    """Unpack and check a backup. Gives the time at which it was made."""
    staged.root.mkdir()
    contents = read_archive(path, "backup", staged.root, PARTS.fullmatch, progress=progress)
    if LOG not in contents.files:
        raise UserError(f"{path.name} holds no response log. Use another backup.")
    staged.log.chmod(0o600)
    try:
        check_log(staged.log)
    except UserError as error:
        problem = str(error).replace(str(staged.log), LOG)
        raise UserError(f"{path.name} cannot be restored. {problem}") from error
    for name in study_names(staged):
        _check_not_newer(path, staged.studies / name)
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(contents.made_at))


def _check_not_newer(path: Path, study: Path) -> None:
    try:
        stored_key(study)
    except NewerFormat as error:
        raise UserError(
            f"{path.name} was made by a newer cfvqa. Upgrade cfvqa to restore it."
        ) from error
    except UserError:  # it was damaged when it was backed up, which is no reason to lose the rest
        pass


def _restore_postgres(log: ResponseLog, saved: Path, kept: Path) -> LogOutcome:
    """Other servers may share the database, so people's responses in it are never replaced."""
    with log.snapshot() as database:
        if not is_unused(database):
            return "kept"
    kept.mkdir(0o700, parents=True)
    save_log(log, kept / LOG)
    return "loaded" if fill_unused_log(log, saved) else "kept"


def _place_to_keep(workspace: Workspace) -> Path:
    stamp = time.strftime(REPLACED_AT)
    places = (Path("data", "replaced", f"{stamp}-{number}") for number in count(1))
    return next(place for place in places if not (workspace.root / place).exists())


def _loss(workspace: Workspace, staged: Workspace, made_at: str, kept: Path) -> str:
    if postgres_url():
        now = _studies(workspace)
        log = (
            f" From now on the log is in {named_log(workspace).name.place}, which takes the backup's "
            "only if nobody has joined a study in it."
        )
    else:
        now, log = _contents(workspace), ""
    here = names_by_key(workspace)
    gone = [name for key, name in names_by_key(staged).items() if key not in here]
    back = f" It brings back {', '.join(gone)}, which this workspace no longer has." if gone else ""
    return (
        f"The backup of {made_at} holds {_contents(staged)}.{back}\nIt replaces this workspace's data sets, "
        f"model reports, and {now}.{log}\nWhat it replaces is kept in {kept}."
    )


def _studies(workspace: Workspace) -> str:
    names = sorted(study_names(workspace))
    return (
        f"{count_of(len(names), 'study', 'studies')} ({', '.join(names)})"
        if names
        else "no studies"
    )


def _contents(workspace: Workspace) -> str:
    if not workspace.log.exists():
        return _studies(workspace)
    try:
        log = ResponseLog(workspace.log)
        held = holdings(log)
        log.close()
    except UserError:
        return f"{_studies(workspace)} with a response log that cannot be read"
    return f"{_studies(workspace)} with {held.in_words}"
