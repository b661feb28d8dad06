"""Open a table in whichever format it is, and read its known columns as text."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from cfvqa_core.base.errors import UserError
from cfvqa_core.datasets.readers.binary_files import read_parquet, read_workbook
from cfvqa_core.datasets.readers.cells import present
from cfvqa_core.datasets.readers.columns import Columns, check_present, check_single, find_columns
from cfvqa_core.datasets.readers.records import Header, Record, Score, Table
from cfvqa_core.datasets.readers.text_files import read_delimited, read_json

Reader = Callable[[Path, Score], list[Table]]
_BY_SUFFIX: dict[str, Reader] = {
    ".csv": read_delimited,
    ".tsv": read_delimited,
    ".txt": read_delimited,
    ".xlsx": read_workbook,
    ".json": read_json,
    ".jsonl": read_json,
    ".ndjson": read_json,
    ".parquet": read_parquet,
}
SUFFIXES = tuple(_BY_SUFFIX)
_BY_START: dict[bytes, Reader] = {
    rb"PK\x03\x04": read_workbook,
    rb"PAR1": read_parquet,
    rb"[\xef\xbb\xbf\xff\xfe\0\s\[]*\{": read_json,  # after any byte-order mark
}
_UNREAD = {
    rb"\xd0\xcf\x11\xe0": "is an old or locked Excel file. Save it as .xlsx or CSV",
    rb"version https://git-lfs": "only points to a file in Git LFS. Fetch it with `git lfs pull`",
    rb"\x1f\x8b": "is compressed with gzip. Unpack it first",
}


@dataclass(frozen=True)
class Row:
    """The cells under each known column that hold a value, or why the row cannot be trusted."""

    where: str
    cells: dict[str, list[str]]
    problem: str = ""

    def get(self, column: str) -> str:
        return self.cells.get(column, [""])[0]


def open_tables(path: Path, score: Score) -> list[Table]:
    """A file's tables, such as a workbook's sheets. Those with the best header come first."""
    tables = _reader(path)(path, score) or [Table(path.name, (), iter(()))]
    return sorted(tables, key=lambda table: -score(table.header))


def read_table(path: Path, columns: Columns, required: Sequence[str]) -> Iterator[Row]:
    """Rows below the header. A cell that marks a missing value, such as NA, counts as empty."""

    def score(header: Header) -> int:
        return len(find_columns(header, columns).keys() & required)

    table = open_tables(path, score)[0]
    found = find_columns(table.header, columns)
    check_present(table.name, table.header, found, required)
    check_single(table.name, found)
    names = {title: name for name, [title] in found.items()}
    return (_row(record, names) for record in table.records)


def _row(record: Record, names: dict[str, str]) -> Row:
    cells = {}
    for title, value in zip(record.header, record.values, strict=False):
        if title in names and (text := present(value)):
            cells[names[title]] = [text]
    return Row(record.where, cells, record.problem)


def _reader(path: Path) -> Reader:
    """By the file's first bytes, since a name can mislead, and else by its suffix."""
    if not path.is_file():
        raise UserError(f"There is no file at {path}. Check the path.")
    with path.open("rb") as file:
        start = file.read(4096)
    for pattern, why in _UNREAD.items():
        if re.match(pattern, start):
            raise UserError(f"{path.name} {why}.")
    for pattern, reader in _BY_START.items():
        if re.match(pattern, start):
            return reader
    reader = _BY_SUFFIX.get(path.suffix.lower(), read_delimited)
    return read_delimited if reader is read_workbook else reader
