"""Save all that a workspace cannot compute again as one zip, and put such a zip back."""

import os
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import IO, Literal

from cfvqa_core.api.archives import check_zip_name, read_archive, write_archive
from cfvqa_core.api.servers import no_server
from cfvqa_core.api.studies import holdings
from cfvqa_core.base.errors import UserError
from cfvqa_core.base.files import new_large_file, scratch_folder
from cfvqa_core.base.formats import NewerFormat
from cfvqa_core.base.progress import Progress, silent
from cfvqa_core.base.replacing import replace_parts
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.participation.log.connecting import old_formats, side_files
from cfvqa_core.participation.log.copies import check_log, fill_unused_log, save_log
from cfvqa_core.participation.log.identity import finish_removals
from cfvqa_core.participation.log.response_log import ResponseLog, open_log, postgres_url
from cfvqa_core.study.frozen import read_study, stored_key, study_names
from cfvqa_core.views.wording import count_of

FOLDERS = ("data/datasets", "data/studies", "data/reports", "data/locales")
LOG = "data/responses.sqlite"
WEIGHTS = ("*.safetensors", "data/*.safetensors")
PARTS = re.compile(rf"({'|'.join(FOLDERS)})/.+|{re.escape(LOG)}|(data/)?[^/\\]+\.safetensors")


@dataclass(frozen=True)
class Backup:
    studies: list[str]
    files: int
    warnings: list[str]


def back_up(workspace: Workspace, path: Path, progress: Progress = silent) -> Backup:
    check_zip_name(path)
    if any(path.resolve().is_relative_to(workspace.root / folder) for folder in FOLDERS):
        raise UserError(f"{path} lies among the files to back up. Name a place outside data/.")
    with new_large_file(path, private=True) as partial, partial.open("wb") as file:
        return write_backup(workspace, file, progress)


def write_backup(workspace: Workspace, file: IO[bytes], progress: Progress = silent) -> Backup:
    if not (postgres_url() or workspace.log.exists() or any(stored_files(workspace))):
        raise UserError(
            f"There is nothing to back up in {workspace.root}. Name one with --workspace."
        )
    finish_removals(workspace)
    with scratch_folder(workspace.data) as scratch:
        progress("Copying the responses", 0, 0)
        manifests = _manifests(workspace)
        save_log(open_log(workspace), scratch / "log.sqlite")
        files = [(LOG, scratch / "log.sqlite")]
        files += [
            (path.relative_to(workspace.root).as_posix(), path) for path in stored_files(workspace)
        ]
        try:
            write_archive(file, "backup", files, progress)
        except FileNotFoundError as error:
            raise _changed_meanwhile(error.filename) from error
    if _manifests(workspace) != manifests:
        raise _changed_meanwhile("A study")
    return Backup(sorted(manifests), len(files), list(_warnings(workspace)))


def stored_files(workspace: Workspace) -> Iterator[Path]:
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
    "replaced": "The responses, the studies' states and all links are as they were then.",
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
        studies, kept = sorted(study_names(staged)), _place_to_keep(workspace)
        if postgres_url() or workspace.log.exists() or any(stored_files(workspace)):
            confirm(_loss(workspace, staged, made_at, workspace.root / kept))
        parts = [Path(folder) for folder in FOLDERS]
        parts += [
            file.relative_to(staged.root) for each in WEIGHTS for file in staged.root.glob(each)
        ]
        outcome: LogOutcome = "replaced"
        if postgres_url():
            outcome = _restore_postgres(open_log(workspace), staged.log, workspace.root / kept)
        else:
            # SQLite would apply the old log's -wal file to the new one, so it must leave too.
            files = [*side_files(workspace.log), *old_formats(workspace.log), workspace.log]
            parts += [file.relative_to(workspace.root) for file in files]
            for stray in old_formats(staged.log):
                stray.unlink()
        replace_parts(workspace.root, staged.root, parts, kept)
    was_kept = (workspace.root / kept).exists()
    return Restored(made_at, studies, outcome, workspace.root / kept if was_kept else None)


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
    if holdings(log).people:
        return "kept"
    kept.mkdir(0o700, parents=True)
    save_log(log, kept / LOG)
    return "loaded" if fill_unused_log(log, saved) else "kept"


def _place_to_keep(workspace: Workspace) -> Path:
    stamp = time.strftime("%Y-%m-%d-%H%M%S")
    places = (Path("data", "replaced", f"{stamp}-{number}") for number in count(1))
    return next(place for place in places if not (workspace.root / place).exists())


def _loss(workspace: Workspace, staged: Workspace, made_at: str, kept: Path) -> str:
    if postgres_url():
        now = _studies(workspace)
        log = " The log in PostgreSQL is replaced only if nobody has joined a study in it."
    else:
        now, log = _contents(workspace), ""
    return (
        f"The backup of {made_at} holds {_contents(staged)}.\nIt replaces this workspace's data sets, "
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
