"""Who is left out of the results, as SQL. No rule looks at accuracy."""

from collections.abc import Iterable

from cfvqa_core.analysis.live import LiveResults

Rules = frozenset[str]
_CONDITIONS = {
    "unfinished": "finished_at IS NULL",
    "failed-check": "failed_checks > 0",
    "too-fast": "coalesce(median_ms < getvariable('fastest_ms'), false)",
}


def declared_rules(live: LiveResults) -> Rules:
    return frozenset(live.study.settings.exclude)


def excluded(rules: Iterable[str]) -> str:
    """A condition on the people table."""
    conditions = [_CONDITIONS[rule] for rule in rules]
    return f"({' OR '.join(conditions) or 'false'})"


def included_trials(rules: Iterable[str], split: str = "0") -> str:
    """A query for the trials that count, with the expression `split` as a further column."""
    left_out = f"FROM people WHERE {excluded(rules)}"
    return f"SELECT *, {split} AS split FROM trials ANTI JOIN ({left_out}) USING (participant)"
