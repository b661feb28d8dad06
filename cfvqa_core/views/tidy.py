"""The export's three tables with their codebook, as streams that hold few rows at a time."""

from collections.abc import Iterator, Sequence

import pyarrow

from cfvqa_core.analysis.database import Database
from cfvqa_core.analysis.people import excluded, status_of_people, with_hand
from cfvqa_core.study.questions import Question, in_language
from cfvqa_core.study.settings import Settings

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


def tidy_tables(
    database: Database, settings: Settings, simulated: bool
) -> dict[str, pyarrow.RecordBatchReader]:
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
