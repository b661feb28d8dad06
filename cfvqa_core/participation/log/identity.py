"""Find a workspace's studies, so that responses belong to the one study that took them.

The log remembers which folder holds each key. A folder that was renamed keeps its key, and with it
its responses and links. A second folder with the same key is given a new one, and so is a new draft.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import lru_cache, partial
from pathlib import Path

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.files import lock, move, move_to_free_name, remove_folder
from cfvqa_core.base.workspace import Workspace, is_name
from cfvqa_core.participation.log.erasing import erase_in_copies, erase_study_rows
from cfvqa_core.participation.log.ownership import (
    REMOVED,
    may_be_in_use_elsewhere,
    not_known,
    note_removal,
    own_log,
)
from cfvqa_core.participation.log.response_log import ResponseLog, open_log
from cfvqa_core.study.frozen import (
    Study,
    new_key,
    read_study,
    rewrite_manifest,
    stored_key,
    study_names,
)


def find_study(workspace: Workspace, name: str) -> Study | None:
    if not (is_name(name) and (workspace.studies / name / "manifest.json").is_file()):
        return None
    study = read_study(workspace.studies / name)
    return _with_own_key(study, open_log(workspace))


def open_study(workspace: Workspace, name: str) -> Study:
    finish_removals(workspace)
    if study := find_study(workspace, name):
        return study
    raise no_such_study(workspace, name)


def sure_log(workspace: Workspace, keys: Collection[str]) -> ResponseLog:
    """For what could lose or miss these studies' responses. Refused if another log may have them."""
    log, own = open_log(workspace), own_log(workspace)
    if own and own == log.name:
        with log.snapshot() as database:
            if not may_be_in_use_elsewhere(database, set(keys) & set(own.assumed_for)):
                return log
    raise not_known(workspace)


def readable_studies(workspace: Workspace) -> Iterator[Study]:
    """All but the damaged ones, for a visitor whom another study's trouble must not stop."""
    for name in study_names(workspace):
        with suppress(UserError):
            if study := find_study(workspace, name):
                yield study


def no_such_study(workspace: Workspace, name: str) -> UserError:
    names = study_names(workspace)
    fix = (
        f"Choose from {', '.join(names)}."
        if names
        else "Make one with `cfvqa build` or `cfvqa demo`."
    )
    return UserError(f"There is no study called {name!r} in {workspace.root}. {fix}")


def _is_held_elsewhere(study: Study, holder: str) -> bool:
    """Whether the folder called `holder` has the study's key, and is not the study's own."""
    folder = study.folder.with_name(holder)
    return stored_key(folder) == study.key and not folder.samefile(study.folder)


def erase_study(workspace: Workspace, name: str, keys: Sequence[str]) -> None:
    """Once the folder is marked as removed the removal stands, and any later command completes it."""
    folder = workspace.studies / name
    with changing_studies(workspace):
        _erase_marked(workspace)
        marks = [_mark(workspace, key) for key in keys or [new_key()]]
        if folder.exists():
            move(folder, marks.pop())
        for mark in marks:
            mark.mkdir(parents=True)
        _erase_marked(workspace)


@contextmanager
def adding_study(workspace: Workspace, folder: Path, name: str, key: str) -> Iterator[None]:
    """The block stores responses under `key`, and then `folder` becomes the study `name`.

    Until then it is marked as removed, so that a failure or a kill leaves neither behind.
    """
    with changing_studies(workspace):
        move(folder, _mark(workspace, key))
        try:
            yield
            move_to_free_name(_mark(workspace, key), workspace.studies / name)
        finally:
            _erase_marked(workspace)


def finish_removals(workspace: Workspace) -> None:
    if any(workspace.studies.glob(f"{REMOVED}*")):
        with changing_studies(workspace):
            _erase_marked(workspace)


def _mark(workspace: Workspace, key: str) -> Path:
    return workspace.studies / f"{REMOVED}{key}"


def changing_studies(workspace: Workspace) -> AbstractContextManager[object]:
    """While it is held, no study is removed."""
    return lock(workspace.data / "studies.lock")


def _erase_marked(workspace: Workspace) -> None:
    for mark in workspace.studies.glob(f"{REMOVED}*"):
        log, key = open_log(workspace), mark.name.removeprefix(REMOVED)
        note_removal(workspace, key)
        with log.writing(key) as writer:
            writer.erase_study()
        log.scrub()
        erase_in_copies(workspace, log.where, partial(erase_study_rows, key=key))
        for kept in workspace.replaced:
            for name in study_names(kept):
                if key_in(kept.studies / name) == key:
                    remove_folder(kept.studies / name)
        remove_folder(mark)


def key_in(folder: Path) -> str | None:
    """None for a study too damaged to tell."""
    with suppress(UserError):
        return stored_key(folder)
    return None


def names_by_key(workspace: Workspace) -> dict[str, str]:
    names = sorted(study_names(workspace))
    return {key: name for name in names if (key := key_in(workspace.studies / name))}


@lru_cache(maxsize=16)  # on the path of every answer
def _with_own_key(study: Study, log: ResponseLog) -> Study:
    recorded = log.folder_of(study.key)
    if recorded == study.name:
        return study
    with log.writing(study) as writer:
        if not _is_held_elsewhere(study, recorded or study.built_as):
            writer.update_study(folder=study.name)
            return study
        if stored_key(study.folder) == study.key:  # unless another process was quicker
            rewrite_manifest(study, study.manifest, new_key())
    return _with_own_key(read_study(study.folder), log)
