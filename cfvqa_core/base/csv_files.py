"""CSV that a spreadsheet opens as it was meant, and in which it runs nothing."""

import codecs
import csv
import io
import shutil
import tempfile
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import IO

import regex

Rows = Iterable[Iterable[object]]
"""The header first."""
_ROWS_AT_ONCE = 10_000
# A spreadsheet looks past what is invisible, and some take the full-width signs for the others.
_FORMULA = regex.compile(
    r"[\s\p{C}\p{Default_Ignorable_Code_Point}]*+[-=+@\uff0d\uff1d\uff0b\uff20]"
)


def write_csv(rows: Rows, path: Path) -> None:
    """Only a few thousand rows are held at a time."""
    with tempfile.TemporaryFile(dir=path.parent) as body, path.open("wb") as file:
        _write(rows, body, file)


def csv_bytes(rows: Rows) -> bytes:
    _write(rows, io.BytesIO(), file := io.BytesIO())
    return file.getvalue()


def unguarded(cell: str) -> str:
    """A cell of such a file, as it was before it was marked as text."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell, 1) else cell


def _write(rows: Rows, body: IO[bytes], file: IO[bytes]) -> None:
    """`body` holds the text until it is known whether a byte order mark must come before it."""
    remaining, plain_ascii = iter(rows), True
    while text := _lines(islice(remaining, _ROWS_AT_ONCE)):
        plain_ascii = plain_ascii and text.isascii()
        body.write(text.encode(errors="replace"))
    # Excel needs the mark to read anything beyond ASCII; other tools do better without.
    if not plain_ascii:
        file.write(codecs.BOM_UTF8)
    body.seek(0)
    shutil.copyfileobj(body, file)


def _lines(rows: Rows) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value
