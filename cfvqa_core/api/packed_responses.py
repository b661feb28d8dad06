"""A study's responses as a pack carries them: all that results need, and nothing that names anyone.

The classes below list what leaves the log, so a new column stays behind until it is added here.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

import sqlalchemy as sql
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.hashes import digest
from cfvqa_core.participation.assignment import arms
from cfvqa_core.participation.log import schema
from cfvqa_core.participation.log.response_log import ResponseLog
from cfvqa_core.participation.log.schema import check_plan
from cfvqa_core.study.frozen import Study

BY_HAND = "Excluded by hand"
BATCH = 5_000  # rows in one transaction, so that other studies' participants hardly wait
_Count = Annotated[int, Field(ge=0, lt=2**31)]
_Time = Annotated[float, Field(ge=0, lt=1e11)]
_Name = Annotated[str, Field(max_length=200, pattern=r"^[^\x00]*$")]


class _Row(BaseModel):
    model_config = ConfigDict(from_attributes=True)
    table: ClassVar[sql.Table]

    mode: Literal["real", "simulated"]

    def fits(self, study: Study) -> bool:
        return True

    def for_log(self, key: str) -> dict[str, Any]:
        return self.model_dump() | {"study": key}


class _Person(_Row):
    table = schema.participants

    id: _Name
    arm: _Name
    plan: Annotated[str, AfterValidator(check_plan)]
    turn: _Count
    joined_at: _Time
    seen_at: _Time
    finished_at: _Time | None
    passed: list[_Name]
    language: _Name
    failed_understanding: _Count
    excluded_because: Annotated[str | None, AfterValidator(lambda reason: reason and BY_HAND)]

    def fits(self, study: Study) -> bool:
        return self.arm in arms(study.settings)

    def for_log(self, key: str) -> dict[str, Any]:
        return super().for_log(key) | {"id": _new_id(key, self.id), "code": "", "revision": 1}


class _OfPerson(_Row):
    participant: _Name

    def for_log(self, key: str) -> dict[str, Any]:
        return super().for_log(key) | {"participant": _new_id(key, self.participant), "revision": 1}


class _Response(_OfPerson):
    table = schema.responses

    turn: _Count
    kind: Literal["practice", "episode", "check"]
    episode: _Name
    group: _Name
    guess: bool
    expected: bool | None
    confidence: Literal[1, 2, 3] | None
    ms: _Count
    answered_at: _Time

    def fits(self, study: Study) -> bool:
        return self.episode in study.by_id and self.group in study.settings.groups


class _Reply(_OfPerson):
    table = schema.replies

    question: _Name
    value: _Name

    def fits(self, study: Study) -> bool:
        return self.question in _closed_questions(study)


class _Tally(_Row):
    table = schema.counts

    event: _Name
    arm: _Name
    people: _Count


_KINDS: tuple[type[_Row], ...] = (_Person, _Response, _Reply, _Tally)
FILES = tuple(f"{kind.table.name}.jsonl" for kind in _KINDS)


def write_responses(log: ResponseLog, study: Study, folder: Path) -> None:
    """Real and simulated ones, each marked, as they are at one moment."""
    folder.mkdir()
    with log.snapshot() as database:
        for kind, name in zip(_KINDS, FILES, strict=True):
            table = kind.table
            query = table.select().where(table.c.study == study.key, table.c.mode != "preview")
            if kind is _Reply:
                query = query.where(table.c.question.in_(_closed_questions(study)))
            with (folder / name).open("w", encoding="utf-8", newline="\n") as lines:
                for row in database.execute(query.execution_options(yield_per=BATCH)):
                    lines.write(kind.model_validate(row).model_dump_json() + "\n")


def read_responses(log: ResponseLog, study: Study, key: str, folder: Path) -> None:
    """Store what `write_responses` wrote under a new key."""
    for kind, name in zip(_KINDS, FILES, strict=True):
        with _refused_if_damaged(name), (folder / name).open("rb") as lines:
            rows = map(kind.model_validate_json, lines)
            while batch := list(islice(rows, BATCH)):
                if not all(row.fits(study) for row in batch):
                    raise ValueError("of another study")
                with log.writing(key) as writer:
                    writer.add_rows(kind.table, [row.for_log(key) for row in batch])


@contextmanager
def _refused_if_damaged(name: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, FileNotFoundError) as error:
        raise UserError(
            f"The pack's {name} is damaged, or does not fit its study. Ask for a new pack."
        ) from error


def _closed_questions(study: Study) -> list[str]:
    """Those with no free text, in which people may name themselves."""
    return [question.id for question in study.settings.questions if question.kind != "text"]


def _new_id(key: str, person: str) -> str:
    """Ids are unique in a whole log, which may hold the original study too."""
    return digest(key, person, length=16)
