"""A study's responses in DuckDB, fed only what is new and shared by all who are watching."""

import threading
import time
from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar

import pyarrow

from cfvqa_core.analysis.database import new_database
from cfvqa_core.participation.log import schema
from cfvqa_core.participation.log.response_log import Mode, ResponseLog, Row, Status
from cfvqa_core.study.episodes import PRACTICE
from cfvqa_core.study.frozen import Study

Result = TypeVar("Result")
FRESH_SECONDS = 1.0
IDLE_SECONDS = 60  # people drop out by doing nothing, so even a quiet study's counts age
_TABLES = f"""
CREATE OR REPLACE TABLE answers (
    participant TEXT, turn INT, kind TEXT, episode TEXT, "group" TEXT, guess BOOL, expected BOOL,
    ms INT, answered_at DOUBLE
);
CREATE OR REPLACE TABLE people (
    participant TEXT, arm TEXT, external_id TEXT, code TEXT, comment TEXT, joined_at DOUBLE,
    seen_at DOUBLE, finished_at DOUBLE, responses INT, failed_checks INT, median_ms DOUBLE
);
CREATE OR REPLACE TABLE counts (event TEXT, arm TEXT, people INT);
CREATE OR REPLACE VIEW trials AS
SELECT participant, "group", episode, outcome, guess, box, question_type, ms, answered_at,
    turn - {PRACTICE} + 1 AS position
FROM answers JOIN episodes USING (episode) WHERE kind = 'episode';
"""
_REPLACE_PEOPLE = """
DELETE FROM people WHERE participant IN (SELECT id FROM fresh);
INSERT INTO people
SELECT id, arm, external_id, code, comment, joined_at, seen_at, finished_at,
    coalesce(responses, 0), coalesce(failed_checks, 0), median_ms
FROM fresh LEFT JOIN (
    SELECT participant AS id, count(*) FILTER (kind = 'episode') AS responses,
        count(*) FILTER (guess <> expected) AS failed_checks,
        median(ms) FILTER (kind = 'episode') AS median_ms
    FROM answers WHERE participant IN (SELECT id FROM fresh) GROUP BY ALL
) USING (id);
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
        self._read = {"participants": 0, "responses": 0}
        self._results: dict[Hashable, Any] = {}
        self._busy = False
        pool = study.episodes.pool
        episodes = {
            "episode": [each.id for each in pool],
            "outcome": [each.outcome for each in pool],
            "box": pyarrow.array([each.tested_box for each in pool], pyarrow.string()),
            "question_type": [each.question_type for each in pool],
            "question": [each.test.question for each in pool],
            "model_answer": [each.test.answer for each in pool],
        }
        self._run("CREATE TABLE episodes AS FROM fresh", pyarrow.table(episodes))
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

    def _feed(self) -> None:
        status, now = self._log.status(self.study), time.monotonic()
        if status != self.status or now - self._changed > IDLE_SECONDS:
            if status.erasures != self.status.erasures:
                self.database.execute(_TABLES)
                self._read = dict.fromkeys(self._read, 0)
            # People first: whoever is read as finished then has all their responses read too.
            people = self._log.since(
                schema.participants, self.study, self._mode, self._read["participants"]
            )
            answers = self._log.since(
                schema.responses, self.study, self._mode, self._read["responses"]
            )
            counts = self._log.counts(self.study, self._mode)
            if answers:
                columns = (
                    'participant, turn, kind, episode, "group", guess, expected, ms, answered_at'
                )
                self._run(f"INSERT INTO answers SELECT {columns} FROM fresh", _arrow(answers))
                self._read["responses"] = max(row.revision for row in answers)
            if people:
                self._run(_REPLACE_PEOPLE, _arrow(people))
                self._read["participants"] = max(row.revision for row in people)
            if counts:
                self._run("DELETE FROM counts; INSERT INTO counts FROM fresh", _arrow(counts))
            self.status, self._changed = status, now
            self._results.clear()
        self._checked = time.monotonic()

    def _run(self, statements: str, fresh: pyarrow.Table) -> None:
        self.database.register("fresh", fresh)
        self.database.execute(statements)
        self.database.unregister("fresh")


def _arrow(rows: Sequence[Row]) -> pyarrow.Table:
    return pyarrow.table(dict(zip(rows[0]._fields, zip(*rows, strict=True), strict=True)))
