"""Build a study into a workspace, without disturbing one that people have joined."""

from dataclasses import replace
from itertools import count

from cfvqa_core.authoring.building import Build, build_episodes
from cfvqa_core.base.files import write_file
from cfvqa_core.base.progress import Progress, silent
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.models.workers import Workers
from cfvqa_core.participation.log.response_log import open_log
from cfvqa_core.study.frozen import Study, find_study, write_study
from cfvqa_core.study.settings import Settings


def build_study(
    workspace: Workspace, settings: Settings, workers: Workers, progress: Progress = silent
) -> Study:
    """A study that people have joined is never replaced: a changed one gets a numbered name."""
    progress("Checking the data and the model", 0, 0)
    # If either cannot be opened, say so before the long part.
    open_log(workspace)
    find_study(workspace, settings.name)
    return _store(workspace, build_episodes(workspace, settings, workers, progress))


def _store(workspace: Workspace, build: Build) -> Study:
    manifest, episodes, images = build.manifest, build.episodes, build.images
    asked, numbers, log = manifest.settings, count(2), open_log(workspace)
    while existing := find_study(workspace, manifest.settings.name):
        in_use = log.people(existing)[0] or log.status(existing).state == "open"
        same = existing.is_same_build(manifest.settings, episodes)
        if in_use and same:
            for name in existing.damaged_images():
                write_file(existing.image_path(name), images[name])
            return existing
        # Only the study that was named may be replaced, not a draft that has the copy's name.
        if same or (existing.name == asked.name and not in_use):
            break
        name = f"{asked.name[:55]}-{next(numbers)}"
        manifest = replace(manifest, settings=asked.model_copy(update={"name": name}))
    return write_study(workspace.studies / manifest.settings.name, manifest, episodes, images)
