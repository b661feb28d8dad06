"""A new draft with the episodes of an existing study."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count

from cfvqa_core.api.revising import check_same_episodes
from cfvqa_core.base.errors import UserError
from cfvqa_core.base.files import new_folder
from cfvqa_core.base.workspace import NAME_RULE, Workspace, is_name
from cfvqa_core.participation.catalogue import check_languages
from cfvqa_core.participation.log.identity import open_study
from cfvqa_core.study.frozen import Study, fill_folder, new_key, study_names
from cfvqa_core.study.settings import Settings


def copy_study(
    workspace: Workspace, study: Study, name: str, settings: Settings | None = None
) -> Study:
    """It has no responses and no links. `settings` may change whatever needs no model."""
    check_new_name(workspace, name)
    manifest = study.manifest
    if settings:
        check_same_episodes(study, settings)
        check_languages(settings.languages, workspace.locales)
        manifest = replace(manifest, settings=settings)
    study.check_images()
    images = ((image, study.image(image)) for image in study.images)
    with new_folder(workspace.studies / name, replace=False) as folder:
        fill_folder(folder, new_key(), manifest.named(name), study.episodes, images)
    return open_study(workspace, name)


def check_new_name(workspace: Workspace, name: str) -> None:
    if not is_name(name):
        raise UserError(f"{name!r} cannot name a study: {NAME_RULE}.")
    if is_taken(workspace, name):
        raise UserError(f"There is already a study called {name!r}. Choose another name.")


def is_taken(workspace: Workspace, name: str) -> bool:
    """Whatever the case of its letters, which some disks ignore."""
    return name.casefold() in map(str.casefold, study_names(workspace))


def numbered_names(name: str) -> Iterator[str]:
    return (f"{name[:55]}-{number}" for number in count(2))


def free_name(workspace: Workspace, name: str) -> str:
    """`name`, or else the first of name-2, name-3 and so on that no study has."""
    if not is_taken(workspace, name):
        return name
    return next(other for other in numbered_names(name) if not is_taken(workspace, other))
