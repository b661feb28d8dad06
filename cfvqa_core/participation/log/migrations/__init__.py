"""One file for each format of the log, whose `upgrade` makes it from the format before."""

import importlib

import sqlalchemy as sql
from alembic.migration import MigrationContext
from alembic.operations import Operations


def migrate(database: sql.Connection, found: int, wanted: int) -> None:
    """The caller holds the transaction and the lock."""
    operations = Operations(MigrationContext.configure(database))
    for number in range(found + 1, wanted + 1):
        importlib.import_module(f"{__name__}.format_{number}").upgrade(operations)
