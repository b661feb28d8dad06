"""Excel's .xlsx files."""

import datetime
import io
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cfvqa_core.base.errors import UserError
from cfvqa_core.datasets.readers.cells import text_of
from cfvqa_core.datasets.readers.records import Line, Score, Table, below_header
from cfvqa_core.datasets.readers.text_files import MAX_BYTES, check_size


def read_workbook(path: Path, score: Score) -> list[Table]:
    """One table for each sheet."""
    import openpyxl

    check_size(path, MAX_BYTES)
    data = io.BytesIO(path.read_bytes())  # openpyxl refuses a path with another suffix
    with _reading(path), warnings.catch_warnings(action="ignore"):
        if sum(member.file_size for member in zipfile.ZipFile(data).infolist()) > MAX_BYTES:
            raise UserError(f"{path.name} unpacks to over {MAX_BYTES // 10**6} MB. Save it as CSV.")
        sheets = openpyxl.load_workbook(data, read_only=True, data_only=True).worksheets
    tables = []
    for sheet in sheets:
        name = f"{path.name}, sheet {sheet.title}" if len(sheets) > 1 else path.name
        tables.append(below_header(name, _lines(path, sheet), score))
    return tables


def _lines(path: Path, sheet: Any) -> Iterator[Line]:
    sheet.reset_dimensions()  # some writers state a wrong size, which would hide rows
    with _reading(path):
        for number, cells in enumerate(sheet.iter_rows(), 1):
            yield Line(number, [_as_displayed(cell) for cell in cells])


def _as_displayed(cell: Any) -> object:
    """Excel keeps a typed 50% as 0.5, and 25:30 as a span of time."""
    value = cell.value
    if isinstance(value, int | float) and cell.number_format.endswith("%"):
        return f"{text_of(value * 100.0)}%"
    if isinstance(value, datetime.timedelta):
        hours, minutes = divmod(round(value.total_seconds() / 60), 60)
        return f"{hours}:{minutes:02}"
    return value


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, LookupError, ValueError, OSError, SyntaxError) as error:
        raise UserError(
            f"{path.name} is not a readable workbook. Save it as .xlsx or CSV."
        ) from error
