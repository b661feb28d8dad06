"""Read a file of trials, even one that has been through a spreadsheet."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from cfvqa_core.analysis.database import Database, arrow_table, new_database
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
    "phase": "phase",
    "excluded": "excluded",
    "simulated": "simulated",
}
_TRUE = "true t yes y 1 1.0 1,0 1.00 1,00 wahr vrai verdadero verdadeiro vero waar ja oui"
_FALSE = "false f no n 0 0.0 0,0 0.00 0,00 falsch faux falso onwaar nein non nee"
_TRUTH = dict.fromkeys(_TRUE.split(), True) | dict.fromkeys(_FALSE.split(), False)


class _Trial(NamedTuple):
    participant: str
    group: str
    episode: str
    box: str
    phase: str
    outcome: bool
    guess: bool


class _Ids:
    """The ids of one column, in which letter case does not count."""

    def __init__(self) -> None:
        self._first: dict[str, str] = {}
        self.respelt: dict[str, str] = {}

    def first_spelling(self, written: str) -> str:
        if (first := self._first.setdefault(written.casefold(), written)) != written:
            self.respelt[written] = first
        return first


@dataclass(frozen=True)
class TrialsFile:
    database: Database
    """It has the table `trials`, without those that are marked as excluded."""
    groups: list[str]
    simulated: bool
    has_before: bool
    repeats: list[tuple[str, str]]
    """Where a person's test comes again in a group and phase, and its first row, which alone counts."""
    respellings: list[tuple[str, str]]
    """An id in another letter case, and the first spelling, as which it is read."""


def read_trials(path: Path, simulated: bool = False) -> TrialsFile:
    """With `simulated`, the file counts as simulated whatever it says."""
    spellings = {code.casefold(): code for code in GROUPS}
    groups: dict[str, None] = {}
    firsts: dict[_Trial, tuple[str, _Trial]] = {}
    people, episodes, repeats, kinds = _Ids(), _Ids(), [], set()
    trials = []
    for row in read_table(path, COLUMNS, REQUIRED):
        _check_complete(row)
        group = spellings.setdefault(_keyword(row.get("group")), row.get("group"))
        groups[group] = None
        kinds.add(_truth(row, "simulated"))
        if _truth(row, "excluded"):
            continue
        written = _trial(row, group)
        trial = written._replace(
            participant=people.first_spelling(written.participant),
            episode=episodes.first_spelling(written.episode),
        )
        where, first = firsts.setdefault(trial._replace(guess=False), (row.where, written))
        if first is written:
            trials.append(trial)
        elif (first.participant, first.episode) == (written.participant, written.episode):
            repeats.append((row.where, where))
        else:
            raise UserError(
                f"{row.where} has {written.participant!r} on {written.episode!r}, and {where} has "
                f"{first.participant!r} on {first.episode!r}. Ids that differ only in letter case "
                "are read as one. Rename one of them if they are two, or remove the row."
            )
    if not trials:
        raise UserError(
            f"{path.name} has no trials that are not excluded. It needs one row for each response."
        )
    if len(kinds) > 1:
        raise UserError(
            f"{path.name} mixes simulated and real responses. Put each in a file of its own."
        )
    database = new_database()
    database.register("trials", arrow_table(_Trial._fields, trials))
    respellings = [*people.respelt.items(), *episodes.respelt.items()]
    phases = {trial.phase for trial in trials}
    if "after" not in phases:
        raise UserError(f"{path.name} has only a before-test. Add the rows whose phase is after.")
    is_simulated, has_before = kinds.pop() or simulated, "before" in phases
    return TrialsFile(database, list(groups), is_simulated, has_before, repeats, respellings)


def _check_complete(row: Row) -> None:
    if empty := [name for name in REQUIRED if not row.get(name)]:
        raise UserError(f"{row.where} has no {', '.join(empty)}. Fill the row in, or remove it.")


def _trial(row: Row, group: str) -> _Trial:
    return _Trial(
        participant=_id(row, "participant"),
        group=group,
        episode=_id(row, "episode"),
        box=_keyword(row.get("box")),
        phase=_phase(row),
        outcome=_truth(row, "outcome"),
        guess=_truth(row, "guess"),
    )


def _phase(row: Row) -> str:
    if (phase := _keyword(row.get("phase")) or "after") not in ("before", "after"):
        raise UserError(f"{row.where}: phase is {row.get('phase')[:40]!r}. Write before or after.")
    return phase


def _id(row: Row, column: str) -> str:
    if re.fullmatch(r"\d[.,]\d{1,5}E\+\d+", row.get(column)):
        raise UserError(
            f"{row.where}: the {column} {row.get(column)} was rounded by a spreadsheet, which merges ids. "
            "Import that column as text."
        )
    if re.fullmatch(r"(?i)nan|null|-?inf(inity)?|#[a-z/0]+[!?]?", row.get(column)):
        raise UserError(f"{row.where}: the {column} is {row.get(column)}. Fill in its id.")
    written = unicodedata.normalize("NFKC", row.get(column))
    return re.sub(r"^(\d+)\.0$", r"\1", written)  # pandas writes 12 so in a column with gaps


def _keyword(written: str) -> str:
    return unicodedata.normalize("NFKC", written).casefold().removesuffix(".")


def _truth(row: Row, column: str) -> bool:
    written = row.get(column) or "false"
    if written.casefold() not in _TRUTH:
        raise UserError(
            f"{row.where}: {column} is {written[:40]!r}. Write true or false (or yes, no, 1, 0)."
        )
    return _TRUTH[written.casefold()]
