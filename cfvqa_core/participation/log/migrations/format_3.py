"""Format 3: the log's own id, and the marks of what was erased for good."""

import secrets

import sqlalchemy as sql
from alembic.operations import Operations


def upgrade(operations: Operations) -> None:
    operations.create_table("erased", sql.Column("mark", sql.Text, primary_key=True))
    operations.get_bind().execute(
        sql.text("INSERT INTO meta (name, value) VALUES ('log_id', :id)"),
        {"id": secrets.token_hex(10)},
    )
