"""A built study's life: copy it, change its draft, open and close it, and remove it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Literal

import sqlalchemy as sql
from pydantic import TypeAdapter

from cfvqa_core.api import jobs
from cfvqa_core.api.links import stakeholder_path
from cfvqa_core.authoring.references import lesson_score
from cfvqa_core.base.errors import UserError
from cfvqa_core.base.files import new_folder, write_file
from cfvqa_core.base.formats import NewerFormat, reading
from cfvqa_core.base.workspace import NAME_RULE, Workspace, demo_names, is_name
from cfvqa_core.participation.catalogue import check_languages
from cfvqa_core.participation.log.identity import (
    changing_studies,
    erase_study,
    find_study,
    finish_removals,
    key_in,
    no_such_study,
    open_study,
    sure_log,
)
from cfvqa_core.participation.log.response_log import ResponseLog, open_log, postgres_url
from cfvqa_core.participation.log.schema import SCORED, participants, responses, studies
from cfvqa_core.study.frozen import (
    Study,
    fill_folder,
    new_key,
    rewrite_manifest,
    stored_key,
    study_names,
)
from cfvqa_core.study.lesson import Card, Lesson
from cfvqa_core.study.settings import Settings
from cfvqa_core.views.wording import count_of


@dataclass(frozen=True)
class Holdings:
    people: int
    responses: int
    """Real people's, to scored episodes."""
    simulated: int
    shared: bool
    open: bool

    @property
    def in_words(self) -> str:
        return f"{count_of(self.responses, 'response')} from {count_of(self.people, 'real participant')}"


def holdings(log: ResponseLog, keys: Sequence[str] | None = None) -> Holdings:
    """Of the studies with these keys, or of all."""
    with log.snapshot() as database:

        def number(key: sql.Column[str], *conditions: sql.ColumnElement[bool]) -> int:
            query = sql.select(sql.func.count()).select_from(key.table).where(*conditions)
            return database.scalar(query if keys is None else query.where(key.in_(keys))) or 0

        scored = (responses.c.mode == "real") & responses.c.kind.in_(SCORED)
        return Holdings(
            people=number(participants.c.study, participants.c.mode == "real"),
            responses=number(responses.c.study, scored),
            simulated=number(participants.c.study, participants.c.mode == "simulated"),
            shared=number(studies.c.key, studies.c.share.is_not(None)) > 0,
            open=number(studies.c.key, studies.c.state == "open") > 0,
        )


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


def check_same_episodes(study: Study, settings: Settings) -> None:
    if changed := study.differs_in(settings):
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
    with sure_log(workspace, [study.key]).writing(study) as log:
        if log.is_in_use():
            raise UserError(
                f"{study.name} is open or has responses, so it cannot change. Change a copy of it."
            )
        check_current(study)
        log.erase_rehearsals()
        rewrite_manifest(study, manifest, study.key)
    return open_study(workspace, study.name)


def edit_cards(study: Study, cards: Sequence[Card]) -> Study:
    """Give a draft's lesson these cards, which were reworded or are fewer."""
    assert study.manifest.lesson
    lesson = study.manifest.lesson.with_cards(cards)
    references = study.manifest.references | {"lesson": lesson_score(study.episodes.pool, lesson)}
    return revise_draft(study.workspace, study, lesson=lesson, references=references)


@dataclass(frozen=True)
class Review:
    """Episodes, by id. It lies in the study's folder, but is no part of what participants get."""

    to_drop: frozenset[str] = frozenset()
    new: frozenset[str] = frozenset()
    """Those that the last build added or changed."""

    @classmethod
    def of(cls, study: Study) -> "Review":
        if not (path := study.folder / "review.json").exists():
            return cls()
        with reading(path):
            return TypeAdapter(cls).validate_json(path.read_bytes())

    def save(self, folder: Path) -> None:
        write_file(folder / "review.json", TypeAdapter(Review).dump_json(self))


def mark_to_drop(study: Study, episode: str, drop: bool) -> None:
    with changing_studies(study.workspace):
        if stored_key(study.folder) == study.key:
            review = Review.of(study)
            to_drop = review.to_drop | {episode} if drop else review.to_drop - {episode}
            replace(review, to_drop=to_drop).save(study.folder)


def set_state(study: Study, state: Literal["open", "closed"]) -> None:
    with changing_studies(study.workspace):
        check_current(study)
        open_log(study.workspace).set_state(study, state)


def share(study: Study, revoke: bool = False) -> str | None:
    """The path of the stakeholders' link, unless it was revoked."""
    check_current(study)
    token = open_log(study.workspace).share(study, revoke)
    return stakeholder_path(token) if token else None


def check_current(study: Study) -> None:
    if stored_key(study.folder) != study.key:
        raise UserError(f"{study.name} was built again or removed meanwhile. Look at it again.")


@dataclass(frozen=True)
class Removal:
    name: str
    keys: tuple[str, ...]
    """Those whose responses are erased."""
    lost: Holdings

    @property
    def sentence(self) -> str:
        lost = self.lost
        parts = ["its episodes and images"]
        if lost.people:
            parts.append(lost.in_words)
        if lost.simulated:
            parts.append("its simulated responses")
        parts.append("both of its links" if lost.shared else "its link")
        warning = " It is open, and anyone taking part now is stopped." if lost.open else ""
        return (
            f"Removing {self.name} erases {', '.join(parts[:-1])}, and {parts[-1]}.{warning} "
            "Only a backup that you made earlier can bring it back."
        )


def plan_removal(workspace: Workspace, name: str) -> Removal:
    """Also for a study that is damaged, or whose folder was deleted by hand."""
    finish_removals(workspace)
    may_be_known = postgres_url() or workspace.log.exists() or name in study_names(workspace)
    keys = _keys_of(workspace, name) if is_name(name) and may_be_known else []
    if not keys and name not in study_names(workspace):
        raise no_such_study(workspace, name)
    return Removal(name, tuple(keys), holdings(sure_log(workspace, keys), keys))


def remove_study(workspace: Workspace, removal: Removal) -> None:
    if plan_removal(workspace, removal.name).keys != removal.keys:
        raise UserError(f"{removal.name} was built again meanwhile, so nothing was removed.")
    if removal.name in demo_names():
        open_log(workspace).marks([removal.name])  # so that no later start adds it again
    jobs.dismiss_all(workspace, lambda job: job.study and removal.name in (job.study, job.made))
    erase_study(workspace, removal.name, removal.keys)


def _keys_of(workspace: Workspace, name: str) -> list[str]:
    try:
        if study := find_study(workspace, name):
            return [study.key]
    except NewerFormat:
        raise
    except UserError:
        pass
    log, own = open_log(workspace), key_in(workspace.studies / name)
    if own and log.folder_of(own) == name:
        return [own]
    if own:
        candidates = [own]
    elif isinstance(log.where, Path):
        candidates = log.keys_in(name)
    else:  # in a shared database, a folder of this name may be another workspace's
        candidates = []
    others = [workspace.studies / other for other in study_names(workspace) if other != name]
    held_elsewhere = set(map(key_in, others))
    return [key for key in candidates if key not in held_elsewhere]
