"""JSON: records one to a line or in a list, under a key, keyed by id, or stored by column."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any, TextIO

from cfvqa_core.base.errors import UserError
from cfvqa_core.datasets.readers.cells import text_of
from cfvqa_core.datasets.readers.records import Record, Score, Table
from cfvqa_core.datasets.readers.text_files import count_lines, encoding_of

MAX_OBJECT = 200_000_000  # characters: one object is held whole, while a list is read bit by bit
KEYS_WITHIN = 200  # records
_CHUNK = 1_000_000
# Between records: a list's marks, and a fence or a comment on a line of its own.
_GAP = re.compile(r"(?:[\s,\[\]\ufeff\x1a\0]|```\w*\s|(?://|#).*\n)*+")


@dataclass(frozen=True)
class _Broken:
    problem: str


def read_json(path: Path, score: Score) -> list[Table]:
    """One table or, where an object holds several lists of records, one for each."""
    encoding = encoding_of(path)
    values = _values(path, encoding)
    first = list(islice(values, 2))
    whole = first[0][1] if len(first) == 1 else None
    if isinstance(whole, dict) and (tables := _tables_in(path.name, whole, score, encoding)):
        return tables
    records = (_record(f"{path.name}, line {line}", value) for line, value in chain(first, values))
    table = _table(path.name, records, encoding)
    if first and isinstance(broken := first[0][1], _Broken) and not score(table.header):
        raise UserError(f"{path.name} cannot be read: {broken.problem}. Correct it there.")
    return [replace(table, most_rows=count_lines(path))]


def _tables_in(name: str, whole: dict[str, Any], score: Score, encoding: str) -> list[Table]:
    """There are none if the object is itself a record."""
    if any(map(_is_conversation, whole.values())):
        return []
    if isinstance(whole.get("columns"), list) and isinstance(whole.get("data"), list):
        whole = {"data": [_zipped(whole["columns"], row) for row in whole["data"]]}
    elif score(tuple(islice(whole, KEYS_WITHIN))) > 1:
        whole = {"rows": _rows_of_columns(whole)}
    lists = {key: value for key, value in whole.items() if _is_records(value)}
    tables = []
    for key, rows in lists.items():
        title = f"{name}, {key}" if len(lists) > 1 else name
        tables.append(_table(title, _numbered(title, rows), encoding))
    if not tables and whole and all(isinstance(value, dict) for value in whole.values()):
        by_id = (_record(f"{name}, record {key}", value) for key, value in whole.items())
        tables.append(_table(name, by_id, encoding))
    return tables


def _zipped(header: list[Any], row: object) -> object:
    return dict(zip_longest(header, row)) if isinstance(row, list) else row


def _rows_of_columns(columns: dict[str, Any]) -> list[dict[str, Any]]:
    """As pandas saves a frame: each column a list, or an object keyed by row."""
    cells = list(columns.values())
    if all(isinstance(column, dict) for column in cells):
        rows = dict.fromkeys(chain(*cells))
        return [{name: column.get(row) for name, column in columns.items()} for row in rows]
    if all(isinstance(column, list) and len(column) == len(cells[0]) for column in cells):
        return [dict(zip(columns, row, strict=True)) for row in zip(*cells, strict=True)]
    return []


def _is_records(value: object) -> bool:
    return isinstance(value, list) and any(isinstance(each, dict) for each in value[:KEYS_WITHIN])


def _is_conversation(value: object) -> bool:
    match value:
        case [{"role": _, "content": _} | {"from": _, "value": _}, *_]:
            return True
    return False


def _numbered(name: str, rows: list[object]) -> Iterator[Record]:
    return (_record(f"{name}, record {number}", row) for number, row in enumerate(rows, 1))


def _record(where: str, value: object) -> Record:
    if isinstance(value, _Broken):
        return Record(where, (), (), value.problem)
    if not isinstance(value, dict):
        return Record(where, (), (), "it is not a JSON object")
    return Record(where, tuple(map(text_of, value)), list(value.values()))


def _table(name: str, records: Iterator[Record], encoding: str) -> Table:
    first = list(islice(records, KEYS_WITHIN))
    header = dict.fromkeys(key for record in first for key in record.header)
    return Table(name, tuple(header), chain(first, records), encoding)


def _values(path: Path, encoding: str) -> Iterator[tuple[int, object]]:
    """Each value that follows another or is in the outer list, with its line."""
    decoder = json.JSONDecoder(strict=False)
    with path.open(encoding=encoding) as file:
        window = _Window(path, file)
        while window.skip_gap():
            try:
                value, end = decoder.raw_decode(window.text, window.at)
            except (ValueError, RecursionError) as error:
                if _may_be_cut_off(error, len(window.text)) and window.extend():
                    continue
                value = _Broken(window.describe(error))
                end = window.end_of_line()
            yield window.line, value
            window.advance(end)


def _may_be_cut_off(error: Exception, length: int) -> bool:
    if not isinstance(error, json.JSONDecodeError):
        return False
    return error.msg.startswith("Unterminated") or error.pos > length - 20


class _Window:
    """The part of a file that is being read."""

    def __init__(self, path: Path, file: TextIO) -> None:
        self._path, self._file = path, file
        self.text, self.at, self.line = "", 0, 1

    def extend(self) -> bool:
        """Double what is left, if the file has more."""
        left = len(self.text) - self.at
        more = self._file.read(max(_CHUNK, min(left, MAX_OBJECT - left)))
        if more and left >= MAX_OBJECT:
            raise UserError(
                f"{self._path.name} holds one JSON object of over {MAX_OBJECT // 10**6} MB. "
                "Save its records one to a line, or split it."
            )
        if more:
            self.text, self.at = self.text[self.at :] + more, 0
        return bool(more)

    def advance(self, to: int) -> None:
        self.line += self.text.count("\n", self.at, to)
        self.at = to

    def skip_gap(self) -> bool:
        """Go to the next value, if there is one."""
        while True:
            gap = _GAP.match(self.text, self.at)
            self.advance(gap.end() if gap else self.at)
            if self.at < len(self.text):
                return True
            if not self.extend():
                return False

    def describe(self, error: Exception) -> str:
        if not isinstance(error, json.JSONDecodeError):
            return "its JSON is nested too deeply, or has too long a number"
        line = self.line + self.text.count("\n", self.at, error.pos)
        return f"its JSON is broken on line {line} ({error.msg})"

    def end_of_line(self) -> int:
        while (end := self.text.find("\n", self.at)) < 0 and self.extend():
            pass
        return len(self.text) if end < 0 else end
