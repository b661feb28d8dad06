"""Add a data set from a pandas data frame, as a notebook does."""

import filecmp
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.files import new_folder, scratch_folder
from cfvqa_core.base.progress import Progress, silent
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.datasets.dataset import EXTRA_FILE, Dataset, dataset_names, open_dataset, read_items
from cfvqa_core.datasets.importing import check_new_name
from cfvqa_core.datasets.readers.columns import settle_columns
from cfvqa_core.datasets.readers.entries import Reading
from cfvqa_core.datasets.readers.question_table import read_questions
from cfvqa_core.datasets.readers.records import Header, Record
from cfvqa_core.datasets.storing import write_dataset

if TYPE_CHECKING:
    import pandas as pd


class _Unchanged(Exception):
    """The stored data set is the one that would be written."""


def add_frame(
    workspace: Workspace,
    name: str,
    frame: "pd.DataFrame",
    progress: Progress = silent,
    replace: bool = False,
    columns: Mapping[str, str] | None = None,
) -> Dataset:
    """Images are paths, PIL images or bytes. The same frame again gives the stored data set.

    `columns` says which is which, as in {"answer": "truth"}. With `replace`, another frame takes the
    place of the stored one, and painted maps stay with the images that did not change.
    """
    is_stored = name != "sample" and name in dataset_names(workspace)
    if not is_stored:
        check_new_name(workspace, name)
    target = workspace.datasets / name
    with suppress(_Unchanged), scratch_folder(workspace.datasets) as scratch:
        reading = _read(frame, columns or {}, scratch)
        with new_folder(target, replace=is_stored) as folder:
            write_dataset(folder, reading.entries, "human", progress)
            if is_stored:
                _take_over(open_dataset(workspace, name), folder, replace)
    return open_dataset(workspace, name)


def _read(frame: "pd.DataFrame", columns: Mapping[str, str], scratch: Path) -> Reading:
    header, reading = tuple(map(str, frame.columns)), Reading()
    chosen = {name: [title] for name, title in columns.items()}
    found = settle_columns("The data frame", header, chosen)
    read_questions(_records(frame, header), found, None, _OwnFiles(), scratch, reading)
    return reading


def _records(frame: "pd.DataFrame", header: Header) -> Iterator[Record]:
    for label, *values in frame.itertuples(name=None):
        yield Record(f"row {label}", header, [_plain(value) for value in values])


def _plain(value: object) -> object:
    """As a file would hold it. An array of two or more dimensions is an image, and stays."""
    import pandas as pd

    if value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, np.generic):
        return float(str(value)) if isinstance(value, np.floating) else value.item()
    if isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim == 1):
        return [_plain(each) for each in value]
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    return os.fspath(value) if isinstance(value, os.PathLike) else value


class _OwnFiles:
    """A frame comes from the user's own code, so its paths may lead anywhere."""

    def find(self, written: str) -> Path:
        path = Path(os.path.expanduser(written))
        if not os.path.isfile(path):
            raise UserError(f"{written[:200]} was not found. Give its whole path.")
        return path

    def contested(self) -> set[str]:
        return set()


def _take_over(stored: Dataset, folder: Path, replace: bool) -> None:
    if _have_same_content(stored, folder):
        raise _Unchanged
    if not replace:
        raise UserError(
            f"There is already a data set called {stored.name!r}, with other questions or images. "
            f"Choose another name, or remove it with `cfvqa data remove {stored.name}`."
        )
    painted = stored.painted_ids()
    for item in stored.items:
        if item.id in painted and _same_file(
            stored.image_path(item), folder / "images" / item.image
        ):
            kept = folder / stored.painted_folder.name / item.id
            shutil.copytree(stored.painted_folder / item.id, kept)


def _have_same_content(stored: Dataset, new: Path) -> bool:
    files = [new / EXTRA_FILE, *new.glob("*/*")]
    return stored.items == read_items(new) and all(
        _same_file(file, stored.folder / file.relative_to(new)) for file in files
    )


def _same_file(first: Path, second: Path) -> bool:
    return second.is_file() and filecmp.cmp(first, second, shallow=False)
