"""CSV that a spreadsheet opens as it was meant."""

import csv
import io
from pathlib import Path

import pyarrow


def write_csv(table: pyarrow.Table, path: Path) -> None:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(table.column_names)
    for batch in table.to_batches(10_000):
        writer.writerows(
            zip(*(map(_cell, column.to_pylist()) for column in batch.columns), strict=True)
        )
    written = text.getvalue()
    # Excel needs the byte order mark to read anything beyond ASCII; other tools do better without.
    path.write_bytes(written.encode("ascii" if written.isascii() else "utf-8-sig"))


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"  # or a spreadsheet would run it as a formula
    return value
