"""Find a workspace's studies, so that responses belong to the one study that took them.

The log remembers which folder holds each key. A folder that was renamed keeps its key, and with it
its responses and links. A second folder with the same key is given a new one, and so is a new draft.
"""

import shutil
from functools import lru_cache

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.files import move
from cfvqa_core.base.workspace import Workspace, is_name
from cfvqa_core.participation.log.response_log import ResponseLog, open_log
from cfvqa_core.study.frozen import (
    Study,
    new_key,
    read_study,
    rewrite_manifest,
    stored_key,
    study_names,
)

_REMOVED = ".removed-"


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


def no_such_study(workspace: Workspace, name: str) -> UserError:
    names = study_names(workspace)
    fix = (
        f"Choose from {', '.join(names)}."
        if names
        else "Make one with `cfvqa build` or `cfvqa demo`."
    )
    return UserError(f"There is no study called {name!r} in {workspace.root}. {fix}")


def is_held_elsewhere(workspace: Workspace, name: str, key: str, holder: str) -> bool:
    """Whether the folder `holder` has this key, and is another folder than `name`."""
    first, second = workspace.studies / holder, workspace.studies / name
    return stored_key(first) == key and not first.samefile(second)


def erase_study(workspace: Workspace, name: str, key: str) -> None:
    """Once the folder has its new name the removal stands, and any later command completes it."""
    finish_removals(workspace)
    move(workspace.studies / name, workspace.studies / f"{_REMOVED}{key}")
    finish_removals(workspace)


def finish_removals(workspace: Workspace) -> None:
    for folder in workspace.studies.glob(f"{_REMOVED}*"):
        log = open_log(workspace)
        with log.writing(folder.name.removeprefix(_REMOVED)) as writer:
            writer.erase_study()
        log.scrub()
        if folder.is_symlink():
            folder.unlink()
        shutil.rmtree(folder, ignore_errors=True)


@lru_cache(maxsize=64)  # on the path of every answer
def _with_own_key(study: Study, log: ResponseLog) -> Study:
    recorded = log.folder_of(study.key)
    if recorded == study.name:
        return study
    with log.writing(study) as writer:
        if not is_held_elsewhere(
            study.workspace, study.name, study.key, recorded or study.built_as
        ):
            writer.update_study(folder=study.name)
            return study
        if stored_key(study.folder) == study.key:  # unless another process was quicker
            rewrite_manifest(study, study.manifest, new_key())
    return _with_own_key(read_study(study.folder), log)
