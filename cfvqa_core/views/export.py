"""A study's tables with their codebook, as CSV, Parquet or DuckDB, or its report as HTML.

The tables are streams, which hold few rows at a time.
"""

import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO

import duckdb
import pyarrow
import pyarrow.parquet

from cfvqa_core.analysis.database import Database
from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.analysis.people import excluded, status_of_people, with_hand
from cfvqa_core.base.csv_files import write_csv
from cfvqa_core.base.errors import UserError
from cfvqa_core.base.files import move_whole, scratch_folder
from cfvqa_core.study.questions import Question, in_language
from cfvqa_core.study.settings import Settings

FORMATS = (".csv", ".parquet", ".duckdb", ".html")
Tables = dict[str, pyarrow.RecordBatchReader]
TRIALS_AT_ONCE = 25_000
# The prefixes keep a spreadsheet from reading an id such as 12e345 as a number.
_PEOPLE = """
SELECT 'p' || participant AS participant, participant AS id, arm, {status} AS status, responses,
    failed_checks, median_ms, external_id, comment, language, failed_understanding, excluded_because,
    if(finished_at IS NULL, NULL, code) AS completion_code,
    epoch_ms((joined_at * 1000)::BIGINT) AS joined_at,
    epoch_ms((finished_at * 1000)::BIGINT) AS finished_at,
    {excluded} AS excluded, {simulated} AS simulated,
    row_number() OVER (ORDER BY people.joined_at, people.participant) AS place
FROM people
"""
_TRIALS = """
SELECT p.participant, "group", 'e' || episode AS episode, t.outcome, guess, guess = t.outcome AS correct,
    position, ms, t.box, t.question_type, question, model_answer,
    epoch_ms((answered_at * 1000)::BIGINT) AS answered_at, excluded, simulated,
    confidence, model_confidence, test_image, test_image_file, true_answer, phase
FROM scored t JOIN some_people p ON p.id = t.participant JOIN episodes USING (episode)
ORDER BY place, phase = 'after', position
"""
_EXCLUDED = "The person is left out by the rules declared before launch, or by hand."
_SIMULATED = "A script gave the responses, not a person."
# In the order of the export. New columns go last.
_COLUMNS = {
    "trials": {
        "participant": "A random id; it joins to the participants table.",
        "group": "Which examples were shown.",
        "episode": "The letter e, then the episode's id in the frozen study.",
        "outcome": "True if the model was correct on the test, or its answer changed.",
        "guess": "The person's prediction of the outcome.",
        "correct": "The guess equals the outcome.",
        "position": "The episode's place in the person's test, from 1, counting attention checks.",
        "ms": "Milliseconds from the images showing to the answer, measured in the browser.",
        "box": "The tested box (min, mid or max) in the answer-change task.",
        "question_type": "One of count, colour, yes/no, position and other.",
        "question": "The episode's question.",
        "model_answer": "The model's answer on the test image.",
        "answered_at": "When the answer was stored, in UTC.",
        "excluded": _EXCLUDED,
        "simulated": _SIMULATED,
        "confidence": "How sure the person was, if asked: 1 guessing, 2 fairly sure, 3 very sure.",
        "model_confidence": "The model's confidence on the test, from 0 to 1, if it gives one.",
        "test_image": "The data set's image that the test shows, or was made from.",
        "test_image_file": "The test as it was shown: a file in the study's images folder.",
        "true_answer": "The test's true answer. An edited image has none.",
        "phase": "Either before, for the test that precedes any explanation, or after.",
    },
    "participants": {
        "participant": "A random id. People who withdrew have no row.",
        "arm": "The person's group or, in a within design, their order of groups.",
        "status": "One of finished, in progress and dropped out.",
        "responses": "Scored episodes answered.",
        "failed_checks": "Attention checks answered wrongly.",
        "median_ms": "The person's median time for an episode.",
        "external_id": "The id from the recruiting site, if the study takes one.",
        "completion_code": "The code that the person was given on finishing.",
        "comment": "The closing comment.",
        "joined_at": "When the person consented, in UTC.",
        "finished_at": "When the last answer was stored, in UTC.",
        "excluded": _EXCLUDED,
        "simulated": _SIMULATED,
        "language": "The language that the person used last.",
        "failed_understanding": "Wrong tries at the check of understanding.",
        "excluded_because": "The organiser's reason, if the person was excluded by hand.",
    },
}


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


def export_zip(live: LiveResults, name: str, into: IO[bytes]) -> None:
    """Zip what `export_study` writes under that file name."""
    with (
        scratch_folder(live.study.workspace.studies) as scratch,
        zipfile.ZipFile(into, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as packed,
    ):
        for path in _write(live, scratch / name, brief=False):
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


def tidy_tables(database: Database, settings: Settings, simulated: bool) -> Tables:
    """Trials, participants and the codebook. Read them while the snapshot `database` is open."""
    book = _codebook(settings.questions, settings.languages[0])
    query = _PEOPLE.format(
        status=status_of_people(settings.abandon_minutes),
        excluded=excluded(with_hand(settings.exclude)),
        simulated=simulated,
    )
    people = database.sql(f"{query} ORDER BY place").to_arrow_table()
    meanings = [
        {"table": table, "column": column, "meaning": meaning}
        for table, columns in book.items()
        for column, meaning in columns.items()
    ]
    participants = _with_replies(database, people, list(book["participants"]), settings.questions)
    return {
        "trials": _trials(
            database, people, list(book["trials"]), settings.before + settings.episodes
        ),
        "participants": participants.to_reader(10_000),
        "codebook": pyarrow.Table.from_pylist(meanings).to_reader(),
    }


def _trials(
    database: Database, people: pyarrow.Table, columns: list[str], episodes: int
) -> pyarrow.RecordBatchReader:
    """Sorting every trial at once would hold them all, so they are fetched a few people at a time."""

    def trials_of(some_people: pyarrow.Table) -> pyarrow.Table:
        database.register("some_people", some_people)
        return database.sql(_TRIALS).to_arrow_table().select(columns)

    def batches() -> Iterator[pyarrow.RecordBatch]:
        step = max(1, TRIALS_AT_ONCE // episodes)
        for start in range(0, len(people), step):
            yield from trials_of(people.slice(start, step)).to_batches()

    return pyarrow.RecordBatchReader.from_batches(trials_of(people.slice(0, 0)).schema, batches())


def _with_replies(
    database: Database, people: pyarrow.Table, columns: list[str], questions: Sequence[Question]
) -> pyarrow.Table:
    database.register("everyone", people)
    asked = {question.id for question in questions}
    table = people.select([column for column in columns if column not in asked])
    for question in questions:
        numbered = question.kind == "scale" and not question.options
        query = f"""SELECT {"try_cast(value AS INT)" if numbered else "value"} FROM everyone
            LEFT JOIN (FROM replies WHERE question = ?) r ON r.participant = id ORDER BY place"""
        replies = database.sql(query, params=[question.id]).to_arrow_table()
        table = table.append_column(question.id, replies.column(0))
    return table


def _codebook(questions: Sequence[Question], language: str) -> dict[str, dict[str, str]]:
    """By table, then by column. Each question adds a column, named by its id."""
    asked = {question.id: _meaning(question, language) for question in questions}
    return _COLUMNS | {"participants": _COLUMNS["participants"] | asked}


def _meaning(question: Question, language: str) -> str:
    choices = "; ".join(question.choices(language, language))
    kinds = {
        "text": "Free text.",
        "choice": f"One of: {choices}.",
        "scale": f"A scale, from low to high: {choices}.",
    }
    text = in_language(question.text, language, language)
    optional = "" if question.required else " It could be skipped."
    return (
        f"Asked {question.when} the episodes: \u201c{text}\u201d {kinds[question.kind]}{optional}"
    )
