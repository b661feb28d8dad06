-- A study's responses as DuckDB holds them. The tables `episodes` and `tests` come from the frozen study.
CREATE OR REPLACE TABLE answers (
    participant TEXT, turn INT, kind TEXT, episode TEXT, "group" TEXT, guess BOOL, expected BOOL,
    ms INT, answered_at DOUBLE, confidence INT
);
CREATE OR REPLACE TABLE replies (participant TEXT, question TEXT, value TEXT);
CREATE OR REPLACE TABLE counts (event TEXT, arm TEXT, people INT);
-- Those who are new or have changed, until their answers have been read and they move to `people`.
CREATE OR REPLACE TABLE changed (
    id TEXT, arm TEXT, external_id TEXT, code TEXT, comment TEXT, joined_at DOUBLE, seen_at DOUBLE,
    finished_at DOUBLE, language TEXT, failed_understanding INT, excluded_because TEXT
);
CREATE OR REPLACE TABLE people AS
SELECT id AS participant, * EXCLUDE (id), 0 AS responses, 0 AS failed_checks,
    NULL::DOUBLE AS median_ms, false AS too_fast
FROM changed;
-- Those whose scores a reader may not see yet.
CREATE OR REPLACE TABLE held_back (participant TEXT);
-- Both tests. The table `tests` has the phase of each kind of answer, and its first turn in each group.
CREATE OR REPLACE VIEW scored AS
SELECT participant, "group", episode, outcome, guess, box, question_type, ms, answered_at, confidence,
    (turn - first_turn + 1)::INTEGER AS position, phase, card, taught
FROM answers JOIN tests USING (kind, "group") JOIN episodes USING (episode)
ANTI JOIN held_back USING (participant);
CREATE OR REPLACE VIEW trials AS FROM scored WHERE phase = 'after';
