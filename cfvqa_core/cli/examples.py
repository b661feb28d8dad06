"""Commands that make counterfactuals, by editing and by retrieval."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from cfvqa_core.base.workspace import Workspace
from cfvqa_core.cli.terminal import JsonOption, WorkspaceOption, columns, note, progress_bar, report
from cfvqa_core.counterfactuals.edits import EDITS
from cfvqa_core.counterfactuals.regions import REGIONS
from cfvqa_core.models.vqa.names import DEFAULT_MODEL

commands = typer.Typer()


@commands.command()
def generate(
    image: Path,
    question: str,
    out: Annotated[Path, Option(help="The folder to write to.")],
    attention: Annotated[
        str | None, Option(help="gradient, last-layer, occlusion, random, or a map's file.")
    ] = None,
    regions: Annotated[str, Option(help=f"What to edit: {' or '.join(REGIONS)}.")] = "boxes",
    edit: Annotated[str, Option(help=f"What to do to it: {' or '.join(EDITS)}.")] = "remove",
    model: str = DEFAULT_MODEL,
    inpainter: str = "auto",
    json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Edit three parts of an image, and ask the model about each."""
    from cfvqa_core.counterfactuals import generating
    from cfvqa_core.counterfactuals.attention.signal import NO_SIGNAL
    from cfvqa_core.counterfactuals.editor import check_choices
    from cfvqa_core.models.inpainting.cached import CachedInpainter
    from cfvqa_core.models.vqa.cached import CachedModel
    from cfvqa_core.models.vqa.catalogue import describe_model
    from cfvqa_core.models.workers import start_workers

    check_choices(regions, edit)
    with start_workers(count=1) as workers, progress_bar() as progress:
        progress("Asking the model", 0, 0)
        place = Workspace.find(workspace)
        asked = CachedModel(place, workers, describe_model(model))
        chosen = CachedInpainter.named(place, workers, inpainter)
        result = generating.generate(asked, chosen, image, question, attention, out, regions, edit)
    rows = [
        (
            name,
            each.get("object", ""),
            each["answer"],
            "" if each["confidence"] is None else f"{each['confidence']:.0%}",
            "changed" if each.get("changed") else "",
        )
        for name, each in ({"original": result} | result["edits"]).items()
    ]
    made = f"Model: {model} · Inpainter: {chosen.info.label}. {chosen.info.reason}"
    if result["segmenter"]:
        made = f"Objects: {result['segmenter']['label']} · {made}"
    if not result["signal"]:
        note(NO_SIGNAL)
    report(
        json,
        result,
        columns(("image", "object", "answer", "confidence", ""), rows),
        made,
        f"Images are in {out}.",
    )


@commands.command()
def retrieve(
    dataset: str,
    question: str,
    unlike: Annotated[str | None, Option(help="Leave out images with this answer.")] = None,
    related: Annotated[
        float | None, Option(min=0, max=1, help="Add other questions at least this similar.")
    ] = None,
    limit: Annotated[int, Option(min=1)] = 20,
    json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Find real images that were asked the same question."""
    from cfvqa_core.counterfactuals.retrieval.alternatives import Retriever
    from cfvqa_core.datasets.dataset import open_dataset
    from cfvqa_core.datasets.text.questions import check_question
    from cfvqa_core.models.workers import start_workers

    place = Workspace.find(workspace)
    opened, question = open_dataset(place, dataset), check_question(question)
    with start_workers() as workers, progress_bar() as progress:
        retriever = Retriever(place, workers, opened, progress)
        matches = retriever.search(question, unlike, related)[:limit]
        if not matches:
            note(
                f"No image fits. The nearest questions are: {' '.join(retriever.suggestions(question))}"
            )
    rows = [
        (str(opened.image_path(m.item)), m.item.question, m.item.answer, m.similarity)
        for m in matches
    ]
    header = ("image", "question", "answer", "similarity")
    report(
        json,
        [dict(zip(header, row, strict=True)) for row in rows],
        columns(header, rows) if rows else "",
    )
