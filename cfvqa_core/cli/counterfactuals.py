"""Commands that make counterfactuals, by editing and by retrieval, and that train the GAN."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from cfvqa_core.base.workspace import Workspace
from cfvqa_core.cli.terminal import JsonOption, WorkspaceOption, columns, note, progress_bar, report
from cfvqa_core.models.vqa.kinds import DEFAULT_MODEL

commands = typer.Typer()


@commands.command()
def generate(
    image: Path,
    question: str,
    out: Annotated[Path, Option(help="The folder to write to.")],
    attention: Annotated[
        str | None, Option(help="gradient, last-layer, occlusion, random, or a map's file.")
    ] = None,
    regions: Annotated[str, Option(help="What to edit: objects or boxes.")] = "objects",
    edit: Annotated[str, Option(help="Such as remove, recolour or recolour-blue.")] = "remove",
    model: str = DEFAULT_MODEL,
    judge: Annotated[str, Option(help="A model that says whether two replies agree.")] = "",
    inpainter: str = "auto",
    json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Edit three parts of an image, and ask the model about each."""
    from cfvqa_core.api import counterfactuals
    from cfvqa_core.counterfactuals.heatmaps import NO_SIGNAL
    from cfvqa_core.models.workers import start_workers

    with start_workers(count=1) as workers, progress_bar() as progress:
        progress("Asking the model", 0, 0)
        result = counterfactuals.generate(
            Workspace.find(workspace),
            workers,
            image,
            question,
            out,
            model=model,
            judge=judge,
            inpainter=inpainter,
            attention=attention,
            regions=regions,
            edit=edit,
        )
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
    remarks = [
        f"{rank}: {text}" for rank, each in result["edits"].items() for text in each["remarks"]
    ]
    filler = result["inpainter"]
    made = f"Model: {model} · Judge: {result['judge']} · Inpainter: {filler['label']}. {filler['reason']}"
    if result["segmenter"]:
        made = f"Objects: {result['segmenter']['label']} · {made}"
    if not result["signal"]:
        note(NO_SIGNAL)
    report(
        json,
        result,
        columns(("image", "object", "answer", "confidence", ""), rows),
        *remarks,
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
    from cfvqa_core.api import counterfactuals
    from cfvqa_core.models.workers import start_workers

    with start_workers() as workers, progress_bar() as progress:
        rows, nearest = counterfactuals.retrieve(
            Workspace.find(workspace), workers, dataset, question, unlike, related, progress
        )
    if not (rows := rows[:limit]):
        note(f"No image fits. The nearest questions are: {' '.join(nearest)}")
    report(json, rows, columns(list(rows[0]), [list(row.values()) for row in rows]) if rows else "")


@commands.command()
def train_inpainter(
    folder: Annotated[list[Path], Argument(help="Photos to learn from.")],
    out: Annotated[Path, Option(help="Weights to write; name them as a study's inpainter.")] = Path(
        "inpainter.safetensors"
    ),
    steps: Annotated[int, Option(min=1, help="Batches of 12, in all.")] = 10_000,
    hold_out: Annotated[int, Option(min=0, help="Photos of the first folder to keep out.")] = 0,
    start: Annotated[str | None, Option(help="Weights to start from, or builtin.")] = None,
    perceptual: Annotated[float, Option(min=0, help="The perceptual loss's weight.")] = 0.3,
    adversarial: Annotated[float, Option(min=0, help="The adversarial loss's weight.")] = 0.05,
    learning_rate: Annotated[float, Option(min=0)] = 1e-3,
    json: JsonOption = False,
) -> None:
    """Train the built-in GAN. Run it again to resume."""
    from cfvqa_core.api import counterfactuals
    from cfvqa_core.models.inpainting.training import Recipe

    recipe = Recipe(perceptual, adversarial, learning_rate)
    with progress_bar() as progress:
        counterfactuals.train_inpainter(folder, out, steps, recipe, start, hold_out, progress, note)
    report(
        json,
        {"weights": str(out), "steps": steps},
        f'Trained. In a study, write inpainter = "{out}".',
    )
