"""Who is left out of the results, as SQL. No rule looks at accuracy."""

from collections.abc import Iterable

from cfvqa_core.analysis.live import LiveResults

Rules = frozenset[str]
BY_HAND = "by-hand"
_CONDITIONS = {
    "unfinished": "finished_at IS NULL",
    "failed-check": "failed_checks > 0",
    "too-fast": "too_fast",
    "failed-understanding": "failed_understanding > 0",
    BY_HAND: "excluded_because IS NOT NULL",
}


def with_hand(rules: Iterable[str]) -> Rules:
    return frozenset({*rules, BY_HAND})


def study_rules(live: LiveResults) -> Rules:
    """Those declared before launch, and the organiser's exclusions by hand."""
    return with_hand(live.study.settings.exclude)


def excluded(rules: Iterable[str]) -> str:
    """A condition on the people table."""
    conditions = [_CONDITIONS[rule] for rule in rules]
    return f"({' OR '.join(conditions) or 'false'})"


def included_people(rules: Iterable[str]) -> str:
    return f"FROM people WHERE NOT {excluded(rules)}"


def included_trials(rules: Iterable[str], split: str = "0") -> str:
    """A query for the trials that count, with the expression `split` as a further column."""
    counted = included_people(rules)
    return f"SELECT *, {split} AS split FROM trials SEMI JOIN ({counted}) USING (participant)"
