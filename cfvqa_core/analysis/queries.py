"""The DuckDB queries behind the detailed results."""

import time
from typing import Any

from scipy.special import ndtri

from cfvqa_core.analysis.database import records
from cfvqa_core.analysis.estimates import GroupResult, group_result, moments
from cfvqa_core.analysis.live import LiveResults, Rules, excluded, included_trials
from cfvqa_core.participation.assignment import arms

Records = list[dict[str, Any]]


def split_accuracy(
    live: LiveResults, rules: Rules, split: str, pooled: bool = False
) -> dict[Any, list[GroupResult]]:
    """Normalized accuracy for each value of the expression `split`; `pooled` ignores the boxes."""
    trials = included_trials(rules, split)
    found = moments(
        live.database, f"SELECT * REPLACE ('' AS box) FROM ({trials})" if pooled else trials
    )
    return {
        value: [group_result(groups, code) for code in live.study.settings.groups]
        for value, groups in found.items()
    }


def by_outcome(live: LiveResults, rules: Rules) -> dict[str, dict[str, Any]]:
    """For each group: responses and accuracy on each outcome, d-prime and criterion.

    All are worked out within each box, then averaged. The rates behind d-prime get half a response
    added to each side, which keeps a perfect score finite.
    """
    cells = records(
        live.database,
        f"""
        SELECT "group", count(*) FILTER (outcome) AS n_true, count(*) FILTER (NOT outcome) AS n_false,
            avg(guess::INT) FILTER (outcome) AS on_true,
            avg((NOT guess)::INT) FILTER (NOT outcome) AS on_false,
            (count(*) FILTER (outcome AND guess) + 0.5) / (n_true + 1) AS hits,
            (count(*) FILTER (NOT outcome AND guess) + 0.5) / (n_false + 1) AS false_alarms
        FROM ({included_trials(rules)}) GROUP BY "group", box
        """,
    )
    found = {}
    for code in live.study.settings.groups:
        own = [cell for cell in cells if cell["group"] == code]
        whole = [cell for cell in own if cell["n_true"] and cell["n_false"]]
        scores = [
            (float(ndtri(cell["hits"])), float(ndtri(cell["false_alarms"]))) for cell in whole
        ]
        found[code] = {
            "n_true": sum(cell["n_true"] for cell in whole or own),
            "n_false": sum(cell["n_false"] for cell in whole or own),
            "on_true": _mean([cell["on_true"] for cell in whole or own]),
            "on_false": _mean([cell["on_false"] for cell in whole or own]),
            "d_prime": _mean([hit - alarm for hit, alarm in scores]),
            "criterion": _mean([-(hit + alarm) / 2 for hit, alarm in scores]),
        }
    return found


def _mean(values: list[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return sum(known) / len(known) if known else None


def seconds_taken(live: LiveResults, rules: Rules) -> Records:
    return records(
        live.database,
        f"""
        SELECT "group", quartiles[1] / 1000 AS low, quartiles[2] / 1000 AS value, quartiles[3] / 1000 AS high
        FROM (SELECT "group", quantile_cont(ms, [0.25, 0.5, 0.75]) AS quartiles
            FROM ({included_trials(rules)}) GROUP BY ALL)
        """,
    )


def episodes_by_ease(live: LiveResults, rules: Rules) -> Records:
    """The easiest first."""
    return records(
        live.database,
        f"""
        SELECT episode, avg((guess = outcome)::INT) AS accuracy, count(*) AS responses
        FROM ({included_trials(rules)}) GROUP BY ALL ORDER BY accuracy DESC, responses DESC, episode
        """,
    )


def status_of_people(live: LiveResults) -> str:
    """An expression on the people table."""
    active_since = time.time() - 60 * live.study.settings.abandon_minutes
    return f"""CASE WHEN finished_at IS NOT NULL THEN 'finished'
        WHEN seen_at > {active_since} THEN 'in progress' ELSE 'dropped out' END"""


def people_by_arm(live: LiveResults, rules: Rules) -> Records:
    """A row for each arm, then their total under the arm None."""
    return records(
        live.database,
        f"""
        WITH everyone AS (
            SELECT arm, {status_of_people(live)} AS status, {excluded(rules)} AS excluded, 1 AS n FROM people
            UNION ALL SELECT arm, 'withdrew', NULL, people FROM counts WHERE event = 'withdrew'
            UNION ALL SELECT unnest($1), NULL, NULL, 0
        )
        SELECT arm, sum(n) AS consented, sum(if(status = 'withdrew', n, 0)) AS withdrew,
            sum(if(status = 'in progress', n, 0)) AS in_progress,
            sum(if(status = 'dropped out', n, 0)) AS dropped_out,
            sum(if(status = 'finished', n, 0)) AS finished,
            sum(if(excluded, n, 0)) AS excluded, sum(if(NOT excluded, n, 0)) AS analysed
        FROM everyone GROUP BY ROLLUP (arm) ORDER BY list_position($1, arm) NULLS LAST
        """,
        [list(arms(live.study.settings))],
    )


def arrivals(live: LiveResults) -> dict[str, int]:
    (found,) = records(
        live.database,
        """
        SELECT greatest(arrivals, declined + consented) AS arrived, declined,
            arrived - declined - consented AS undecided, consented
        FROM (
            SELECT coalesce(sum(people) FILTER (event = 'arrived'), 0) AS arrivals,
                coalesce(sum(people) FILTER (event = 'declined'), 0) AS declined,
                coalesce(sum(people) FILTER (event = 'withdrew'), 0)
                    + (SELECT count(*) FROM people) AS consented
            FROM counts
        )
        """,
    )
    return found


def comments(live: LiveResults) -> list[str]:
    query = "SELECT comment FROM people WHERE comment <> '' ORDER BY finished_at DESC LIMIT 100"
    return [text for (text,) in live.database.execute(query).fetchall()]
