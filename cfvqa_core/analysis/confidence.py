"""Whether people know when they know."""

from cfvqa_core.analysis.database import Records, records
from cfvqa_core.analysis.estimates import Mean, mean_of_people
from cfvqa_core.analysis.exclusions import Rules, included_trials
from cfvqa_core.analysis.live import LiveResults


def accuracy_by_confidence(live: LiveResults, rules: Rules) -> Records:
    """The plain share of right guesses, for each group and level."""
    return records(
        live.database,
        f"""
        SELECT "group", confidence, avg((guess = outcome)::INT) AS accuracy, count(*) AS responses
        FROM ({included_trials(rules)}) WHERE confidence IS NOT NULL GROUP BY ALL ORDER BY ALL
        """,
    )


def self_knowledge(live: LiveResults, rules: Rules) -> dict[str, Mean]:
    """By group: the chance that a person was surer of a right guess than of a wrong one.

    Ties count half, so a habit of being sure earns nothing. Only people with both count.
    """
    query = f"""
        WITH levels AS (
            SELECT "group", participant, confidence, count(*) FILTER (guess = outcome) AS hits,
                count(*) FILTER (guess <> outcome) AS misses
            FROM ({included_trials(rules)}) WHERE confidence IS NOT NULL GROUP BY ALL
        ),
        ranked AS (
            SELECT *, sum(misses) OVER (PARTITION BY "group", participant ORDER BY confidence)
                - misses / 2 AS less_sure_misses
            FROM levels
        ),
        scores AS (
            SELECT "group", sum(hits * less_sure_misses) / (sum(hits) * sum(misses)) AS score
            FROM ranked GROUP BY "group", participant HAVING sum(hits) > 0 AND sum(misses) > 0
        )
        SELECT "group", avg(score), stddev_samp(score), count(*) FROM scores GROUP BY ALL
    """
    return {
        group: mean_of_people(mean, deviation, people, (0, 1))
        for group, mean, deviation, people in live.database.execute(query).fetchall()
    }
