"""Parquet, as pandas and the Hugging Face hub write it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cfvqa_core.base.errors import UserError
from cfvqa_core.datasets.readers.records import Record, Score, Table
from cfvqa_core.datasets.readers.text_files import check_size

MAX_BYTES = 5_000_000_000
MAX_ROW_GROUP = 1_000_000_000  # bytes, unpacked
_BATCH = 32  # rows, each of which may hold a photo


def read_parquet(path: Path, score: Score) -> list[Table]:
    import pyarrow.parquet

    check_size(path, MAX_BYTES)
    with _reading(path):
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
        _reading(path),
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
def _reading(path: Path) -> Iterator[None]:
    import pyarrow

    try:
        yield
    except (pyarrow.ArrowException, OSError, ValueError, KeyError) as error:
        raise UserError(
            f"{path.name} is not a whole Parquet file. Download or save it again."
        ) from error
