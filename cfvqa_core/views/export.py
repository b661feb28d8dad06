"""Write a study's tables as CSV, Parquet or a DuckDB file, or its report as HTML."""

import zipfile
from collections.abc import Iterator
from pathlib import Path

import duckdb
import pyarrow
import pyarrow.parquet

from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.base.csv_files import write_csv
from cfvqa_core.base.errors import UserError
from cfvqa_core.base.files import move_whole, scratch_folder
from cfvqa_core.views.tidy import tidy_tables

FORMATS = (".csv", ".parquet", ".duckdb", ".html")
Tables = dict[str, pyarrow.RecordBatchReader]


def export_study(live: LiveResults, path: Path, brief: bool = False) -> list[Path]:
    """Write `path`, and for CSV and Parquet two more files beside it."""
    suffix = path.suffix.lower()
    if brief and suffix != ".html":
        raise UserError(f"The brief is a web page, so {path.name} must end in .html.")
    if suffix not in FORMATS:
        raise UserError(f"{path.name} must end in one of {', '.join(FORMATS)}.")
    # Made in the workspace, which clears up after a kill as nothing would in the user's folder.
    with scratch_folder(live.study.workspace.studies) as scratch:
        made = _write(live, scratch / path.name, brief)
        for file in made:
            move_whole(file, path.with_name(file.name))
    return [path.with_name(file.name) for file in made]


def _write(live: LiveResults, path: Path, brief: bool) -> list[Path]:
    if path.suffix.lower() == ".html":
        path.write_bytes(_page(live, brief).encode())
        return [path]
    with live.snapshot() as database:
        tables = tidy_tables(database, live.study.settings, live.simulated)
        if path.suffix.lower() == ".duckdb":
            return [_write_duckdb(tables, path)]
        return _write_files(tables, path)


def export_zip(live: LiveResults, name: str, archive: Path) -> None:
    """Zip what `export_study` writes under that file name. The files stay beside the archive."""
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as packed:
        for path in export_study(live, archive.with_name(name)):
            packed.write(path, path.name)


def _page(live: LiveResults, brief: bool) -> str:
    # The libraries behind the charts take memory that a large export of data cannot spare.
    from cfvqa_core.views.brief import brief_html
    from cfvqa_core.views.study_report.sections import report_html

    return live.compute(brief_html if brief else report_html)


def _write_files(tables: Tables, path: Path) -> list[Path]:
    write = _write_csv if path.suffix.lower() == ".csv" else _write_parquet
    paths = [path if name == "trials" else path.with_stem(f"{path.stem}-{name}") for name in tables]
    for target, table in zip(paths, tables.values(), strict=True):
        write(table, target)
    return paths


def _write_csv(table: pyarrow.RecordBatchReader, path: Path) -> None:
    def rows() -> Iterator[tuple[object, ...]]:
        yield tuple(table.schema.names)
        for batch in table:
            yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)

    write_csv(rows(), path)


def _write_parquet(table: pyarrow.RecordBatchReader, path: Path) -> None:
    with pyarrow.parquet.ParquetWriter(path, table.schema) as writer:
        for batch in table:
            writer.write_batch(batch)


def _write_duckdb(tables: Tables, path: Path) -> Path:
    config: dict[str, str | bool | int | float | list[str]] = {
        "storage_compatibility_version": "v1.4.0",
        "threads": 1,
        "memory_limit": "128MB",
    }
    try:
        with duckdb.connect(path, config=config) as database:
            for name, table in tables.items():
                database.from_arrow(table.schema.empty_table()).create(name)
                for batch in table:
                    database.from_arrow(pyarrow.Table.from_batches([batch])).insert_into(name)
            database.execute("CHECKPOINT")  # closing would make one, and say nothing if it failed
    except (duckdb.IOException, duckdb.TransactionException, duckdb.FatalException) as error:
        cause = str(error).splitlines()[0].rpartition(": ")[2]
        raise UserError(
            f"{path.name} could not be written: {cause}. Free some space on the workspace's disk, "
            "and export again."
        ) from error
    return path
