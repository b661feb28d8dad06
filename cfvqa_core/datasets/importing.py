"""Add a data set from a table, a folder or a zip, or first see what would be read."""

from dataclasses import dataclass, field
from pathlib import Path

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.files import new_folder, scratch_folder
from cfvqa_core.base.progress import Progress, silent
from cfvqa_core.base.workspace import NAME_RULE, Workspace, is_name
from cfvqa_core.datasets.dataset import Dataset, Skipped, dataset_names, open_dataset
from cfvqa_core.datasets.images import as_shown
from cfvqa_core.datasets.readers.columns import Found, UnclearColumns, guess_columns
from cfvqa_core.datasets.readers.entries import Entry
from cfvqa_core.datasets.readers.layouts import Opened, Source
from cfvqa_core.datasets.readers.records import Header
from cfvqa_core.datasets.storing import check_text, write_dataset

PREVIEW_ROWS = 30
PREVIEW_QUESTIONS = 4


@dataclass(frozen=True)
class PreviewedQuestion:
    name: str
    jpeg: bytes
    question: str
    answers: tuple[str, ...]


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


def check_new_name(workspace: Workspace, name: str) -> None:
    if not name:
        raise UserError("Give the data set a name.")
    if not is_name(name):
        raise UserError(f"{name!r} cannot name a data set: {NAME_RULE}.")
    if name.casefold() in map(str.casefold, dataset_names(workspace)):
        raise UserError(f"There is already a data set called {name!r}. Choose another name.")


def add_dataset(
    workspace: Workspace, name: str, source: Source | Path, progress: Progress = silent
) -> Dataset:
    """Copy what can be read of the source into the workspace; the rest is listed as skipped."""
    check_new_name(workspace, name)
    progress("Reading the questions", 0, 0)
    _copy(
        Source(source) if isinstance(source, Path) else source, workspace.datasets / name, progress
    )
    return open_dataset(workspace, name)


def _copy(source: Source, target: Path, progress: Progress) -> None:
    with scratch_folder(target.parent) as scratch:
        reading = Opened(source, scratch).read()
        with new_folder(target, replace=False) as folder:
            write_dataset(folder, reading.entries, "human", progress, reading.notes)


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
        found.notes = reading.notes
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
            PreviewedQuestion(entry.image.name, jpeg, entry.question, entry.answers)
        )
