"""How much the response log holds, for saying what would be lost or what has arrived."""

from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sql

from cfvqa_core.participation.log.response_log import ResponseLog
from cfvqa_core.participation.log.schema import participants, responses, studies
from cfvqa_core.views.wording import count_of


@dataclass(frozen=True)
class Holdings:
    people: int
    responses: int
    """Real people's, to scored episodes."""
    simulated: int
    shared: bool
    open: bool

    @property
    def in_words(self) -> str:
        return f"{count_of(self.responses, 'response')} from {count_of(self.people, 'real participant')}"


def holdings(log: ResponseLog, keys: Sequence[str] | None = None) -> Holdings:
    """Of the studies with these keys, or of all."""
    with log.snapshot() as database:

        def number(key: sql.Column[str], *conditions: sql.ColumnElement[bool]) -> int:
            query = sql.select(sql.func.count()).select_from(key.table).where(*conditions)
            return database.scalar(query if keys is None else query.where(key.in_(keys))) or 0

        scored = (responses.c.mode == "real") & (responses.c.kind == "episode")
        return Holdings(
            people=number(participants.c.study, participants.c.mode == "real"),
            responses=number(responses.c.study, scored),
            simulated=number(participants.c.study, participants.c.mode == "simulated"),
            shared=number(studies.c.key, studies.c.share.is_not(None)) > 0,
            open=number(studies.c.key, studies.c.state == "open") > 0,
        )
