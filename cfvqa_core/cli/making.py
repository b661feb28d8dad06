"""Commands that add data, make counterfactuals and build studies."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from cfvqa_core.cli.terminal import JsonOption, WorkspaceOption, columns, note, progress_bar, report
from cfvqa_core.errors import UserError
from cfvqa_core.models.names import DEFAULT_MODEL
from cfvqa_core.workspace import Workspace

if TYPE_CHECKING:
    from cfvqa_core.datasets.dataset import Dataset

commands = typer.Typer()
data = typer.Typer(no_args_is_help=True, help="Add or fetch a data set.")
SKIPS_PRINTED = 10


def _report_dataset(dataset: "Dataset", as_json: bool) -> None:
    from cfvqa_core.authoring.feasibility import capacity, describe_capacity

    items, images, maps = len(dataset.items), len(dataset.by_image), len(dataset.mapped_items())
    skipped = [asdict(each) for each in dataset.skipped]
    more = len(skipped) - SKIPS_PRINTED
    report(
        as_json,
        {
            "items": items,
            "images": images,
            "maps": maps,
            "skipped": skipped,
            "episodes": asdict(capacity(dataset)),
        },
        f"Added {dataset.name}: {items:,} questions on {images:,} images, {maps:,} with attention maps.",
        describe_capacity(dataset),
        *(f"Skipped {each.where}: {each.reason}" for each in dataset.skipped[:SKIPS_PRINTED]),
        f"Skipped {more:,} more, listed in {dataset.folder / 'dataset.json'}." if more > 0 else "",
    )


@data.command()
def add(
    name: Annotated[str, Argument(help="What to call it.")],
    path: Annotated[
        Path, Argument(help="A VQA v2 folder, a table of image, question and answer, or a zip.")
    ],
    json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Copy a data set into the workspace."""
    from cfvqa_core.datasets.importing import add_dataset

    with progress_bar() as progress:
        dataset = add_dataset(Workspace.find(workspace), name, path, progress)
    _report_dataset(dataset, json)


@data.command()
def get(
    source: Annotated[str, Argument(help="vqa-v2")],
    images: Annotated[int, Option(min=1, help="How many photos to fetch.")] = 1000,
    mirror: Annotated[
        str | None, Option(help="A server to use in place of s3.amazonaws.com.")
    ] = None,
    name: Annotated[str, Option(help="What to call the data set.")] = "vqa-v2",
    json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Fetch real photos, questions and human attention maps."""
    from cfvqa_core.datasets.download import TERMS, get_vqa_v2

    if source != "vqa-v2":
        raise UserError(f"{source!r} cannot be fetched. Try `cfvqa data get vqa-v2`.")
    note(TERMS)
    with progress_bar() as progress:
        dataset = get_vqa_v2(Workspace.find(workspace), images, mirror, name, progress)
    _report_dataset(dataset, json)


@commands.command()
def build(
    settings: Annotated[Path, Argument(metavar="STUDY.toml")],
    cluster: Annotated[str | None, Option(help="A Dask scheduler's address.")] = None,
    workers: Annotated[
        int | None, Option(min=1, help="Local model processes, of about 2 GB each.")
    ] = None,
    json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Build a frozen study. Run it again to resume."""
    from cfvqa_core.authoring.audit import audit
    from cfvqa_core.authoring.building import build_study
    from cfvqa_core.models.workers import start_workers
    from cfvqa_core.study.settings import read_settings

    asked = read_settings(settings)
    with start_workers(cluster, workers) as started, progress_bar() as progress:
        study = build_study(Workspace.find(workspace), asked, started, progress)
    manifest, warnings = study.manifest, audit(study).warnings
    facts = {
        "model": manifest.model,
        "inpainter": manifest.inpainter,
        "attention": manifest.attention,
    }
    report(
        json,
        {
            "study": study.name,
            "folder": str(study.folder),
            "episodes": len(study.episodes.pool),
            "warnings": warnings,
        }
        | facts,
        f"{asked.name} is in use and stays as it is, so this is a copy."
        if study.name != asked.name
        else "",
        f"Built {study.name}: {len(study.episodes.pool)} episodes in {study.folder}",
        study.made_with,
        manifest.inpainter["reason"] if manifest.inpainter else "",
        *(f"Note: {warning}" for warning in warnings),
        f"Next: `cfvqa serve` to review it, or `cfvqa open {study.name}` to let people in.",
    )


@commands.command()
def generate(
    image: Path,
    question: str,
    out: Annotated[Path, Option(help="The folder to write to.")],
    attention: Annotated[
        str | None, Option(help="gradient, last-layer, occlusion, random, or a map's file.")
    ] = None,
    model: str = DEFAULT_MODEL,
    inpainter: str = "auto",
    json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Remove three parts of an image, and ask the model about each."""
    from cfvqa_core.counterfactuals import edits
    from cfvqa_core.counterfactuals.lab import Lab
    from cfvqa_core.models.catalogue import describe_model
    from cfvqa_core.models.workers import start_workers

    with start_workers(count=1) as workers, progress_bar() as progress:
        progress("Asking the model", 0, 0)
        lab = Lab(Workspace.find(workspace), workers, describe_model(model))
        chosen = lab.inpainter(inpainter)
        result = edits.generate(lab, chosen, image, question, attention, out)
    rows = [
        (
            name,
            each["answer"],
            "" if each["confidence"] is None else f"{each['confidence']:.0%}",
            "changed" if each.get("changed") else "",
        )
        for name, each in ({"original": result} | result["edits"]).items()
    ]
    made = f"Model: {model} · Inpainter: {chosen.label}. {chosen.reason}"
    report(
        json,
        result,
        columns(("image", "answer", "confidence", ""), rows),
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
    from cfvqa_core.counterfactuals.alternatives import Retriever
    from cfvqa_core.datasets.dataset import open_dataset
    from cfvqa_core.datasets.questions import check_question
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
    from cfvqa_core.datasets.photos import read_photos, split_photos
    from cfvqa_core.models.inpainting.training import Recipe, train

    paths = split_photos(folder[0], hold_out)[0] + [
        p for each in folder[1:] for p in split_photos(each)[0]
    ]
    with progress_bar() as progress:
        recipe = Recipe(perceptual, adversarial, learning_rate)
        train(read_photos(paths, note), out, steps, recipe, start, progress)
    report(
        json,
        {"weights": str(out), "steps": steps},
        f'Trained. In a study, write inpainter = "{out}".',
    )
