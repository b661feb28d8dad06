"""Read a table as people save it: CSV, TSV, xlsx or JSON Lines, with every cell as text."""

import codecs
import csv
import datetime
import io
import json
import re
import unicodedata
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from cfvqa_core.base.errors import UserError

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".jsonl", ".ndjson")
MAX_BYTES = 500_000_000
HEADER_WITHIN = 30  # rows
Columns = Mapping[str, str]
"""Each column's name, and a pattern for its headers in lower case without spaces or marks."""
Lines = Iterator[tuple[int, list[str]]]


@dataclass(frozen=True)
class Row:
    """The non-empty cells under each known column, or why the row cannot be trusted."""

    where: str
    cells: dict[str, list[str]]
    problem: str = ""

    def get(self, column: str) -> str:
        return self.cells.get(column, [""])[0]


def read_table(
    path: Path, columns: Columns, required: Sequence[str], repeatable: Sequence[str] = ()
) -> Iterator[Row]:
    """Rows below the header, which may stand under a title. Only `repeatable` columns may recur."""
    data = _bytes(path)
    if data.startswith(b"PK\x03\x04"):
        readings: Iterable[Lines] = _sheets(path, data)
    else:
        text = _decode(path, data)
        if path.suffix.lower() in (".jsonl", ".ndjson") or re.match(r"[\s\[]*\{", text):
            return _json_rows(path, text, columns, required)
        readings = (_split(path, text, separator) for separator in ",;\t|")
    closest: list[str | None] = []
    for lines in readings:
        for _, header in islice(lines, HEADER_WITHIN):
            names = _names(header, columns)
            if set(required) <= set(names):
                for name in columns:
                    if names.count(name) > 1 and name not in repeatable:
                        both = " and ".join(
                            repr(c) for c, n in zip(header, names, strict=True) if n == name
                        )
                        raise UserError(
                            f"{path.name}: {both} could each be the {name} column. Rename one."
                        )
                return _rows(path, lines, header, names)
            closest = max(closest, names, key=lambda found: len(set(found) & set(required)))
    raise _no_header(path, required, closest)


def read_text(path: Path) -> str:
    """A text file in any of the encodings that editors and spreadsheets write."""
    return _decode(path, _bytes(path))


def _no_header(path: Path, required: Sequence[str], found: Iterable[str | None]) -> UserError:
    missing = ", ".join(name for name in required if name not in found)
    return UserError(
        f"{path.name} has no column for: {missing}. "
        f"It needs a header row that names {', '.join(required)}."
    )


def _bytes(path: Path) -> bytes:
    if not path.is_file():
        raise UserError(f"There is no file at {path}. Check the path.")
    if path.stat().st_size > MAX_BYTES:
        raise UserError(
            f"{path.name} is over {MAX_BYTES // 10**6} MB. Split it into smaller tables."
        )
    data = path.read_bytes()
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise UserError(f"{path.name} is an old or locked Excel file. Save it as .xlsx or CSV.")
    return data


def _decode(path: Path, data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        encodings = ["utf-32"]
    elif data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encodings = ["utf-16"]
    elif b"\0" in data[:200]:
        encodings = ["utf-16-be" if data[0] == 0 else "utf-16-le"]
    else:
        # Excel for Mac ends lines with a bare CR, and then writes Mac Roman.
        encodings = ["utf-8-sig", "cp1252" if b"\n" in data else "mac-roman"]
    for encoding in encodings:
        try:
            return data.decode(encoding).replace("\ufeff", "").rstrip("\x1a\0")
        except UnicodeDecodeError:
            continue
    raise UserError(f"{path.name} is not text in a known encoding. Save it as CSV UTF-8.")


def _split(path: Path, text: str, separator: str) -> Lines:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    start = 1
    try:
        for cells in reader:
            yield start, [_text(cell) for cell in cells]
            start = reader.line_num + 1
    except csv.Error as error:
        raise UserError(
            f"{path.name}, line {start}: {error}. Look for an unclosed quote."
        ) from error


def _sheets(path: Path, data: bytes) -> Iterator[Lines]:
    import openpyxl

    try:
        if (
            sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist())
            > MAX_BYTES
        ):
            raise UserError(f"{path.name} unpacks to over {MAX_BYTES // 10**6} MB. Save it as CSV.")
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some writers state a wrong size, which would hide rows
            rows = [[_text(cell) for cell in row] for row in sheet.iter_rows(values_only=True)]
            yield enumerate(rows, 1)
    except (zipfile.BadZipFile, KeyError, ValueError, OSError, SyntaxError) as error:
        raise UserError(
            f"{path.name} is not a readable workbook. Save it as .xlsx or CSV."
        ) from error


def _text(value: object) -> str:
    if isinstance(value, str):
        value = value.replace("\0", "")
        if value.isascii():
            return value.strip()
        return unicodedata.normalize(
            "NFC", value.replace("\xa0", " ").replace("\u200b", "")
        ).strip()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime.time) and not value.second:
        return f"{value.hour}:{value.minute:02}"
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value)


def _names(header: list[str], columns: Columns) -> list[str | None]:
    """Each header's column. Where a column goes by its own name, its other spellings are ignored."""
    plain = [re.sub(r"[\W_]", "", cell.casefold()) for cell in header]
    patterns = {
        name: own if any(re.fullmatch(own := rf"{name}s?\d*", cell) for cell in plain) else pattern
        for name, pattern in columns.items()
    }
    return [
        next((name for name, p in patterns.items() if re.fullmatch(p, cell)), None)
        for cell in plain
    ]


def _rows(path: Path, lines: Lines, header: list[str], names: list[str | None]) -> Iterator[Row]:
    for number, values in lines:
        if not any(values) or values == header or values == ["```"]:
            continue
        cells: dict[str, list[str]] = {}
        for name, value in zip(names, values, strict=False):
            if name and value:
                cells.setdefault(name, []).append(value)
        problem = ""
        if any(
            value and not title
            for value, title in zip(values[1:], chain(header[1:], [""] * len(values)), strict=False)
        ):
            problem = (
                "it has more cells than the header; put quotes around text that holds a separator"
            )
        elif any(
            "\n" in value and value.count(",") + value.count(";") >= len(header) - 1
            for value in values
        ):
            problem = "a cell swallows the rows below it; look for an unclosed quote"
        yield Row(f"{path.name}, line {number}", cells, problem)


def _json_rows(path: Path, text: str, columns: Columns, required: Sequence[str]) -> Iterator[Row]:
    """One record after another, whether one a line, spread over lines, or in an array."""
    decoder, gap = json.JSONDecoder(), re.compile(r"[\s,\[\]]*")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    seen: set[str] = set()
    counted = end = 0
    line = 1
    while (start := end + len(gap.findall(text, end, end + 10_000)[0])) < len(text):
        line, counted = line + text.count("\n", counted, start), start
        where = f"{path.name}, line {line}"
        try:
            record, end = decoder.raw_decode(text, start)
            keys = list(record.keys())
        except (ValueError, AttributeError, RecursionError):
            end = text.find("\n", start) + 1 or len(text)
            yield Row(where, {}, "it is not a JSON object")
            continue
        cells: dict[str, list[str]] = {}
        for name, value in zip(_names(keys, columns), record.values(), strict=True):
            if name:
                values = value if isinstance(value, list) else [value]
                texts = [_text(v.get(name) if isinstance(v, dict) else v) for v in values]
                cells[name] = cells.get(name, []) + [text for text in texts if text]
        seen |= cells.keys()
        yield Row(where, {name: values for name, values in cells.items() if values})
    if not set(required) <= seen:
        raise _no_header(path, required, seen)
