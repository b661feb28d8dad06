"""Tables that are not text: Excel's .xlsx, Parquet as pandas and the hub write it, and data frames."""

import datetime
import io
import json
import os
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from cfvqa_core.base.errors import UserError
from cfvqa_core.datasets.readers.cells import text_of
from cfvqa_core.datasets.readers.records import Line, Record, Score, Table, below_header
from cfvqa_core.datasets.readers.text_files import MAX_BYTES, check_size

if TYPE_CHECKING:
    import pandas as pd

MAX_PARQUET = 5_000_000_000  # bytes
MAX_ROW_GROUP = 1_000_000_000  # bytes, unpacked
_BATCH = 32  # rows, each of which may hold a photo


def read_workbook(path: Path, score: Score) -> list[Table]:
    """One table for each sheet."""
    import openpyxl

    check_size(path, MAX_BYTES)
    data = io.BytesIO(path.read_bytes())  # openpyxl refuses a path with another suffix
    with _reading_workbook(path), warnings.catch_warnings(action="ignore"):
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
    with _reading_workbook(path):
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
def _reading_workbook(path: Path) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, LookupError, ValueError, OSError, SyntaxError) as error:
        raise UserError(
            f"{path.name} is not a readable workbook. Save it as .xlsx or CSV."
        ) from error


def read_parquet(path: Path, score: Score) -> list[Table]:
    import pyarrow.parquet

    check_size(path, MAX_PARQUET)
    with _reading_parquet(path):
        metadata = pyarrow.parquet.read_metadata(path)
        schema = metadata.schema.to_arrow_schema()
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        if group.total_byte_size > MAX_ROW_GROUP:
            raise UserError(
                f"{path.name} has a Parquet row group of over {MAX_ROW_GROUP // 10**9} GB. "
                "Write it again with a smaller row_group_size."
            )
    return [Table(path.name, tuple(schema.names), _records(path), most_rows=metadata.num_rows)]


def _records(path: Path) -> Iterator[Record]:
    import pyarrow.parquet

    number = 0
    with (
        _reading_parquet(path),
        pyarrow.parquet.ParquetFile(path, buffer_size=2**20, pre_buffer=False) as file,
    ):
        header, labels = tuple(file.schema_arrow.names), _class_labels(file.schema_arrow)
        for batch in file.iter_batches(_BATCH, use_threads=False):
            columns = [_values(batch[at], labels.get(name)) for at, name in enumerate(header)]
            for values in zip(*columns, strict=True):
                number += 1
                yield Record(f"{path.name}, row {number}", header, values)


def _values(column: Any, labels: dict[int, str] | None) -> list[object]:
    if column.type == "float32":
        column = column.cast("string")  # as a Python float, 0.1 would be 0.10000000149
    values = column.to_pylist()
    return [labels.get(value) for value in values] if labels else values


def _class_labels(schema: Any) -> dict[str, dict[int, str]]:
    """The hub stores a class as a number, and the classes' names beside the columns."""
    described = json.loads((schema.metadata or {}).get(b"huggingface", "{}"))
    features = described.get("info", {}).get("features", {})
    return {
        name: dict(enumerate(feature["names"]))
        for name, feature in features.items()
        if isinstance(feature, dict) and feature.get("_type") == "ClassLabel"
    }


@contextmanager
def _reading_parquet(path: Path) -> Iterator[None]:
    import pyarrow

    try:
        yield
    except (pyarrow.ArrowException, OSError, ValueError, KeyError) as error:
        raise UserError(
            f"{path.name} is not a whole Parquet file. Download or save it again."
        ) from error


def frame_table(frame: "pd.DataFrame") -> Table:
    header = tuple(map(str, frame.columns))
    records = (
        Record(f"row {label}", header, [_plain(value) for value in values])
        for label, *values in frame.itertuples(name=None)
    )
    return Table("The data frame", header, records)


def _plain(value: object) -> object:
    """As a file would hold it. An array of two or more dimensions is an image, and stays."""
    import pandas as pd

    if value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, np.generic):
        return float(str(value)) if isinstance(value, np.floating) else value.item()
    if isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim == 1):
        return [_plain(each) for each in value]
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    return os.fspath(value) if isinstance(value, os.PathLike) else value
