"""Build a study into a workspace. One that is open or has responses is never replaced."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from cfvqa_core.api.models import accept, check_accepted
from cfvqa_core.api.studies import (
    Review,
    copy_study,
    is_taken,
    numbered_names,
    revise_draft,
)
from cfvqa_core.authoring.build import Build, OnEpisode, build_episodes
from cfvqa_core.authoring.references import lesson_score
from cfvqa_core.authoring.replacing import items_by_episode
from cfvqa_core.base.errors import UserError
from cfvqa_core.base.files import new_folder, write_file
from cfvqa_core.base.progress import Progress, silent
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.datasets.dataset import Dataset, open_dataset
from cfvqa_core.judging.chat import open_judge
from cfvqa_core.models.cache import forget_work, rename_work
from cfvqa_core.models.hub import is_folder
from cfvqa_core.models.vqa.cached import RESUMED_NOTE, CachedModel
from cfvqa_core.models.vqa.catalogue import describe_model
from cfvqa_core.models.vqa.spec import ModelSpec, declared
from cfvqa_core.models.workers import Workers
from cfvqa_core.participation.catalogue import check_languages
from cfvqa_core.participation.log.identity import (
    changing_studies,
    find_study,
    finish_removals,
    key_in,
    open_study,
    sure_log,
)
from cfvqa_core.participation.log.response_log import open_log
from cfvqa_core.study.frozen import Study, fill_folder, new_key, stored_key, write_study
from cfvqa_core.study.settings import Settings

Action = Literal["new", "unchanged", "replaced", "copied"]


@dataclass(frozen=True)
class Destination:
    action: Action
    name: str
    """The study that results, which is a numbered copy if `existing` is in use."""
    existing: Study | None
    """The study that has the name that was asked for."""


@dataclass(frozen=True)
class Forecast:
    action: Action
    name: str
    keeps_episodes: bool
    """Only settings that need no model changed, so `revise_draft` or `copy_study` can do it at once."""
    sentence: str


def destination(workspace: Workspace, name: str, is_same: Callable[[Study], bool]) -> Destination:
    finish_removals(workspace)
    if not (existing := find_study(workspace, name)):
        return Destination("new", name, None)
    if is_same(existing):
        return Destination("unchanged", name, existing)
    if not open_log(workspace).is_in_use(existing):
        return Destination("replaced", name, existing)
    for other in numbered_names(name):
        if not is_taken(workspace, other):
            break
        if (copy := _readable(workspace, other)) and is_same(copy):
            return Destination("unchanged", other, existing)
    return Destination("copied", other, existing)


def forecast(workspace: Workspace, settings: Settings) -> Forecast:
    """What building these settings would do, as far as can be told without asking the model."""
    settings = with_drops(workspace, settings)
    found = destination(workspace, settings.name, lambda study: has_settings(study, settings))
    keeps_episodes = False
    if found.existing and found.action != "unchanged":
        keeps_episodes = not found.existing.differs_in(settings)
    sentence = _will_happen(workspace, found, settings.name)
    if keeps_episodes:
        sentence += " The episodes stay the same."
    return Forecast(found.action, found.name, keeps_episodes, sentence)


def has_settings(study: Study, settings: Settings) -> bool:
    """Apart from the name."""
    return study.settings.chosen() == settings.chosen() | {"name": study.name}


def _will_happen(workspace: Workspace, found: Destination, asked: str) -> str:
    match found.action:
        case "new":
            return f"This makes a new draft, {asked}."
        case "replaced":
            return (
                f"This replaces the draft {asked}. Its links keep working, and any simulated "
                "responses are erased."
            )
        case "copied":
            return (
                f"{asked} is open or has responses, so it stays as it is. "
                f"This makes a new draft, {found.name}."
            )
    in_use = found.existing and open_log(workspace).is_in_use(found.existing)
    otherwise = "a new draft is made beside it" if in_use else "the draft is replaced"
    return (
        f"{found.name} has these settings already, and stays as it is. Only if the model or the data "
        f"now give other episodes, {otherwise}."
    )


def _readable(workspace: Workspace, name: str) -> Study | None:
    """Damage to an earlier copy does not stand in the way of another."""
    try:
        return find_study(workspace, name)
    except UserError:
        return None


_DONE: dict[Action, str] = {
    "new": "",
    "unchanged": "{name} has these settings and episodes already, and stays as it is.",
    "replaced": "This replaces the draft {name}. Its links keep working.",
    "copied": "{asked} is in use and stays as it is, so this is a copy.",
}


@dataclass(frozen=True)
class Built:
    study: Study
    action: Action
    note: str
    """What became of a study that had the name already, in sentences."""


def run_build(
    workspace: Workspace,
    settings: Settings,
    workers: Workers,
    progress: Progress = silent,
    model: ModelSpec | None = None,
    on_episode: OnEpisode | None = None,
    fresh: bool = False,
    accept_model: bool = False,
) -> Built:
    """A study that people have joined is never replaced: a changed one gets a numbered name.

    `model` stands in for one that the settings cannot name, such as a notebook's function.
    """
    progress("Checking the data and the model", 0, 0)
    if accept_model:
        accept(workspace, settings.named_models)
    # If any of these fails, say so before the long part.
    check_languages(settings.languages, workspace.locales)
    existing = find_study(workspace, settings.name)
    if existing:
        sure_log(workspace, [existing.key])
    else:
        open_log(workspace)
    settings = with_drops(workspace, settings)
    reusable = existing if existing and not existing.differs_in(settings) else None
    if reusable and not (model or fresh) and not _is_worth_asking(reusable, settings):
        return keep_episodes(workspace, settings)
    work, asker = _work_name(existing, settings), None
    if fresh:
        forget_work(workspace, work)
    try:
        # A wrong name is told before a model is fetched.
        settings = _without_stale_drops(
            settings, existing, open_dataset(workspace, settings.dataset)
        )
        check_accepted(workspace, settings.named_models)
        spec = model or describe_model(settings.model, settings.revision, settings.precision)
        ask = partial(CachedModel, workspace, workers, work=work, fresh=fresh, progress=progress)
        asker = ask(spec)
        judge = open_judge(
            workspace, workers, ask(describe_model(settings.judge)) if settings.judge else None
        )
        build = build_episodes(
            asker, judge, settings, progress, on_episode, None if fresh else existing
        )
    except UserError as error:
        if not reusable or model or fresh or has_settings(reusable, settings):
            if asker and asker.resumed:
                error.args = (f"{error} {RESUMED_NOTE}",)
            raise
        why = f"they could not be checked against the model ({error})"
        return keep_episodes(workspace, settings, why)
    if existing and key_in(existing.folder) != existing.key:
        raise _changed_meanwhile(existing)
    built = _store(workspace, build)
    rename_work(workspace, work, f"draft {built.study.key}")
    if existing and built.action == "replaced" and existing.key != built.study.key:
        forget_work(workspace, f"draft {existing.key}")
    return replace(built, note=f"{built.note} {RESUMED_NOTE}".strip()) if asker.resumed else built


def _without_stale_drops(settings: Settings, existing: Study | None, dataset: Dataset) -> Settings:
    """What was dropped earlier may have left the data set since."""
    inherited = existing.settings.dropped if existing else []
    gone = set(inherited) - set(items_by_episode(settings.task, dataset, inherited))
    return settings.model_copy(update={"dropped": [e for e in settings.dropped if e not in gone]})


def _work_name(existing: Study | None, settings: Settings) -> str:
    """Of the answers of a model with no revision, a build may use those of its own stopped run.
    Replacing a draft's episode may use those that the draft was built from."""
    if existing and settings.dropped and set(existing.differs_in(settings)) <= {"dropped"}:
        return f"draft {existing.key}"
    return f"build {settings.name}"


def _is_worth_asking(study: Study, settings: Settings) -> bool:
    """Whether to ask the model, although no setting that decides the episodes has changed."""
    if study.manifest.unpacked:
        return False
    # New weights can hide behind a function, an endpoint or a folder, but not behind a hub's name.
    may_be_new = study.manifest.model.get("kind") in ("function", "endpoint")
    return may_be_new or is_folder(declared(settings.model).model) or has_settings(study, settings)


def keep_episodes(
    workspace: Workspace, settings: Settings, why: str = "the model was not asked"
) -> Built:
    """Give the study of this name settings that need no model, or a copy of it if it is in use."""
    earlier, settings = open_study(workspace, settings.name), with_drops(workspace, settings)

    def is_same(study: Study) -> bool:
        return study.episodes == earlier.episodes and has_settings(study, settings)

    found = destination(workspace, settings.name, is_same)
    if found.action == "replaced":
        revise_draft(workspace, earlier, settings)
    elif found.action == "copied":
        copy_study(workspace, earlier, found.name, settings)
    kept = f"The episodes are those that {earlier.name} had, and {why}."
    return _built(workspace, found, settings.name, kept)


def _store(workspace: Workspace, build: Build) -> Built:
    settings, log = build.manifest.settings, open_log(workspace)

    def is_same(study: Study) -> bool:
        """A draft also takes the credit of a new model that gave the same episodes."""
        same = study.is_same_build(build.manifest.named(study.name).settings, build.episodes)
        return same and (study.has_model(build.manifest.model) or log.is_in_use(study))

    found = destination(workspace, settings.name, is_same)
    earlier = found.existing
    if found.action == "unchanged":
        _mend_images(open_study(workspace, found.name), build)
    elif not earlier or found.action == "copied":
        manifest = _with_card_edits(build, earlier).manifest.named(found.name)
        folder = workspace.studies / found.name
        write_study(folder, manifest, build.episodes, build.images, replace=False)
        if earlier:
            _review_after(earlier, build).save(folder)
    elif _has_episodes(earlier, build) and earlier.has_model(build.manifest.model):
        revise_draft(workspace, earlier, settings)
    else:
        _replace_draft(workspace, earlier, _with_card_edits(build, earlier))
    return _built(workspace, found, settings.name, _what_changed(earlier, build))


def _has_episodes(study: Study, build: Build) -> bool:
    return study.episodes == build.episodes and not study.differs_in(build.manifest.settings)


def _mend_images(study: Study, build: Build) -> None:
    for name in set(study.damaged_images()) & set(build.images):
        write_file(study.image_path(name), build.images[name])


def _with_card_edits(build: Build, earlier: Study | None) -> Build:
    """Cards that the organiser reworded or dropped stay so."""
    if not (build.manifest.lesson and earlier and earlier.manifest.lesson):
        return build
    lesson = build.manifest.lesson.edited_like(earlier.manifest.lesson)
    references = build.manifest.references | {"lesson": lesson_score(build.episodes.pool, lesson)}
    return replace(build, manifest=replace(build.manifest, lesson=lesson, references=references))


def _replace_draft(workspace: Workspace, draft: Study, build: Build) -> None:
    key = new_key()
    # The log is locked only once the files are written, and stays so until they are in place.
    with ExitStack() as until_replaced, new_folder(draft.folder) as folder:
        fill_folder(folder, key, build.manifest, build.episodes, build.images.items())
        _review_after(draft, build).save(folder)
        until_replaced.enter_context(changing_studies(workspace))
        log = until_replaced.enter_context(open_log(workspace).writing(draft))
        if log.is_in_use() or stored_key(draft.folder) != draft.key:
            raise _changed_meanwhile(draft)
        log.replace_study(key, draft.name)


def _review_after(earlier: Study, build: Build) -> Review:
    episodes = build.episodes.practice + build.episodes.pool
    new = frozenset(each.id for each in episodes if earlier.by_id.get(each.id) != each)
    return Review(Review.of(earlier).to_drop & {each.id for each in episodes}, new)


def _changed_meanwhile(study: Study) -> UserError:
    return UserError(
        f"{study.name} was opened, changed or removed during this build, so the build was not stored."
    )


def _what_changed(earlier: Study | None, build: Build) -> str:
    if not earlier or set(earlier.differs_in(build.manifest.settings)) - {"dropped"}:
        return ""
    if build.keeps_reviewed:
        if new := _review_after(earlier, build).new:
            return f"New since the review: {', '.join(sorted(new))}. The other episodes are as they were."
        return "The reviewed episodes stay. For new weights, give the model a new revision."
    if earlier.episodes != build.episodes:
        return f"The model or the data have changed since {earlier.name} was built."
    if not earlier.has_model(build.manifest.model):
        return "The model has another revision now, but gave the same episodes."
    return ""


def _built(workspace: Workspace, found: Destination, asked: str, more: str) -> Built:
    done = _DONE[found.action].format(name=found.name, asked=asked)
    if found.action == "unchanged" and found.name != asked:
        done = f"{asked} is in use and stays as it is. Its copy {done}"
    return Built(open_study(workspace, found.name), found.action, f"{done} {more}".strip())


def with_drops(workspace: Workspace, settings: Settings, also: Iterable[str] = ()) -> Settings:
    """What was dropped from the study of this name, or from those named `also`, stays dropped."""
    dropped: list[str] = []
    for name in dict.fromkeys([settings.name, *also]):
        study = find_study(workspace, name)
        had = study.settings if study else None
        if had and (had.dataset, had.task) == (settings.dataset, settings.task):
            dropped += had.dropped
    return settings.model_copy(update={"dropped": list(dict.fromkeys(dropped + settings.dropped))})
