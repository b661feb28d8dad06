"""Change a draft with no model at hand: its episodes, its key and its stakeholders' link stay."""

from collections.abc import Mapping
from dataclasses import replace

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.participation.catalogue import check_languages
from cfvqa_core.participation.log.identity import open_study
from cfvqa_core.participation.log.response_log import open_log
from cfvqa_core.study.build_settings import BuildSettings
from cfvqa_core.study.frozen import Study, rewrite_manifest, stored_key
from cfvqa_core.study.lesson import Lesson
from cfvqa_core.study.settings import Settings


def needs_building(study: Study, settings: Settings) -> list[str]:
    """Those of the changed settings that decide which episodes are built."""
    return [
        name
        for name in BuildSettings.model_fields
        if getattr(settings, name) != getattr(study.settings, name)
    ]


def check_same_episodes(study: Study, settings: Settings) -> None:
    if changed := needs_building(study, settings):
        raise UserError(
            f"Changing {', '.join(changed)} gives other episodes than {study.name} has. Build the study."
        )


def revise_draft(
    workspace: Workspace,
    study: Study,
    settings: Settings | None = None,
    lesson: Lesson | None = None,
    references: Mapping[str, float | None] | None = None,
) -> Study:
    """What is left out stays. Simulated responses are erased, since they were given to the old draft."""
    manifest = replace(
        study.manifest,
        settings=settings or study.settings,
        lesson=lesson or study.manifest.lesson,
        references=dict(study.manifest.references if references is None else references),
    ).named(study.name)
    check_same_episodes(study, manifest.settings)
    check_languages(manifest.settings.languages, workspace.locales)
    if manifest == study.manifest:
        return study
    with open_log(workspace).writing(study) as log:
        if log.is_in_use():
            raise UserError(
                f"{study.name} is open or has responses, so it cannot change. Change a copy of it."
            )
        if stored_key(study.folder) != study.key:
            raise UserError(f"{study.name} was built again or removed meanwhile. Look at it again.")
        log.erase_rehearsals()
        rewrite_manifest(study, manifest, study.key)
    return open_study(workspace, study.name)
