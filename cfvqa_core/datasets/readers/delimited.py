"""CSV, TSV and their like."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TextIO

from cfvqa_core.base.errors import UserError
from cfvqa_core.datasets.readers.records import Line, Score, Table, below_header, width
from cfvqa_core.datasets.readers.text_files import count_lines, encoding_of

SEPARATORS = ",;\t|"
MAX_ROW = 50_000_000  # characters; a row may hold a photo
csv.field_size_limit(MAX_ROW)


def read_delimited(path: Path, score: Score) -> list[Table]:
    """Split at the separator that gives the best header."""
    encoding = encoding_of(path)
    tables = [
        below_header(path.name, _lines(path, encoding, separator), score)
        for separator in SEPARATORS
    ]
    best = max(tables, key=lambda table: (score(table.header), width(table.header)))
    return [replace(best, encoding=encoding, most_rows=count_lines(path))]


def _lines(path: Path, encoding: str, separator: str) -> Iterator[Line]:
    with path.open(encoding=encoding) as file:
        source, number = _Source(path, file), 1
        reader = csv.reader(source, delimiter=separator, skipinitialspace=True)
        while True:
            source.taken.clear()
            try:
                cells = next(reader)
            except StopIteration:
                return
            except csv.Error:
                cells = None
            if cells is not None and _quotes_close(source.taken, separator):
                yield Line(number, cells)
                number += len(source.taken)
            else:
                yield Line(number, (), "a quote is never closed; close it or take it out")
                source.again.extendleft(reversed(source.taken[1:]))
                number += 1


def _quotes_close(lines: list[str], separator: str) -> bool:
    """A stray quote runs on to the end of the file, or to a quote that is not at a cell's end."""
    if len(lines) == 1 and lines[0].count('"') % 2 == 0:
        return True
    unpadded = [re.sub(rf'" +(?=[{separator}]|$)', '"', line) for line in lines]
    try:
        next(csv.reader(unpadded, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return False
    return True


class _Source:
    """A file's lines, of which those that a stray quote swallowed can be read again."""

    def __init__(self, path: Path, file: TextIO) -> None:
        self._path, self._file = path, file
        self.taken: list[str] = []
        self.again: deque[str] = deque()

    def __iter__(self) -> "_Source":
        return self

    def __next__(self) -> str:
        line = self.again.popleft() if self.again else self._file.readline(MAX_ROW)
        if not line:
            raise StopIteration
        if len(line) == MAX_ROW:
            raise UserError(
                f"{self._path.name} has a line of over {MAX_ROW:,} characters. Shorten it."
            )
        self.taken.append(line)
        return line
