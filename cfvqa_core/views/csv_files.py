"""CSV that a spreadsheet opens as it was meant."""

import codecs
import csv
import io
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import pyarrow

_ROWS_AT_ONCE = 10_000


def write_csv(table: pyarrow.Table | pyarrow.RecordBatchReader, path: Path) -> None:
    """A reader is written a batch at a time."""
    plain_ascii = True
    with tempfile.TemporaryFile(dir=path.parent) as body, path.open("wb") as file:
        for text in _pieces(table):
            plain_ascii = plain_ascii and text.isascii()
            body.write(text.encode())
        # Excel needs the byte order mark to read anything beyond ASCII; other tools do better without.
        if not plain_ascii:
            file.write(codecs.BOM_UTF8)
        body.seek(0)
        shutil.copyfileobj(body, file)


def _pieces(table: pyarrow.Table | pyarrow.RecordBatchReader) -> Iterator[str]:
    yield _lines([map(_cell, table.schema.names)])
    for batch in table.to_reader(_ROWS_AT_ONCE) if isinstance(table, pyarrow.Table) else table:
        columns: Sequence[Iterable[object]] = [
            map(_cell, each.to_pylist()) for each in batch.columns
        ]
        yield _lines(zip(*columns, strict=True))


def _lines(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"  # or a spreadsheet would run it as a formula
    return value
