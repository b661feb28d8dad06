"""Commands on data sets."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.cli.terminal import JsonOption, WorkspaceOption, note, progress_bar, report

if TYPE_CHECKING:
    from cfvqa_core.datasets.dataset import Dataset

commands = typer.Typer(no_args_is_help=True, help="Add or fetch a data set.")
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


@commands.command()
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


@commands.command()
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
