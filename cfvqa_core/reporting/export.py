"""Tidy trials and participants, with a codebook, as CSV, Parquet or a DuckDB file."""

import tempfile
from pathlib import Path

import duckdb
import pyarrow
import pyarrow.parquet

from cfvqa_core.analysis.attendance import status_of_people
from cfvqa_core.analysis.exclusions import excluded
from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.base.errors import UserError
from cfvqa_core.base.files import new_file, write_file
from cfvqa_core.base.zips import zipped
from cfvqa_core.reporting.csv_files import write_csv
from cfvqa_core.reporting.report import report_html

FORMATS = (".csv", ".parquet", ".duckdb", ".html")
_EXCLUDED = "The person is left out by the rules declared before launch."
_SIMULATED = "A script gave the responses, not a person."
CODEBOOK = {
    "trials": {
        "participant": "A random id; it joins to the participants table.",
        "group": "Which examples were shown.",
        "episode": "The letter e, then the episode's id in the frozen study.",
        "outcome": "True if the model was correct on the test, or its answer changed.",
        "guess": "The person's prediction of the outcome.",
        "correct": "The guess equals the outcome.",
        "position": "The episode's place in the person's order, from 1, counting attention checks.",
        "ms": "Milliseconds from the images showing to the answer, measured in the browser.",
        "box": "The tested box (min, mid or max) in the answer-change task.",
        "question_type": "One of count, colour, yes/no, position and other.",
        "question": "The episode's question.",
        "model_answer": "The model's answer on the test image.",
        "answered_at": "When the answer was stored, in UTC.",
        "excluded": _EXCLUDED,
        "simulated": _SIMULATED,
    },
    "participants": {
        "participant": "A random id. People who withdrew have no row.",
        "arm": "The person's group or, in a within design, their order of groups.",
        "status": "One of finished, in progress and dropped out.",
        "responses": "Scored episodes answered.",
        "failed_checks": "Attention checks answered wrongly.",
        "median_ms": "The person's median time for an episode.",
        "external_id": "The id from Prolific, MTurk or SONA, if the study takes one.",
        "completion_code": "The code that the person was given on finishing.",
        "comment": "The closing comment.",
        "joined_at": "When the person consented, in UTC.",
        "finished_at": "When the last answer was stored, in UTC.",
        "excluded": _EXCLUDED,
        "simulated": _SIMULATED,
    },
}


def export_study(live: LiveResults, path: Path) -> list[Path]:
    """Write `path`, and for CSV and Parquet two more files beside it."""
    suffix = path.suffix.lower()
    if suffix not in FORMATS:
        raise UserError(f"{path.name} must end in one of {', '.join(FORMATS)}.")
    if suffix == ".html":
        write_file(path, report_html(live).encode())
        return [path]
    tables = live.compute(_tables)
    if suffix == ".duckdb":
        config: dict[str, str | bool | int | float | list[str]] = {
            "storage_compatibility_version": "v1.4.0"
        }
        with new_file(path) as partial, duckdb.connect(partial, config=config) as database:
            for name, table in tables.items():
                database.from_arrow(table).create(name)
        return [path]
    paths = [path if name == "trials" else path.with_stem(f"{path.stem}-{name}") for name in tables]
    for target, table in zip(paths, tables.values(), strict=True):
        with new_file(target) as partial:
            (write_csv if suffix == ".csv" else pyarrow.parquet.write_table)(table, partial)
    return paths


def export_zip(live: LiveResults, name: str) -> bytes:
    """What `export_study` writes under that file name, as one download."""
    with tempfile.TemporaryDirectory() as folder:
        return zipped(
            {path.name: path.read_bytes() for path in export_study(live, Path(folder, name))}
        )


def _tables(live: LiveResults) -> dict[str, pyarrow.Table]:
    status = status_of_people(live.study.settings.abandon_minutes)
    # The prefix keeps a spreadsheet from reading an id such as 12e345 as a number.
    people = f"""
        SELECT 'p' || participant AS participant, participant AS id, arm, {status} AS status,
            responses, failed_checks, median_ms, external_id, comment,
            if(finished_at IS NULL, NULL, code) AS completion_code,
            epoch_ms((joined_at * 1000)::BIGINT) AS joined_at,
            epoch_ms((finished_at * 1000)::BIGINT) AS finished_at,
            {excluded(live.study.settings.exclude)} AS excluded, {live.simulated} AS simulated
        FROM people ORDER BY people.joined_at, id
    """
    trials = f"""
        SELECT p.participant, "group", 'e' || episode AS episode, t.outcome, guess,
            guess = t.outcome AS correct,
            position, ms, t.box, t.question_type, question, model_answer,
            epoch_ms((answered_at * 1000)::BIGINT) AS answered_at, excluded, simulated
        FROM trials t JOIN ({people}) p ON p.id = t.participant JOIN episodes USING (episode)
        ORDER BY joined_at, p.participant, position
    """
    tables = {
        name: live.database.sql(query).to_arrow_table().select(list(CODEBOOK[name]))
        for name, query in (("trials", trials), ("participants", people))
    }
    codebook = [
        {"table": t, "column": c, "meaning": m}
        for t, columns in CODEBOOK.items()
        for c, m in columns.items()
    ]
    return tables | {"codebook": pyarrow.Table.from_pylist(codebook)}
