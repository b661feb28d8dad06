"""Make a study's episodes from its settings. The cache makes a stopped build resume."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass

from cfvqa_core.authoring.examples import source_of
from cfvqa_core.authoring.feasibility import check_feasible
from cfvqa_core.authoring.panels import PanelMaker
from cfvqa_core.authoring.tasks import task_named
from cfvqa_core.base.progress import Progress, silent
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.counterfactuals.editor import Editor
from cfvqa_core.datasets.dataset import open_dataset
from cfvqa_core.models.inpainting.cached import CachedInpainter
from cfvqa_core.models.vqa.cached import CachedModel
from cfvqa_core.models.vqa.catalogue import describe_model
from cfvqa_core.models.vqa.contract import ModelInfo
from cfvqa_core.models.workers import Workers
from cfvqa_core.study.episodes import Episode, Episodes
from cfvqa_core.study.frozen import Manifest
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
    workspace: Workspace,
    settings: Settings,
    workers: Workers,
    progress: Progress = silent,
    model: ModelInfo | None = None,
    on_episode: OnEpisode | None = None,
) -> Build:
    """`model` stands in for one that the settings cannot name, such as a notebook's function."""
    dataset, task = open_dataset(workspace, settings.dataset), task_named(settings.task)
    model = model or describe_model(settings.model)
    check_feasible(settings, dataset, model)
    sources = {group: source_of(group) for group in settings.group_table.values()}
    asked, editor = CachedModel(workspace, workers, model), None
    if task.tests_an_edit or any(source.inpaints for source in sources.values()):
        editor = Editor.cached(asked, CachedInpainter.named(workspace, workers, settings.inpainter))
    panels = PanelMaker(dataset, asked, editor)
    for group, source in sources.items():
        if source.prepare:
            source.prepare(panels, group)

    def preview(episode: Episode) -> None:
        if on_episode:
            on_episode(episode, {name: panels.images[name] for name in episode.images})

    draw = task.draw(settings, panels, progress, preview if on_episode else None)
    used = {name for each in draw.episodes.practice + draw.episodes.pool for name in each.images}
    makers = {maker for name, maker in panels.map_makers.items() if name in used}
    manifest = Manifest(
        settings=settings,
        model=asdict(model),
        inpainter=asdict(editor.inpainter.info) if editor else None,
        attention=draw.attention,
        maps_by=" and ".join(sorted(makers)) or dataset.maps_by,
        screened=draw.tally.screened,
        skipped=dict(draw.tally.skipped),
    )
    return Build(manifest, draw.episodes, {name: panels.images[name] for name in used})
