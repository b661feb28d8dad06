"""Build a frozen study from its settings. The cache makes a stopped build resume."""

from dataclasses import asdict, replace
from itertools import count

from cfvqa_core.authoring import answer_change, correctness
from cfvqa_core.authoring.feasibility import attention_source, check_castable, check_feasible
from cfvqa_core.authoring.studio import Studio
from cfvqa_core.counterfactuals.alternatives import Retriever
from cfvqa_core.counterfactuals.lab import Lab
from cfvqa_core.datasets.dataset import Item, open_dataset
from cfvqa_core.models.catalogue import describe_model
from cfvqa_core.models.workers import Workers
from cfvqa_core.progress import Progress, silent
from cfvqa_core.storage import write_file
from cfvqa_core.study.frozen import (
    BOXES,
    Episodes,
    Manifest,
    Screened,
    Study,
    find_study,
    study_key,
    write_study,
)
from cfvqa_core.study.groups import GROUPS
from cfvqa_core.study.log import open_log
from cfvqa_core.study.settings import Settings
from cfvqa_core.workspace import Workspace


def build_study(
    workspace: Workspace, settings: Settings, workers: Workers, progress: Progress = silent
) -> Study:
    """A study that people have joined is never replaced: a changed one gets a numbered name."""
    progress("Checking the data and the model", 0, 0)
    # If either cannot be opened, say so before the long part.
    open_log(workspace)
    find_study(workspace, settings.name)
    dataset, model = open_dataset(workspace, settings.dataset), describe_model(settings.model)
    check_feasible(settings, dataset, model)
    lab = Lab(workspace, workers, model)
    edits = settings.task == "answer-change" or any(
        GROUPS[code].attention for code in settings.groups
    )
    inpainter = lab.inpainter(settings.inpainter) if edits else None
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
        asdict(inpainter) if inpainter else None,
        source,
        " and ".join(sorted(makers)) or dataset.maps_by,
        {
            box: Screened(studio.screened[box, True], studio.screened[box, False])
            for box in (BOXES if source else ["all"])
        },
        dict(studio.skipped),
    )
    return _store(workspace, manifest, episodes, {name: studio.images[name] for name in used})


def _store(
    workspace: Workspace, manifest: Manifest, episodes: Episodes, images: dict[str, bytes]
) -> Study:
    asked, numbers, log = manifest.settings, count(2), open_log(workspace)
    while existing := find_study(workspace, manifest.settings.name):
        in_use = log.people(existing)[0] or log.status(existing).state == "open"
        same = existing.key == study_key(manifest, episodes)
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
