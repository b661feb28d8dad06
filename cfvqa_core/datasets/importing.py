"""Turn a VQA v2 folder, a table or a zip of either into a stored data set."""

import json
import shutil
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from pathlib import Path

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.files import new_folder
from cfvqa_core.base.hashes import digest
from cfvqa_core.base.progress import Progress, silent
from cfvqa_core.base.workspace import NAME_RULE, Workspace, is_name
from cfvqa_core.datasets.dataset import (
    FORMAT,
    Dataset,
    Item,
    Skipped,
    dataset_names,
    open_dataset,
    write_items,
)
from cfvqa_core.datasets.images import load_image, load_map
from cfvqa_core.datasets.readers import tables
from cfvqa_core.datasets.readers.archives import unpack
from cfvqa_core.datasets.readers.entries import Entry, files_in
from cfvqa_core.datasets.readers.question_table import blank_table, read_question_table
from cfvqa_core.datasets.readers.vqa_v2 import is_vqa_v2, read_vqa_v2
from cfvqa_core.datasets.text.answers import commonest
from cfvqa_core.datasets.text.questions import MAX_QUESTION, normalise_question

MAX_ANSWER = 200
_STRAIGHT_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")  # as models were trained


def check_new_name(workspace: Workspace, name: str) -> None:
    if not is_name(name):
        raise UserError(f"{name!r} cannot name a data set: {NAME_RULE}.")
    if name.casefold() in map(str.casefold, dataset_names(workspace)):
        raise UserError(f"There is already a data set called {name!r}. Choose another name.")


def add_dataset(
    workspace: Workspace, name: str, path: Path, progress: Progress = silent
) -> Dataset:
    """Copy what can be read at `path` into the workspace; the rest is listed as skipped."""
    check_new_name(workspace, name)
    path = path.expanduser()
    if not path.exists():
        raise UserError(f"There is nothing at {path}. Name a folder, a table or a zip.")
    workspace.datasets.mkdir(parents=True, exist_ok=True)
    progress("Reading the questions", 0, 0)
    with tempfile.TemporaryDirectory(dir=workspace.datasets, prefix=".") as scratch:
        if path.suffix.lower() == ".zip":
            unpack(path, Path(scratch))
            path = Path(scratch)
        entries = _read(path)
        with new_folder(workspace.datasets / name) as folder:
            write_dataset(folder, entries, "human", progress)
    return open_dataset(workspace, name)


def start_table(path: str, names: Sequence[str]) -> bytes:
    """A table to fill in, for the images among the uploaded `names`, or else in the folder `path`."""
    if path and not names:
        if not (folder := Path(path).expanduser()).is_dir():
            raise UserError(f"There is no folder at {folder}. Name the one that holds the images.")
        names = [file.relative_to(folder).as_posix() for file in files_in(folder)]
    return blank_table(names)


def _read(path: Path) -> Iterable[Entry | Skipped]:
    if path.is_file():
        return read_question_table(path, path.parent)
    files = files_in(path)
    if is_vqa_v2(files):
        return read_vqa_v2(files)
    found = [file for file in files if file.suffix.lower() in tables.SUFFIXES]
    found = [file for file in found if file.suffix.lower() != ".txt"] or found
    if len(found) == 1:
        return read_question_table(found[0], path)
    if found:
        names = ", ".join(file.name for file in found[:5])
        raise UserError(
            f"There are several tables ({names}). Name the one to read, or keep only it."
        )
    raise UserError(
        "Found neither VQA v2 files nor a table. Put a table (CSV, TSV, xlsx or JSON Lines) with "
        "the columns image, question and answer beside the images. The Studies page can start one."
    )


def write_dataset(
    folder: Path, entries: Iterable[Entry | Skipped], maps_by: str, progress: Progress = silent
) -> None:
    """Fill an empty folder. Entries that repeat an image and question pool their answers."""
    images = _DistinctFiles(folder / "images", lambda path: load_image(path, side=64))
    maps = _DistinctFiles(folder / "attention", load_map)
    entries = list(entries)
    skipped: list[Skipped] = []
    items: dict[str, Item] = {}
    for done, entry in enumerate(entries):
        if done % 50 == 0:
            progress("Checking the images", done, len(entries))
        if isinstance(entry, Skipped):
            skipped.append(entry)
            continue
        try:
            _check_text(entry)
            image = images.add(entry.image)
        except UserError as error:
            skipped.append(Skipped(entry.where, str(error)))
            continue
        key = digest(image, normalise_question(entry.question), length=12)
        answers, names = entry.answers, []
        for path in entry.maps:
            try:
                names.append(maps.add(path))
            except UserError as error:
                skipped.append(Skipped(entry.where, f"{error} The question was kept without it."))
        if key in items:
            answers, names = items[key].answers + answers, [*items[key].maps, *names]
        question = " ".join(entry.question.translate(_STRAIGHT_QUOTES).split())
        items[key] = Item(
            key, image, question, commonest(answers), answers, tuple(dict.fromkeys(names))
        )
    if not items:
        reasons = "".join(f"\n{each.where}: {each.reason}" for each in skipped[:3])
        raise UserError(f"No question could be read, so nothing was added.{reasons}")
    write_items(folder, items.values())
    manifest = {"format": FORMAT, "maps_by": maps_by, "skipped": [asdict(each) for each in skipped]}
    (folder / "dataset.json").write_text(json.dumps(manifest, indent=1) + "\n")


def _check_text(entry: Entry) -> None:
    if not normalise_question(entry.question):
        raise UserError("The question has no words. Write one.")
    if len(entry.question) > MAX_QUESTION or max(map(len, entry.answers)) > MAX_ANSWER:
        raise UserError(f"Keep questions to {MAX_QUESTION} characters and answers to {MAX_ANSWER}.")


class _DistinctFiles:
    """Copies each readable file once. Equal files share a name, so a copy cannot leak a test."""

    def __init__(self, folder: Path, check: Callable[[Path], object]) -> None:
        folder.mkdir()
        self._folder, self._check = folder, check
        self._by_path: dict[Path, str] = {}
        self._by_content: dict[str, str] = {}

    def add(self, path: Path) -> str:
        if path not in self._by_path:
            self._check(path)
            content = digest(path.read_bytes())
            if content not in self._by_content:
                taken = (self._folder / path.name).exists()
                self._by_content[content] = f"{content[:8]}-{path.name}" if taken else path.name
                shutil.copyfile(path, self._folder / self._by_content[content])
            self._by_path[path] = self._by_content[content]
        return self._by_path[path]
