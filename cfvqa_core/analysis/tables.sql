-- A study's responses as DuckDB holds them. The table `episodes` comes from the frozen study.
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
CREATE OR REPLACE VIEW trials AS
SELECT participant, "group", episode, outcome, guess, box, question_type, ms, answered_at, confidence,
    turn - {practice} + 1 AS position
FROM answers JOIN episodes USING (episode) WHERE kind = 'episode';
