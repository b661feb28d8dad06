"""Commands on data sets."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.cli.terminal import (
    ClusterOption,
    JsonOption,
    WorkersOption,
    WorkspaceOption,
    YesOption,
    columns,
    confirm,
    note,
    progress_bar,
    report,
)
from cfvqa_core.views.wording import count_of

if TYPE_CHECKING:
    from cfvqa_core.api.data import Preview
    from cfvqa_core.datasets.dataset import Dataset

commands = typer.Typer(no_args_is_help=True, help="Add, fetch, pair, export or remove a data set.")
LINES_PRINTED = 10  # of skipped rows, and of notes


@commands.command()
def add(
    name: Annotated[str, Argument(help="What to call it.")],
    path: Annotated[
        Path, Argument(help="A folder or zip of photos, or a table of image, question and answer.")
    ],
    labels: Annotated[
        Path | None, Option(help="COCO, YOLO or Pascal VOC labels to write questions from.")
    ] = None,
    ask: Annotated[
        list[str] | None, Option(help="A question of your own for every photo. It may be repeated.")
    ] = None,
    images: Annotated[
        Path | None, Option(help="A folder or zip of the images, if they are not with the table.")
    ] = None,
    table: Annotated[str | None, Option(help="Which of several tables to read.")] = None,
    image_column: Annotated[str | None, Option(help="The header of the images' column.")] = None,
    question_column: Annotated[str | None, Option(help="The header of the questions'.")] = None,
    answer_column: Annotated[
        list[str] | None, Option(help="The header of the answers'. Repeat it for votes.")
    ] = None,
    no_answers: Annotated[
        bool, Option("--no-answers", help="No column of the table holds true answers.")
    ] = False,
    attention_column: Annotated[
        str | None, Option(help="The header of the attention maps'.")
    ] = None,
    answers: Annotated[
        Literal["votes", "accepted"] | None,
        Option(help="Whether several answers to a question are people's votes, or each right."),
    ] = None,
    preview: Annotated[
        bool, Option("--preview", help="Show how the first rows are read, and add nothing.")
    ] = False,
    cluster: ClusterOption = None,
    workers: WorkersOption = None,
    json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Copy a data set into the workspace. Photos with no table get questions written for them."""
    from cfvqa_core.api import data
    from cfvqa_core.datasets.readers.columns import UnclearColumns
    from cfvqa_core.datasets.readers.layouts import Source

    titles = {"image": image_column, "question": question_column, "attention": attention_column}
    chosen = {column: [title] for column, title in titles.items() if title}
    if answer_column or no_answers:
        chosen["answer"] = answer_column or []
    source = Source(path, images, table, chosen, answers, labels, ask or ())
    try:
        if preview:
            return _report_preview(data.preview(Workspace.find(workspace), source), json)
        with progress_bar() as progress:
            dataset = data.add_dataset(
                Workspace.find(workspace), name, source, progress, workers, cluster
            )
    except UnclearColumns as error:
        raise UserError(
            f"{error} Or say which is which, with --image-column, --question-column and "
            "--answer-column or --no-answers."
        ) from None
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
    from cfvqa_core.api.data import get_vqa_v2
    from cfvqa_core.datasets.download import TERMS

    if source != "vqa-v2":
        raise UserError(f"{source!r} cannot be fetched. Try `cfvqa data get vqa-v2`.")
    note(TERMS)
    with progress_bar() as progress:
        dataset = get_vqa_v2(Workspace.find(workspace), images, mirror, name, progress)
    _report_dataset(dataset, json)


@commands.command()
def pairs(
    name: Annotated[str, Argument(help="The data set whose photos to edit.")],
    new: Annotated[str, Argument(help="What to call the data set of pairs.")],
    limit: Annotated[int | None, Option(min=1, help="Stop at this many pairs.")] = None,
    inpainter: Annotated[str, Option(help="What fills the place of a removed object.")] = "auto",
    cluster: ClusterOption = None,
    workers: WorkersOption = None,
    json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Remove an object from each photo, to see whether models notice. Run it again to resume."""
    from cfvqa_core.api.derived_data import make_pairs

    with progress_bar() as progress:
        dataset = make_pairs(
            name,
            new,
            limit=limit,
            inpainter=inpainter,
            workspace=workspace,
            workers=workers,
            cluster=cluster,
            progress=progress,
        )
    report(
        json,
        {"pairs": len(dataset.pairs), **_described(dataset)},
        f"Added {new}.",
        *dataset.notes,
        f"See whether a model notices: cfvqa evaluate {new} --out report.html",
    )


@commands.command()
def export(
    name: Annotated[str, Argument(help="The data set's name.")],
    folder: Annotated[Path, Argument(help="A new or empty folder.")],
    wrong_in: Annotated[
        str | None,
        Option(metavar="REPORT.csv", help="Only what a model failed, by `evaluate --out`'s rows."),
    ] = None,
    json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Write the images, any masks and metadata.csv, in the hub's image-folder layout."""
    from cfvqa_core.api.derived_data import export_data

    with progress_bar() as progress:
        done = export_data(name, folder, wrong_in=wrong_in, workspace=workspace, progress=progress)
    report(
        json,
        {"folder": str(done.folder), "items": done.items, "images": done.images},
        f"Wrote {count_of(done.items, 'question')} on {count_of(done.images, 'image')} to {done.folder}.",
    )


@commands.command()
def remove(
    name: Annotated[str, Argument(help="The data set's name.")],
    yes: YesOption = False,
    json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Remove a data set. Studies built from it keep running."""
    from cfvqa_core.api.data import describe_loss, remove_dataset

    place = Workspace.find(workspace)
    confirm(describe_loss(place, name), f"Remove {name}?", yes)
    remove_dataset(place, name)
    report(json, {"removed": name}, f"Removed {name}.")


def _described(dataset: "Dataset") -> dict[str, object]:
    from cfvqa_core.authoring.feasibility import capacity
    from cfvqa_core.datasets.stored_format import SKIPPED_FILE

    return {
        "items": len(dataset.items),
        "images": len(dataset.by_image),
        "maps": len(dataset.mapped_items()),
        "skipped": [asdict(each) for each in dataset.skipped],
        "skipped_file": str(dataset.folder / SKIPPED_FILE) if dataset.skipped else None,
        "notes": dataset.notes,
        "episodes": asdict(capacity(dataset)),
    }


def _report_dataset(dataset: "Dataset", as_json: bool) -> None:
    from cfvqa_core.authoring.feasibility import describe_capacity

    result = _described(dataset)
    items, images = (
        count_of(len(dataset.items), "question"),
        count_of(len(dataset.by_image), "image"),
    )
    maps, skipped_file = result["maps"], result["skipped_file"]
    first, has_more_notes = dataset.items[0], len(dataset.notes) > LINES_PRINTED
    report(
        as_json,
        result,
        f"Added {dataset.name}: {items} on {images}, {maps:,} with attention maps.",
        f"The first asks {first.question!r} about {first.image}, and its answer is {first.answer!r}."
        if first.answer
        else "",
        describe_capacity(dataset),
        *dataset.notes[:LINES_PRINTED],
        f"The other notes are in {dataset.folder / 'dataset.json'}." if has_more_notes else "",
        *(f"Skipped {each.where}: {each.reason}" for each in dataset.skipped[:LINES_PRINTED]),
        f"All that was skipped ({len(dataset.skipped):,}) is listed in {skipped_file}."
        if skipped_file
        else "",
        f"Next, remove an object from each photo: cfvqa data pairs {dataset.name} {dataset.name}-pairs"
        if first.about.object and not dataset.pairs
        else "",
    )


def _report_preview(found: "Preview", as_json: bool) -> None:

    if found.unclear:
        raise found.unclear
    result = {
        "columns": found.columns,
        "questions": [
            {"image": each.name, "question": each.question, "answers": each.answers}
            for each in found.questions
        ],
        "skipped": [asdict(each) for each in found.skipped],
        "notes": found.notes,
        "photos": found.photos,
    }
    rows = [
        (
            each.name,
            " ".join(each.question.split()),
            (" or " if each.accepted else " | ").join(each.answers),
        )
        for each in found.questions
    ]
    report(
        as_json,
        result,
        *(f"{name}: from {', '.join(titles)}" for name, titles in found.columns.items()),
        columns(("image", "question", "answers"), rows),
        f"Questions would be written for {count_of(found.photos, 'photo')}."
        if found.photos
        else "",
        *found.notes,
        *(f"Skipped {each.where}: {each.reason}" for each in found.skipped[:LINES_PRINTED]),
        "Nothing was added.",
    )
