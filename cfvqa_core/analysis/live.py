"""A study's responses in DuckDB, fed only what is new and shared by all who are watching."""

import threading
import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import pyarrow

from cfvqa_core.analysis.database import Database, arrow_table, new_database
from cfvqa_core.participation.log import schema
from cfvqa_core.participation.log.response_log import Mode, ResponseLog, Row, Status
from cfvqa_core.study.episodes import PRACTICE
from cfvqa_core.study.frozen import Study
from cfvqa_core.study.lesson import Lesson

Result = TypeVar("Result")
FRESH_SECONDS = 1.0
ROWS_AT_ONCE = 8_000
IDLE_SECONDS = 60  # people drop out by doing nothing, so even a quiet study's counts age
_TABLES = Path(__file__).with_name("tables.sql").read_text()
# People first: whoever is read as finished then has all their responses read too.
_SOURCES = {"changed": schema.participants, "answers": schema.responses, "replies": schema.replies}
_UPDATE_PEOPLE = """
DELETE FROM people WHERE participant IN (SELECT id FROM changed);
INSERT INTO people
SELECT changed.*, coalesce(responses, 0), coalesce(failed_checks, 0), median_ms,
    coalesce(median_ms < getvariable('fastest_ms'), false)
FROM changed LEFT JOIN (
    SELECT participant AS id, count(*) FILTER (kind IN ('before', 'episode')) AS responses,
        count(*) FILTER (guess <> expected) AS failed_checks,
        median(ms) FILTER (kind IN ('before', 'episode')) AS median_ms
    FROM answers WHERE participant IN (SELECT id FROM changed) GROUP BY ALL
) USING (id);
DELETE FROM changed;
"""


class LiveResults:
    """Real or simulated responses, never both. Use the database only inside `compute` or `shared`."""

    def __init__(self, study: Study, log: ResponseLog, simulated: bool = False) -> None:
        self.study, self.simulated, self._log = study, simulated, log
        self._mode: Mode = "simulated" if simulated else "real"
        self.database = new_database()
        self.status = Status(erasures=-1)
        self._lock = threading.RLock()
        self._checked = self._changed = float("-inf")
        self._read: dict[str, int] = {}  # the last revision in each table
        self._results: dict[Hashable, Any] = {}
        self._busy = False
        self._run("CREATE TABLE episodes AS FROM fresh", _episode_table(study))
        self._run("CREATE TABLE tests AS FROM fresh", _test_table(study))
        self.database.execute(f"SET VARIABLE fastest_ms = {study.settings.fastest_seconds * 1000}")

    def compute(self, query: Callable[..., Result], *arguments: object, stale: float = 0) -> Result:
        """`query(self, *arguments)` on data at most `stale` seconds old, which holds still meanwhile."""
        with self._lock:
            outermost, self._busy = not self._busy, True
            try:
                if outermost and time.monotonic() - self._checked >= stale:
                    self._feed()
                return query(self, *arguments)
            finally:
                self._busy = not outermost

    def shared(self, query: Callable[..., Result], *arguments: Hashable) -> Result:
        """As `compute`, but worked out once for everyone until the data changes."""

        def once(_: object) -> Result:
            if (query, arguments) not in self._results:
                self._results[query, arguments] = query(self, *arguments)
            return self._results[query, arguments]

        return self.compute(once, stale=FRESH_SECONDS)

    def refresh(self) -> None:
        """Read what is new now, so that someone who has just changed the log sees their change."""
        self.compute(lambda _: None)

    @contextmanager
    def snapshot(self) -> Iterator[Database]:
        """The data as it is now, for long work that must keep no viewer waiting."""

        def begin(_: object) -> Database:
            cursor = self.database.cursor()
            cursor.execute(
                "BEGIN; SELECT count(*) FROM people"
            ).fetchall()  # the first read fixes it
            return cursor

        with self.compute(begin) as cursor:
            yield cursor

    def _feed(self) -> None:
        status, now = self._log.status(self.study), time.monotonic()
        if status != self.status or now - self._changed > IDLE_SECONDS:
            erased = status.erasures != self.status.erasures
            self.status = Status(
                erasures=-1
            )  # if reading fails half way, the next try starts again
            if erased:
                self.database.execute(_TABLES)
                self._read = dict.fromkeys(_SOURCES, 0)
            self._read_new_rows()
            self.status, self._changed = status, now
            self._results.clear()
        self._checked = time.monotonic()

    def _read_new_rows(self) -> None:
        for name, source in _SOURCES.items():
            since = self._read[name]
            for rows in self._log.batches(source, self.study, self._mode, since, ROWS_AT_ONCE):
                self._insert(name, rows)
                self._read[name] = max(self._read[name], *(row.revision for row in rows))
        self.database.execute(_UPDATE_PEOPLE)
        self.database.execute("DELETE FROM counts")
        if counts := self._log.counts(self.study, self._mode):
            self._insert("counts", counts)

    def _insert(self, table: str, rows: Sequence[Row]) -> None:
        columns = dict(zip(rows[0]._fields, zip(*rows, strict=True), strict=True))
        wanted = {name: columns[name] for name in self.database.table(table).columns}
        self._run(f"INSERT INTO {table} FROM fresh", pyarrow.table(wanted))

    def _run(self, statements: str, fresh: pyarrow.Table) -> None:
        self.database.register("fresh", fresh)
        self.database.execute(statements)
        self.database.unregister("fresh")


def _test_table(study: Study) -> pyarrow.Table:
    settings, lesson, rows = study.settings, study.manifest.lesson, []
    for code, group in settings.group_table.items():
        drills = len(lesson.drills + lesson.repeats) if lesson and group.drilled else 0
        rows.append(("before", code, "before", PRACTICE))
        rows.append(("episode", code, "after", PRACTICE + settings.before + drills))
    return arrow_table(("kind", "group", "phase", "first_turn"), rows)


def _episode_table(study: Study) -> pyarrow.Table:
    """`card` is the number of the lesson's card that decides a test, and `taught` what it predicts."""
    pool, lesson = study.episodes.pool, study.manifest.lesson or Lesson((), True)
    text, number = pyarrow.string(), pyarrow.float64()
    return pyarrow.table(
        {
            "episode": [each.id for each in pool],
            "outcome": [each.outcome for each in pool],
            "box": pyarrow.array([each.tested_box for each in pool], text),
            "question_type": [each.question_type for each in pool],
            "question": [each.test.question for each in pool],
            "model_answer": [each.test.answer for each in pool],
            "model_confidence": pyarrow.array([each.test.confidence for each in pool], number),
            "true_answer": pyarrow.array([each.truth for each in pool], text),
            "test_image": [each.test.source for each in pool],
            "test_image_file": [each.test.image for each in pool],
            "card": [lesson.number_of(lesson.card_for(each)) for each in pool],
            "taught": [lesson.predicts(each) for each in pool],
        }
    )
