"""What a user can do with data sets: see how files are read, then add, fetch or remove one."""

import filecmp
import os
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_args

from cfvqa_core.api import jobs
from cfvqa_core.base.csv_files import csv_bytes
from cfvqa_core.base.errors import UserError
from cfvqa_core.base.files import new_folder, remove_folder, scratch_folder
from cfvqa_core.base.progress import Progress, silent
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.datasets.dataset import (
    Dataset,
    check_exists,
    check_new_name,
    dataset_names,
    open_dataset,
    uncorrected_dataset,
)
from cfvqa_core.datasets.download import fetch_vqa_v2, forget_download
from cfvqa_core.datasets.images import as_shown
from cfvqa_core.datasets.items import Skipped
from cfvqa_core.datasets.objects import TRACE
from cfvqa_core.datasets.readers.answers import AnswerKind
from cfvqa_core.datasets.readers.columns import (
    CHOOSABLE,
    REQUIRED,
    Found,
    UnclearColumns,
    guess_columns,
)
from cfvqa_core.datasets.readers.folders import files_in, is_image
from cfvqa_core.datasets.readers.layouts import Opened, Source, read_frame
from cfvqa_core.datasets.readers.photos import Objects
from cfvqa_core.datasets.readers.question_table import Reading
from cfvqa_core.datasets.readers.records import Header
from cfvqa_core.datasets.stored_format import (
    EXTRA_FILE,
    read_corrections,
    read_items,
    write_corrections,
)
from cfvqa_core.datasets.storing import Entry, check_text, write_dataset
from cfvqa_core.models.cache import forget_pictures
from cfvqa_core.models.segmenting.cached import CachedSegmenter
from cfvqa_core.models.workers import start_workers
from cfvqa_core.views.wording import count_of

if TYPE_CHECKING:
    import pandas as pd

PREVIEW_ROWS = 30
PREVIEW_QUESTIONS = 4
IfStored = Literal["refuse", "compare", "replace"]
"""Under a name that is taken. Comparing gives the stored data set if it is the same, else refuses."""


def add_data(
    name: str,
    source: "str | os.PathLike[str] | pd.DataFrame",
    *,
    images: str | os.PathLike[str] | None = None,
    table: str | None = None,
    columns: Mapping[str, str | Sequence[str]] | None = None,
    answers: AnswerKind | None = None,
    labels: str | os.PathLike[str] | None = None,
    ask: str | Sequence[str] = (),
    replace: bool = False,
    workspace: str | Path | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Progress = silent,
) -> Dataset:
    """Add a table, a folder, a zip or a data frame. The same data again gives the stored data set.

    Photos with no table get questions written from their `labels`, or else by the detector.
    `columns` says which is which, as in {"answer": "truth"}. With `replace`, other data takes the
    place of what is stored, and painted maps and corrections stay with the images that did not change.
    """
    import pandas as pd

    chosen = {key: [own] if isinstance(own, str) else own for key, own in (columns or {}).items()}
    if unknown := chosen.keys() - CHOOSABLE:
        raise UserError(f"`columns` has {min(unknown)!r}. Its keys are {', '.join(CHOOSABLE)}.")
    if answers not in (None, *get_args(AnswerKind)):
        raise UserError(f'`answers` is {answers!r}. Give "votes" or "accepted".')
    if isinstance(source, pd.DataFrame) and (images or table or labels or ask):
        raise UserError(
            "A data frame takes no `images`, `table`, `labels` or `ask`. "
            "Put whole paths and every question in the frame."
        )
    place = Workspace.find(workspace)
    if_stored: IfStored = "replace" if replace else "compare"
    if isinstance(source, pd.DataFrame):
        return store(place, name, partial(read_frame, source, chosen, answers), progress, if_stored)
    folder, labelled = (Path(path) if path else None for path in (images, labels))
    asked = [ask] if isinstance(ask, str) else ask
    given = Source(Path(source), folder, table, chosen, answers, labelled, asked)
    return add_dataset(place, name, given, progress, workers, cluster, if_stored)


def add_dataset(
    workspace: Workspace,
    name: str,
    source: Source | Path,
    progress: Progress = silent,
    workers: int | None = None,
    cluster: str | None = None,
    if_stored: IfStored = "refuse",
) -> Dataset:
    """Copy what can be read of the source into the workspace; the rest is listed as skipped."""
    given = Source(source) if isinstance(source, Path) else source
    detect = partial(_detect, workspace, cluster, workers, progress)

    def read(scratch: Path) -> Reading:
        return Opened(given, scratch).read(detect=detect)

    return store(workspace, name, read, progress, if_stored)


def _detect(
    workspace: Workspace,
    cluster: str | None,
    count: int | None,
    progress: Progress,
    photos: Sequence[Path],
) -> Iterator[Objects]:
    """The cache keeps each photo's objects, so that a stopped run goes on from there."""

    def objects_in(photo: Path) -> Objects:
        try:
            image = as_shown(photo)
        except UserError as error:
            return error
        return segmenter.detect(image, faintest=TRACE)

    progress("Finding objects", 0, len(photos))
    with start_workers(cluster, count) as workers:
        segmenter = CachedSegmenter.of(workspace, workers)
        for done, objects in enumerate(workers.map(objects_in, photos), 1):
            progress("Finding objects", done, len(photos))
            yield objects


def get_vqa_v2(
    workspace: Workspace,
    images: int = 1000,
    mirror: str | None = None,
    name: str = "vqa-v2",
    progress: Progress = silent,
) -> Dataset:
    def read(scratch: Path) -> Reading:
        return Reading(fetch_vqa_v2(workspace.cache, images, mirror, progress))

    return store(workspace, name, read, progress)


class _Unchanged(Exception):
    """The stored data set is the one that would be written."""


def store(
    workspace: Workspace,
    name: str,
    read: Callable[[Path], Reading],
    progress: Progress,
    if_stored: IfStored = "refuse",
) -> Dataset:
    """`read` is given a scratch folder, which lasts until the images are copied."""
    is_stored = if_stored != "refuse" and name != "sample" and name in dataset_names(workspace)
    if not is_stored:
        check_new_name(workspace, name)
    progress("Reading the questions", 0, 0)
    with suppress(_Unchanged), scratch_folder(workspace.datasets) as scratch:
        reading = read(scratch)
        with new_folder(workspace.datasets / name, replace=is_stored) as folder:
            write_dataset(folder, reading.entries, "human", progress, reading.notes)
            if is_stored:
                _take_over(uncorrected_dataset(workspace, name), folder, if_stored == "replace")
        del reading  # a million rows would otherwise be held while the stored ones are read
    return open_dataset(workspace, name)


def _take_over(stored: Dataset, folder: Path, replace: bool) -> None:
    if _have_same_content(stored, folder):
        raise _Unchanged
    if not replace:
        raise UserError(
            f"There is already a data set called {stored.name!r}, with other questions or images. "
            "Choose another name, or remove that one first."
        )

    def is_unchanged(item_id: str) -> bool:
        item = stored.by_id.get(item_id)
        return bool(item and _same_file(stored.image_path(item), folder / "images" / item.image))

    for item_id in filter(is_unchanged, stored.painted_ids()):
        shutil.copytree(
            stored.painted_folder / item_id, folder / stored.painted_folder.name / item_id
        )
    if corrections := read_corrections(stored.own_folder):
        write_corrections(
            folder, {each: corrections[each] for each in filter(is_unchanged, corrections)}
        )


def _have_same_content(stored: Dataset, new: Path) -> bool:
    files = [new / EXTRA_FILE, *new.glob("*/*")]
    return stored.items == read_items(new) and all(
        _same_file(file, stored.folder / file.relative_to(new)) for file in files
    )


def _same_file(first: Path, second: Path) -> bool:
    return second.is_file() and filecmp.cmp(first, second, shallow=False)


@dataclass(frozen=True)
class PreviewedQuestion:
    name: str
    jpeg: bytes
    question: str
    answers: tuple[str, ...]
    accepted: bool


@dataclass
class Preview:
    """How the first rows of a source are read."""

    header: Header
    """Empty where the layout leaves no columns to choose."""
    columns: Found
    unclear: UnclearColumns | None = None
    """Why nothing can be read until the user says which column is which."""
    questions: list[PreviewedQuestion] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    photos: int = 0
    """How many there are to write questions about, where there is no table."""


def preview(workspace: Workspace, source: Source) -> Preview:
    with scratch_folder(workspace.datasets) as scratch:
        opened = Opened(source, scratch)
        header = opened.header()
        found = Preview(header, guess_columns(header, source.columns))
        try:
            reading = opened.read(PREVIEW_ROWS)
        except UnclearColumns as error:
            found.unclear = error
            return found
        found.notes, found.photos = reading.notes, len(opened.photos)
        for entry in reading.entries:
            if isinstance(entry, Skipped):
                found.skipped.append(entry)
            elif len(found.questions) < PREVIEW_QUESTIONS:
                _add_question(found, entry)
        return found


def _add_question(found: Preview, entry: Entry) -> None:
    try:
        check_text(entry)
        jpeg = as_shown(entry.image)
    except UserError as error:
        found.skipped.append(Skipped(entry.where, str(error)))
    else:
        found.questions.append(
            PreviewedQuestion(entry.image.name, jpeg, entry.question, entry.answers, entry.accepted)
        )


def start_table(path: str, names: Sequence[str]) -> bytes:
    """A CSV with a row for each image among the uploaded `names`, or else in the folder `path`."""
    if path and not names:
        if not (folder := Path(path).expanduser()).is_dir():
            raise UserError(f"There is no folder at {folder}. Name the one that holds the images.")
        names = [file.relative_to(folder).as_posix() for file in files_in(folder)]
    images = [name for name in names if is_image(Path(name))]
    if not images:
        raise UserError("There are no images to list. Upload them unzipped, or name their folder.")
    # A spreadsheet would take a name that starts with a sign for a formula or a number.
    rows = [(image if image[0].isalnum() else f"./{image}", "", "") for image in images]
    return csv_bytes([REQUIRED, *rows])


def describe_loss(workspace: Workspace, name: str) -> str:
    folder = _folder(workspace, name)
    try:
        dataset = open_dataset(workspace, name)
        questions, images = len(dataset.items), len(dataset.by_image)
        held = f"its {count_of(questions, 'question')} and its copy of {count_of(images, 'image')}"
        if checked := len(read_corrections(folder)):
            held += f", with the corrections that people made to {checked:,} of the questions"
    except UserError:  # a damaged data set must still be removable
        held = "its questions and its copy of the images"
    painted = len(list(folder.glob("painted-v*/*/[!.]*.png")))
    maps = (
        f" It also erases the attention maps that were painted for it ({painted:,})."
        if painted
        else ""
    )
    return (
        f"Removing {name} erases {held}.{maps} What models said about them goes from the cache. "
        "The files that it was added from stay. So do its studies, whose episodes can no longer be "
        "replaced, and its reports, which keep their questions and edited pictures. Download a report "
        "first to keep its photos too."
    )


def remove_dataset(workspace: Workspace, name: str) -> None:
    """The folder goes last, so that a removal that was killed can be run again."""
    folder = _folder(workspace, name)
    jobs.dismiss_all(workspace, lambda job: name in job.datasets)
    forget_pictures(workspace, _pictures(folder))
    with suppress(UserError):
        forget_download(workspace.cache, open_dataset(workspace, name).by_image)
    # An index may hold the questions of several data sets, and is made again when it is needed.
    for pattern in ("*.faiss", "*.json"):
        for path in workspace.index.glob(pattern):
            path.unlink(missing_ok=True)
    for copy in (kept.datasets / name for kept in workspace.replaced):
        with suppress(FileNotFoundError):
            if filecmp.cmp(folder / "items.jsonl", copy / "items.jsonl", shallow=False):
                remove_folder(copy)
    remove_folder(folder)


def _pictures(folder: Path) -> Iterator[bytes]:
    """As models were given them. The files are listed, since the data set may be damaged."""
    for path in (folder / "images").rglob("*"):
        with suppress(UserError):
            if path.is_file():
                yield as_shown(path)


def _folder(workspace: Workspace, name: str) -> Path:
    check_exists(workspace, name)
    if name == "sample":
        raise UserError("The sample comes with cfvqa, and cannot be removed.")
    return workspace.datasets / name
