"""Open a table in whichever format it is, and read its known columns as text."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from cfvqa_core.base.csv_files import unguarded
from cfvqa_core.base.errors import UserError
from cfvqa_core.datasets.readers.binary_files import read_parquet, read_workbook
from cfvqa_core.datasets.readers.cells import present, text_of
from cfvqa_core.datasets.readers.columns import Columns, check_present, check_single, find_columns
from cfvqa_core.datasets.readers.records import Header, Score, Table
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
    """The text under each known column."""

    where: str
    cells: dict[str, str]

    def get(self, column: str) -> str:
        """A cell that marks a missing value, such as NA, counts as empty."""
        return present(self.cells.get(column))


def open_tables(path: Path, score: Score) -> list[Table]:
    """A file's tables, such as a workbook's sheets. Those with the best header come first."""
    tables = _reader(path)(path, score) or [Table(path.name, (), iter(()))]
    return sorted(tables, key=lambda table: -score(table.header))


def read_table(path: Path, columns: Columns, required: Sequence[str]) -> Iterator[Row]:
    """The rows of a table that must have the `required` columns, each of them once."""

    def score(header: Header) -> int:
        return len(find_columns(header, columns).keys() & required)

    table = open_tables(path, score)[0]
    found = find_columns(table.header, columns)
    check_present(table.name, table.header, found, required)
    check_single(table.name, found)
    return rows_of(table, {name: title for name, [title] in found.items()})


def rows_of(table: Table, titles: Mapping[str, str]) -> Iterator[Row]:
    """`titles` has each wanted column's header. A row that cannot be read is refused."""
    for record in table.records:
        if record.problem:
            raise UserError(f"{record.where} cannot be read: {record.problem}.")
        cells = dict(zip(record.header, record.values, strict=False))
        texts = {name: unguarded(text_of(cells.get(title))) for name, title in titles.items()}
        yield Row(record.where, texts)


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
