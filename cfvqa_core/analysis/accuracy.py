"""Accuracy and time in detail: by outcome, by episode, by confidence, and by any other split."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from scipy.special import ndtri

from cfvqa_core.analysis.database import Records, records
from cfvqa_core.analysis.estimates import GroupResult, Mean, group_result, mean_of_people, moments
from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.analysis.people import Rules, included_trials


@dataclass(frozen=True)
class ByOutcome:
    """A group's responses and accuracy on each outcome, its d-prime and its criterion."""

    n_true: int
    n_false: int
    on_true: float | None
    on_false: float | None
    d_prime: float | None
    criterion: float | None


def split_accuracy(live: LiveResults, rules: Rules, split: str) -> dict[Any, list[GroupResult]]:
    """Normalized accuracy for each value of the SQL expression `split`."""
    return accuracy_of(live, included_trials(rules, split))


def pooled_accuracy(live: LiveResults, rules: Rules) -> list[GroupResult] | None:
    """Normalized accuracy that ignores the boxes."""
    return accuracy_of(live, f"SELECT * REPLACE ('' AS box) FROM ({included_trials(rules)})").get(0)


def accuracy_of(
    live: LiveResults, trials: str, parameters: Sequence[object] = ()
) -> dict[Any, list[GroupResult]]:
    """Every group's result in each split of a query of trials."""
    return {
        split: [group_result(groups, code) for code in live.study.settings.groups]
        for split, groups in moments(live.database, trials, parameters).items()
    }


def by_outcome(live: LiveResults, rules: Rules) -> dict[str, ByOutcome]:
    """By group. All figures are worked out within each box, then averaged.

    The rates behind d-prime get half a response added to each side, which keeps a perfect score
    finite.
    """
    boxes = records(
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
    return {
        code: _average_boxes([box for box in boxes if box["group"] == code])
        for code in live.study.settings.groups
    }


def _average_boxes(boxes: Records) -> ByOutcome:
    with_both = [box for box in boxes if box["n_true"] and box["n_false"]]
    counted = with_both or boxes
    scores = [(float(ndtri(box["hits"])), float(ndtri(box["false_alarms"]))) for box in with_both]
    return ByOutcome(
        n_true=sum(box["n_true"] for box in counted),
        n_false=sum(box["n_false"] for box in counted),
        on_true=_mean([box["on_true"] for box in counted]),
        on_false=_mean([box["on_false"] for box in counted]),
        d_prime=_mean([hit - alarm for hit, alarm in scores]),
        criterion=_mean([-(hit + alarm) / 2 for hit, alarm in scores]),
    )


def _mean(values: list[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return sum(known) / len(known) if known else None


def seconds_taken(live: LiveResults, rules: Rules) -> Records:
    """Each group's quartiles, as low, value and high."""
    return records(
        live.database,
        f"""
        SELECT "group", quartiles[1] / 1000 AS low, quartiles[2] / 1000 AS value, quartiles[3] / 1000 AS high
        FROM (SELECT "group", quantile_cont(ms, [0.25, 0.5, 0.75]) AS quartiles
            FROM ({included_trials(rules)}) GROUP BY ALL)
        """,
    )


def episodes_by_ease(live: LiveResults, rules: Rules) -> Records:
    """The easiest first. One right and one wrong guess are added, so that 9 of 10 beats 1 of 1."""
    return records(
        live.database,
        f"""
        SELECT episode, outcome, count(*) FILTER (guess = outcome) AS hits, count(*) AS responses
        FROM ({included_trials(rules)}) GROUP BY ALL
        ORDER BY (hits + 1) / (responses + 2) DESC, episode
        """,
    )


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
