"""Read a table of image, question and answers, and find the files that it names."""

import csv
import io
import json
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path, PureWindowsPath

from cfvqa_core.base.errors import UserError
from cfvqa_core.datasets.dataset import Skipped
from cfvqa_core.datasets.images import SUFFIXES
from cfvqa_core.datasets.readers.entries import Entry, files_in
from cfvqa_core.datasets.readers.tables import Row, read_table

COLUMNS = {
    "image": r"(image|img|photo|picture|file)s?(file)?(name|path)?|path",
    "question": r"(questions?|query)(text)?|q",
    "answer": r"(true|correct|gt|groundtruth)?answers?(text|\d+)?|groundtruth|label|a",
    "attention": r"(human)?(attention|heatmap)s?(map)?(file|path|\d+)?",
}
REQUIRED = ("image", "question", "answer")


def read_question_table(table: Path, root: Path) -> Iterator[Entry | Skipped]:
    """Files are looked for below `root` only, by as much of their path as tells them apart."""
    rows = read_table(table, COLUMNS, REQUIRED, repeatable=("answer", "attention"))
    finder = _Finder(table.parent, root)
    for row in rows:
        try:
            yield _entry(row, finder)
        except UserError as error:
            yield Skipped(row.where, str(error))


def blank_table(files: Iterable[str]) -> bytes:
    """A CSV with a row to fill in for each image among these relative paths."""
    images = [file for file in files if Path(file).suffix.lower() in SUFFIXES]
    if not images:
        raise UserError("There are no images to list. Upload them unzipped, or name their folder.")
    text = io.StringIO()
    # A spreadsheet would take a name that starts with a sign for a formula or a number.
    rows = [(image if image[0].isalnum() else f"./{image}", "", "") for image in images]
    csv.writer(text).writerows([REQUIRED, *rows])
    return text.getvalue().encode("utf-8-sig", errors="replace")


def _entry(row: Row, finder: "_Finder") -> Entry:
    if row.problem:
        raise UserError(f"The row cannot be read: {row.problem}.")
    answers = _listed(row.cells.get("answer", []))
    if empty := [name for name in REQUIRED if not (answers if name == "answer" else row.get(name))]:
        raise UserError(f"The {' and '.join(empty)} cell is empty. Fill it in.")
    maps = tuple(finder.find(name) for name in _listed(row.cells.get("attention", [])))
    return Entry(row.where, finder.find(row.get("image")), row.get("question"), answers, maps)


def _listed(cells: list[str]) -> tuple[str, ...]:
    """A cell may hold several values, between bars or as a JSON or Python list."""
    values: list[str] = []
    for cell in cells:
        if cell.startswith("[") and cell.endswith("]"):
            try:
                values += map(str, json.loads(cell))
            except ValueError:
                values += [part.strip(" '\"") for part in cell[1:-1].split(",")]
        else:
            values += cell.split("|")
    return tuple(value.strip() for value in values if value.strip())


def _parts(path: str) -> tuple[str, ...]:
    return PureWindowsPath(unicodedata.normalize("NFC", path).casefold()).parts


class _Finder:
    def __init__(self, beside: Path, root: Path) -> None:
        self._beside, self._root = beside, root
        self._named: dict[str, list[Path]] | None = None

    def find(self, written: str) -> Path:
        wanted = PureWindowsPath(written)
        if not wanted.anchor and ".." not in wanted.parts and len(written) < 250:
            exact = self._beside.joinpath(*wanted.parts)
            if exact.is_file():
                return exact
        parts = _parts(written)
        named = self._by_name().get(parts[-1] if parts else "", [])
        # One path must end with the other: cats/1.jpg is not dogs/1.jpg, but may be C:\x\cats\1.jpg.
        depths = {}
        for path in named:
            base = self._beside if path.is_relative_to(self._beside) else self._root
            shared = list(
                zip(_parts(str(path.parent.relative_to(base)))[::-1], parts[-2::-1], strict=False)
            )
            if all(ours == theirs for ours, theirs in shared):
                depths[path] = len(shared)
        found = [path for path, depth in depths.items() if depth == max(depths.values())]
        if len(found) > 1:
            raise UserError(f"Several files could be {written}. Write its folder too.")
        if not found:
            raise UserError(f"{written} was not found. Put it in the table's folder, or below it.")
        return found[0]

    def _by_name(self) -> dict[str, list[Path]]:
        if self._named is None:
            self._named = defaultdict(list)
            for path in files_in(self._root):
                self._named[_parts(path.name)[-1]].append(path)
                if path.suffix.lower() in SUFFIXES:
                    self._named[_parts(path.stem)[-1]].append(path)
        return self._named
