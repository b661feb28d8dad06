"""Files of text, in any usual encoding, and the tables in them: CSV and its like, and JSON.

The standard library parses both, a record at a time, so that each row keeps its line and a broken
one costs no other. After a quote that is never closed, DuckDB, pandas and pyarrow all lose good rows.
"""

import csv
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, count, islice, zip_longest
from pathlib import Path
from typing import Any

import chardet

from cfvqa_core.base.errors import UserError
from cfvqa_core.datasets.readers.cells import text_of
from cfvqa_core.datasets.readers.records import Line, Record, Score, Table, below_header, width

MAX_BYTES = 500_000_000
MAX_LINES = 20_000_000  # of a CSV
MAX_ROW = 50_000_000  # characters; a row may hold a photo
MAX_BROKEN = 1000  # lines of JSON
KEYS_WITHIN = 200  # records
SEPARATORS = ",;\t|"
# What editors and spreadsheets write. Among all encodings, a lone accent is often taken for another.
_ENCODINGS = """ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 utf-32-le utf-32-be
cp1252 mac-roman cp1250 cp1251 cp932 gb18030 cp949 big5""".split()
# Between records: a list's marks, and a fence or a comment on a line of its own.
_GAP = re.compile(r"(?:[\s,\[\]\ufeff\x1a\0]|```\w*\s|(?://|#).*\n)*+")
csv.field_size_limit(MAX_ROW)


def read_text(path: Path) -> str:
    return path.read_text(encoding_of(path))


def encoding_of(path: Path) -> str:
    check_size(path, MAX_BYTES)
    data = path.read_bytes()
    found = chardet.detect(
        data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS, no_match_encoding=None
    )
    if not found["encoding"]:
        raise UserError(f"{path.name} is not text in a known encoding. Save it as UTF-8.")
    return found["encoding"]


def check_size(path: Path, limit: int) -> None:
    if not path.is_file():
        raise UserError(f"There is no file at {path}. Check the path.")
    if path.stat().st_size > limit:
        raise UserError(f"{path.name} is over {limit // 10**6:,} MB. Split it into smaller tables.")


def read_delimited(path: Path, score: Score) -> list[Table]:
    """Split at the separator that gives the best header."""
    encoding = encoding_of(path)
    with path.open(encoding=encoding) as file:
        lines = list(islice(file, MAX_LINES + 1))
    if len(lines) > MAX_LINES or max(map(len, lines), default=0) > MAX_ROW:
        raise UserError(
            f"{path.name} has over {MAX_LINES:,} lines, or one of over {MAX_ROW:,} characters. Split it."
        )
    tables = [below_header(path.name, _split(lines, mark), score) for mark in SEPARATORS]
    best = max(tables, key=lambda table: (score(table.header), width(table.header)))
    return [replace(best, encoding=encoding, most_rows=len(lines))]


def _split(lines: list[str], separator: str) -> Iterator[Line]:
    at = 0
    while at < len(lines):
        rest = map(lines.__getitem__, range(at, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True)
        try:
            cells = next(reader)
        except csv.Error:
            cells = None
        if cells is not None and _quotes_close(lines[at : at + reader.line_num], separator):
            yield Line(at + 1, cells)
            at += reader.line_num
        else:
            yield Line(at + 1, (), "a quote is never closed; close it or take it out")
            at += 1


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


@dataclass(frozen=True)
class _Broken:
    problem: str


def read_json(path: Path, score: Score) -> list[Table]:
    """Records one to a line or in a list, under a key, keyed by id, or stored by column."""
    encoding = encoding_of(path)
    text = path.read_text(encoding)
    values = _values(path.name, text)
    first = list(islice(values, 2))
    whole = first[0][1] if len(first) == 1 else None
    if isinstance(whole, dict) and (tables := _tables_in(path.name, whole, score, encoding)):
        return tables
    table = _table(path.name, chain(first, values), encoding)
    if first and isinstance(broken := first[0][1], _Broken) and not score(table.header):
        raise UserError(f"{path.name} cannot be read: {broken.problem}. Correct it there.")
    return [replace(table, most_rows=text.count("\n") + 1)]


def _values(name: str, text: str) -> Iterator[tuple[str, object]]:
    """Each value that follows another or is in the outer list, with its line or else its place."""
    decoder, broken = json.JSONDecoder(strict=False), count(1)
    start, end, line = 0, 0, 1
    for number in count(1):
        gap = found[0] if (found := _GAP.match(text, end)) else ""
        line += text.count("\n", start, end + len(gap))
        start = end + len(gap)
        if start == len(text):
            return
        has_own_line = "\n" in gap or (number == 1 and "[" not in gap)
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            value = _Broken(_describe(error))
            end = line_end if (line_end := text.find("\n", start)) >= 0 else len(text)
            if not has_own_line:
                value = _Broken(f"{value.problem}, and the rest of that line was not read")
            if next(broken) > MAX_BROKEN:
                raise UserError(
                    f"{name} cannot be read: {value.problem}. Correct it there."
                ) from None
        yield (f"line {line}" if has_own_line else _place(number, value)), value


def _describe(error: Exception) -> str:
    if not isinstance(error, json.JSONDecodeError):
        return "its JSON is nested too deeply, or has too long a number"
    return f"its JSON is broken on line {error.lineno}, at character {error.colno} ({error.msg})"


def _place(number: int, value: object) -> str:
    fields = value if isinstance(value, dict) else {}
    name = text_of(fields.get("id", fields.get("question_id")))[:60]
    return f"record {number} (id {name})" if name else f"record {number}"


def _tables_in(name: str, whole: dict[str, Any], score: Score, encoding: str) -> list[Table]:
    """One for each list of records. There are none if the object is itself a record."""
    if any(map(_is_conversation, whole.values())):
        return []
    if isinstance(whole.get("columns"), list) and isinstance(whole.get("data"), list):
        whole = {"data": [_zipped(whole["columns"], row) for row in whole["data"]]}
    elif score(tuple(islice(whole, KEYS_WITHIN))) > 1:
        whole = {"rows": _rows_of_columns(whole)}
    lists = {key: value for key, value in whole.items() if _is_records(value)}
    tables = []
    for key, rows in lists.items():
        placed = ((_place(number, row), row) for number, row in enumerate(rows, 1))
        tables.append(_table(f"{name}, {key}" if len(lists) > 1 else name, placed, encoding))
    if not tables and whole and all(isinstance(value, dict) for value in whole.values()):
        by_id = ((f"record {key}", value) for key, value in whole.items())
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


def _record(where: str, value: object) -> Record:
    if isinstance(value, _Broken):
        return Record(where, (), (), value.problem)
    if not isinstance(value, dict):
        return Record(where, (), (), "it is not a JSON object")
    return Record(where, tuple(map(text_of, value)), list(value.values()))


def _table(name: str, values: Iterator[tuple[str, object]], encoding: str) -> Table:
    records = (_record(f"{name}, {place}", value) for place, value in values)
    first = list(islice(records, KEYS_WITHIN))
    header = dict.fromkeys(key for record in first for key in record.header)
    return Table(name, tuple(header), chain(first, records), encoding)
