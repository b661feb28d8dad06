"""What people replied to the organiser's questions, and how those who replied alike did."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean, stdev

from cfvqa_core.analysis.accuracy import accuracy_of
from cfvqa_core.analysis.estimates import GroupResult, Mean, mean_of_people
from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.analysis.people import Rules, included_people, included_trials

LANGUAGE = "language"
"""Counted like a question. No question may take this id."""
FEWEST_SHOWN = 5
"""A stakeholder sees no figure about fewer people, where a reply could tell who they are."""
EVERYONE = ""
Counts = Mapping[str | None, int]
"""People by their reply; None for those who gave none."""

_REPLIES = f"""
    SELECT participant, value FROM (
        FROM replies UNION ALL SELECT participant, '{LANGUAGE}', language FROM people
    ) WHERE question = $1
"""


def count_replies(live: LiveResults, rules: Rules, question: str) -> dict[str, Counts]:
    """By group. In a within design, where people share all groups, under `EVERYONE`."""
    query = f"""SELECT arm, value, count(*)
        FROM ({included_people(rules)}) LEFT JOIN ({_REPLIES}) USING (participant) GROUP BY ALL"""
    within = live.study.settings.design == "within"
    found: dict[str, Counter[str | None]] = defaultdict(Counter)
    for arm, value, people in live.database.execute(query, [question]).fetchall():
        found[EVERYONE if within else arm][value] += people
    return dict(found)


def large_enough(counts: Counts, fewest: int) -> set[str]:
    """The replies that can be shown so that no figure about under `fewest` people follows.

    Totals are public, so what is hidden must be enough people too, or subtraction would give it.
    """
    shown = [reply for reply, people in counts.items() if reply is not None and people >= fewest]
    shown.sort(key=lambda reply: (-counts[reply], reply))
    everyone = sum(counts.values())
    while shown and 0 < everyone - sum(counts[reply] for reply in shown) < fewest:
        shown.pop()
    return set(shown)


def scale_mean(counts: Counts, steps: Sequence[str]) -> Mean | None:
    """The mean place on a scale, from 1."""
    places = [place for place, step in enumerate(steps, 1) for _ in range(counts.get(step, 0))]
    if not places:
        return None
    deviation = stdev(places) if len(places) > 1 else None
    return mean_of_people(fmean(places), deviation, len(places), (1, len(steps)))


def accuracy_by_reply(
    live: LiveResults, rules: Rules, question: str
) -> dict[str | None, list[GroupResult]]:
    """Under None are those who gave no reply."""
    trials = f"""SELECT * EXCLUDE (split), coalesce(value, '') AS split
        FROM ({included_trials(rules)}) LEFT JOIN ({_REPLIES}) USING (participant)"""
    return {reply or None: found for reply, found in accuracy_of(live, trials, [question]).items()}


def written_replies(live: LiveResults, rules: Rules, question: str) -> list[tuple[str, str]]:
    """The latest hundred, each with its writer's arm."""
    query = f"""SELECT arm, value FROM ({included_people(rules)}) JOIN ({_REPLIES}) USING (participant)
        WHERE value <> '' ORDER BY joined_at DESC LIMIT 100"""
    return live.database.execute(query, [question]).fetchall()
