"""Make a study's episodes from its settings. The cache makes a stopped build resume."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace

from cfvqa_core.authoring.examples import edits_objects, has_lesson, source_of
from cfvqa_core.authoring.feasibility import check_feasible
from cfvqa_core.authoring.panels import PanelMaker
from cfvqa_core.authoring.references import reference_scores
from cfvqa_core.authoring.replacing import Replacer, fits_data, items_by_episode
from cfvqa_core.authoring.tasks import task_named
from cfvqa_core.authoring.teaching import make_lesson
from cfvqa_core.base.errors import UserError
from cfvqa_core.base.progress import Progress, silent
from cfvqa_core.datasets.dataset import Dataset, open_dataset
from cfvqa_core.datasets.images import as_shown
from cfvqa_core.evaluation.lessons import with_tests
from cfvqa_core.judging.judge import Judge
from cfvqa_core.models.inpainting.catalogue import CachedInpainter
from cfvqa_core.models.vqa.cached import CachedModel
from cfvqa_core.models.vqa.kinds import is_function
from cfvqa_core.study.build_settings import BuildSettings
from cfvqa_core.study.episodes import Episode, Episodes
from cfvqa_core.study.frozen import Manifest, Study
from cfvqa_core.study.settings import Settings

OnEpisode = Callable[[Episode, Mapping[str, bytes]], None]
"""Called, from any thread, with each episode as it is made, and its images by name."""


@dataclass(frozen=True)
class Build:
    """A study that has no folder yet."""

    manifest: Manifest
    episodes: Episodes
    images: dict[str, bytes]
    keeps_reviewed: bool = False
    """Whether it is an earlier study, with only what was dropped from it replaced."""


def build_episodes(
    model: CachedModel,
    judge: Judge,
    settings: Settings,
    progress: Progress = silent,
    on_episode: OnEpisode | None = None,
    earlier: Study | None = None,
) -> Build:
    """Of an `earlier` study that differs only in what is dropped, the other episodes stay."""
    dataset = open_dataset(model.workspace, settings.dataset)
    check_feasible(settings, dataset, model.spec)
    if earlier and _only_drops(earlier, settings, dataset) and earlier.has_model(model.record()):
        return _replace_dropped(earlier, settings, dataset, model, judge, progress)
    panels = _panel_maker(settings, dataset, model, judge)

    def preview(episode: Episode) -> None:
        if on_episode:
            on_episode(episode, {name: panels.images[name] for name in episode.images})

    draw = task_named(settings.task).draw(
        settings, panels, progress, preview if on_episode else None
    )
    episodes = draw.episodes.practice + draw.episodes.pool
    names = {name for each in episodes for name in each.images}
    shown, lesson = [panel for each in episodes for panel in each.panels], None
    if has_lesson(settings.group_table.values()):
        lesson = make_lesson(panels, settings, episodes, draw.tally.images, progress)
        names, shown = names | lesson.images, shown + lesson.panels
    images = {name: panels.images[name] for name in names}

    makers = {maker for name, maker in panels.map_makers.items() if name in images}
    has_objects = any(panel.object_edit for panel in shown)
    manifest = Manifest(
        settings=settings,
        model=model.record(),
        inpainter=asdict(panels.inpainter.info) if panels.inpainter else None,
        segmenter=asdict(panels.editor.segmenter.info) if has_objects else None,
        attention=draw.attention,
        maps_by=" and ".join(sorted(makers)) or dataset.maps_by,
        screened=draw.tally.screened,
        skipped=dict(draw.tally.skipped),
        lesson=lesson,
        judge=judge.name,
        passed_over=len(panels.passed_over - {each.original.source for each in episodes}),
        references=reference_scores(draw.episodes.pool, dataset, lesson),
        flat_maps=tuple(each.id for each in episodes if each.original.image in panels.flat_maps),
    )
    return Build(manifest, draw.episodes, images)


def _only_drops(earlier: Study, settings: BuildSettings, dataset: Dataset) -> bool:
    unchanged = set(earlier.differs_in(settings)) <= {"dropped"}
    return bool(settings.dropped) and unchanged and fits_data(earlier, dataset, settings.dropped)


def _replace_dropped(
    earlier: Study,
    settings: Settings,
    dataset: Dataset,
    model: CachedModel,
    judge: Judge,
    progress: Progress,
) -> Build:
    """What `auto` chose for the earlier episodes is not chosen again."""
    had, chosen = earlier.manifest, {}
    if had.inpainter:
        chosen["inpainter"] = had.inpainter["file"] or had.inpainter["name"]
    if had.attention:
        chosen["attention"] = had.attention
    if is_function(named := chosen.get("inpainter", "")) and named != settings.inpainter:
        raise UserError(  # a pack's manifest is not the user's word, as the settings are
            f"{earlier.name} was made with the inpainter {named}, which is Python code that its settings "
            "do not name. To run it, set inpainter to that name and build from the command line."
        )
    pinned = settings.model_copy(update=chosen)
    panels = _panel_maker(pinned, dataset, model, judge)
    made = Replacer(earlier, pinned, panels, progress).episodes()
    episodes = {each.id: each for each in made.practice + made.pool}
    names = {name for each in episodes.values() for name in each.images}
    if lesson := had.lesson:
        tests = items_by_episode(settings.task, dataset, episodes)
        lesson = with_tests(lesson, tests, model, dataset)
        names |= lesson.images
    flat = (
        each.id
        for each in episodes.values()
        if each.original.image in panels.flat_maps
        or (each.id in had.flat_maps and each == earlier.by_id[each.id])
    )
    manifest = replace(
        had,
        settings=settings,
        skipped=had.skipped | {"dropped": len(settings.dropped)},
        lesson=lesson,
        references=reference_scores(made.pool, dataset, lesson),
        flat_maps=tuple(flat),
    )
    images = {name: panels.images.get(name) or earlier.image(name) for name in names}
    return Build(manifest, made, images, keeps_reviewed=True)


def _panel_maker(
    settings: BuildSettings, dataset: Dataset, model: CachedModel, judge: Judge
) -> PanelMaker:
    """With what the task and the groups need, so that what is missing is known before the long part."""
    sources = {group: source_of(group) for group in settings.group_table.values()}
    edits_drills = settings.has_drills and model.spec.can_be_asked
    edits_examples = any(each.inpaints for each in sources.values())
    inpainter = None
    if task_named(settings.task).tests_an_edit or edits_examples or edits_drills:
        inpainter = CachedInpainter.named(model.workspace, model.workers, settings.inpainter)
    panels = PanelMaker(dataset, model, judge, inpainter)
    if edits_objects(sources) or (edits_drills and settings.regions == "objects"):
        # This fails if the segmenter cannot be had.
        panels.editor.scene(as_shown(dataset.image_path(dataset.items[0])))
    for group, source in sources.items():
        if source.prepare:
            source.prepare(panels, group)
    return panels
