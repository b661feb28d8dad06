"""Format 3: the log's own id, the marks of who was erased or counted, and an index for places."""

import secrets

import sqlalchemy as sql
from alembic.operations import Operations


def upgrade(operations: Operations) -> None:
    operations.create_index("responses_by_kind", "responses", ["study", "mode", "kind", "ms"])
    operations.create_table("erased", sql.Column("mark", sql.Text, primary_key=True))
    operations.create_table(
        "counted",
        *(sql.Column(name, sql.Text, primary_key=True) for name in ("study", "mode", "mark")),
    )
    operations.get_bind().execute(
        sql.text("INSERT INTO meta (name, value) VALUES ('log_id', :id)"),
        {"id": secrets.token_hex(10)},
    )
