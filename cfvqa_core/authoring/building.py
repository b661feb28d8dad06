"""Make a study's episodes from its settings. The cache makes a stopped build resume."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass

from cfvqa_core.authoring.examples import has_lesson, source_of
from cfvqa_core.authoring.feasibility import check_feasible
from cfvqa_core.authoring.panels import PanelMaker
from cfvqa_core.authoring.references import reference_scores
from cfvqa_core.authoring.tasks import task_named
from cfvqa_core.base.progress import Progress, silent
from cfvqa_core.datasets.dataset import Dataset, open_dataset
from cfvqa_core.evaluation.lessons import learn_lesson
from cfvqa_core.judging.judge import Judge
from cfvqa_core.models.inpainting.cached import CachedInpainter
from cfvqa_core.models.vqa.cached import CachedModel
from cfvqa_core.study.build_settings import BuildSettings
from cfvqa_core.study.episodes import Episode, Episodes
from cfvqa_core.study.frozen import Manifest
from cfvqa_core.study.lesson import Lesson
from cfvqa_core.study.settings import Settings

OnEpisode = Callable[[Episode, Mapping[str, bytes]], None]
"""Called, from any thread, with each episode as it is made, and its images by name."""


@dataclass(frozen=True)
class Build:
    """A study that has no folder yet."""

    manifest: Manifest
    episodes: Episodes
    images: dict[str, bytes]


def build_episodes(
    model: CachedModel,
    judge: Judge,
    settings: Settings,
    progress: Progress = silent,
    on_episode: OnEpisode | None = None,
) -> Build:
    dataset = open_dataset(model.workspace, settings.dataset)
    check_feasible(settings, dataset, model.spec)
    panels = _panel_maker(settings, dataset, model, judge)

    def preview(episode: Episode) -> None:
        if on_episode:
            on_episode(episode, {name: panels.images[name] for name in episode.images})

    draw = task_named(settings.task).draw(
        settings, panels, progress, preview if on_episode else None
    )
    episodes = draw.episodes.practice + draw.episodes.pool
    images = {name: panels.images[name] for each in episodes for name in each.images}
    lesson = None
    if has_lesson(settings.group_table.values()):
        lesson, on_cards = _lesson(panels, episodes, draw.tally.images, settings.seed, progress)
        images |= on_cards

    makers = {maker for name, maker in panels.map_makers.items() if name in images}
    has_objects = any(panel.edit for each in episodes for panel in each.panels)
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
        references=reference_scores(draw.episodes.pool, dataset, lesson),
        flat_maps=tuple(each.id for each in episodes if each.original.image in panels.flat_maps),
    )
    return Build(manifest, draw.episodes, images)


def _panel_maker(
    settings: BuildSettings, dataset: Dataset, model: CachedModel, judge: Judge
) -> PanelMaker:
    """With what the task and the groups need, so that what is missing is known before the long part."""
    sources = {group: source_of(group) for group in settings.group_table.values()}
    inpainter = None
    if task_named(settings.task).tests_an_edit or any(each.inpaints for each in sources.values()):
        inpainter = CachedInpainter.named(model.workspace, model.workers, settings.inpainter)
    panels = PanelMaker(dataset, model, judge, inpainter)
    for group, source in sources.items():
        if source.prepare:
            source.prepare(panels, group)
    return panels


def _lesson(
    panels: PanelMaker,
    episodes: Sequence[Episode],
    screened: set[str],
    seed: int,
    progress: Progress,
) -> tuple[Lesson, dict[str, bytes]]:
    """Learnt on images that were never screened: what screening leaves behind has lost its errors."""
    dataset = panels.dataset
    unscreened = [item for item in dataset.items if item.image not in screened]
    ids = {each.id for each in episodes}
    tests = {item.id: item for item in dataset.items if item.id in ids}
    return learn_lesson(panels.model, panels.judge, dataset, unscreened, tests, seed, progress)
