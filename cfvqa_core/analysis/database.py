"""An in-memory DuckDB that never reaches for the network."""

from collections.abc import Sequence
from typing import Any

import duckdb
import pyarrow

Database = duckdb.DuckDBPyConnection
Records = list[dict[str, Any]]


def new_database() -> Database:
    # One thread leaves a core for participants.
    return duckdb.connect(config={"autoinstall_known_extensions": False, "threads": 1})


def arrow_table(names: Sequence[str], rows: Sequence[Sequence[object]]) -> pyarrow.Table:
    columns = zip(*rows, strict=True)
    return pyarrow.table(dict(zip(names, columns, strict=True)))


def records(database: Database, query: str, parameters: Sequence[object] = ()) -> Records:
    result = database.execute(query, parameters)
    names = [column[0] for column in result.description]
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]
