"""Everything in a workspace that cannot be computed again, as one zip laid out like a workspace."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from cfvqa_core.api.archives import check_zip_name, write_archive
from cfvqa_core.base.errors import UserError
from cfvqa_core.base.files import new_large_file, scratch_folder
from cfvqa_core.base.progress import Progress, silent
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.participation.log.copies import save_log
from cfvqa_core.participation.log.identity import finish_removals
from cfvqa_core.participation.log.response_log import open_log, postgres_url
from cfvqa_core.study.frozen import read_study, study_names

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
