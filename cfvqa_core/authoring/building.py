"""Build a frozen study from its settings. The cache makes a stopped build resume."""

from dataclasses import asdict, dataclass

from cfvqa_core.authoring.feasibility import attention_source, check_castable, check_feasible
from cfvqa_core.authoring.panels import Studio
from cfvqa_core.authoring.tasks import answer_change, correctness
from cfvqa_core.base.progress import Progress, silent
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.counterfactuals.retrieval.alternatives import Retriever
from cfvqa_core.datasets.dataset import Item, open_dataset
from cfvqa_core.models.inpainting.cached import CachedInpainter
from cfvqa_core.models.vqa.cached import CachedModel
from cfvqa_core.models.vqa.catalogue import describe_model
from cfvqa_core.models.workers import Workers
from cfvqa_core.study.episodes import BOXES, Episodes
from cfvqa_core.study.frozen import Manifest, Screened
from cfvqa_core.study.groups import GROUPS
from cfvqa_core.study.settings import Settings


@dataclass(frozen=True)
class Build:
    """A study that has no folder yet."""

    manifest: Manifest
    episodes: Episodes
    images: dict[str, bytes]


def build_episodes(
    workspace: Workspace, settings: Settings, workers: Workers, progress: Progress = silent
) -> Build:
    dataset, model = open_dataset(workspace, settings.dataset), describe_model(settings.model)
    check_feasible(settings, dataset, model)
    lab = CachedModel(workspace, workers, model)
    edits = settings.task == "answer-change" or any(
        GROUPS[code].attention for code in settings.groups
    )
    inpainter = CachedInpainter.named(workspace, workers, settings.inpainter) if edits else None
    studio = Studio(settings, dataset, lab, inpainter, progress)
    source = None
    if settings.task == "correctness":
        retriever = Retriever(workspace, workers, dataset, progress)

        def family(question: str) -> list[Item]:
            return [match.item for match in retriever.search(question)]

        check_castable(settings, dataset, family)
        progress("Loading the model", 0, 0)
        episodes = correctness.make_episodes(studio, family)
    else:
        source = attention_source(settings, dataset, model)
        progress("Loading the model", 0, 0)
        try:
            episodes = answer_change.make_episodes(studio, source)
        except answer_change.PoolNotFilled:
            if source != "human" or settings.attention != "auto":
                raise
            source = model.methods[0]
            studio = Studio(settings, dataset, lab, inpainter, progress)
            episodes = answer_change.make_episodes(studio, source)

    used = {panel.image for each in episodes.practice + episodes.pool for panel in each.panels}
    makers = {maker for image, maker in studio.map_makers.items() if image in used}
    manifest = Manifest(
        settings,
        asdict(model),
        asdict(inpainter.info) if inpainter else None,
        source,
        " and ".join(sorted(makers)) or dataset.maps_by,
        {
            box: Screened(studio.screened[box, True], studio.screened[box, False])
            for box in (BOXES if source else ["all"])
        },
        dict(studio.skipped),
    )
    return Build(manifest, episodes, {name: studio.images[name] for name in used})
