"""Read a file of trials, even one that has been through a spreadsheet."""

import re
import unicodedata
from pathlib import Path

import pyarrow

from cfvqa_core.analysis.database import Database, new_database
from cfvqa_core.base.errors import UserError
from cfvqa_core.datasets.readers.tables import Row, read_table
from cfvqa_core.study.groups import GROUPS

REQUIRED = ("participant", "group", "episode", "outcome", "guess")
COLUMNS = {
    "participant": "participant(id)?",
    "group": "group",
    "episode": "episode(id)?",
    "outcome": "outcome",
    "guess": "guess",
    "box": "(tested)?box",
    "excluded": "excluded",
    "simulated": "simulated",
}
_TRUE = "true t yes y 1 1.0 1,0 1.00 1,00 wahr vrai verdadero verdadeiro vero waar ja oui"
_FALSE = "false f no n 0 0.0 0,0 0.00 0,00 falsch faux falso onwaar nein non nee"
_TRUTH = dict.fromkeys(_TRUE.split(), True) | dict.fromkeys(_FALSE.split(), False)


def read_trials(path: Path) -> tuple[Database, list[str], bool]:
    """A database with a `trials` table, the groups in order, and whether the file is simulated."""
    spellings = {code.casefold(): code for code in GROUPS}
    groups: dict[str, None] = {}
    rows, kinds = [], set()
    for row in read_table(path, COLUMNS, REQUIRED):
        if row.problem:
            raise UserError(f"{row.where} cannot be read: {row.problem}.")
        if empty := [name for name in REQUIRED if not row.get(name)]:
            raise UserError(
                f"{row.where} has no {', '.join(empty)}. Fill the row in, or remove it."
            )
        group = spellings.setdefault(row.get("group").casefold(), row.get("group"))
        groups[group] = None
        kinds.add(_truth(row, "simulated"))
        if not _truth(row, "excluded"):
            box = row.get("box").casefold()
            rows.append(
                (
                    _id(row, "participant"),
                    group,
                    _id(row, "episode"),
                    box,
                    _truth(row, "outcome"),
                    _truth(row, "guess"),
                )
            )
    if not rows:
        raise UserError(
            f"{path.name} has no trials that are not excluded. It needs one row for each response."
        )
    if len(kinds) > 1:
        raise UserError(
            f"{path.name} mixes simulated and real responses. Put each in a file of its own."
        )
    names = ("participant", "group", "episode", "box", "outcome", "guess")
    database = new_database()
    database.register(
        "trials", pyarrow.table(dict(zip(names, zip(*rows, strict=True), strict=True)))
    )
    return database, list(groups), kinds.pop()


def _id(row: Row, column: str) -> str:
    if re.fullmatch(r"\d[.,]\d{1,5}E\+\d+", row.get(column)):
        raise UserError(
            f"{row.where}: the {column} {row.get(column)} was rounded by a spreadsheet, which merges ids. "
            "Import that column as text."
        )
    if re.fullmatch(r"(?i)nan|-?inf(inity)?|n/a|null|#[a-z/0]+[!?]?", row.get(column)):
        raise UserError(f"{row.where}: the {column} is {row.get(column)}. Fill in its id.")
    return unicodedata.normalize("NFKC", row.get(column))


def _truth(row: Row, column: str) -> bool:
    written = row.get(column) or "false"
    if written.casefold() not in _TRUTH:
        raise UserError(
            f"{row.where}: {column} is {written[:40]!r}. Write true or false (or yes, no, 1, 0)."
        )
    return _TRUTH[written.casefold()]
