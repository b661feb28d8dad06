"""Who came, how far they got, and who is left out of the results. No rule looks at accuracy."""

import time
from collections.abc import Iterable
from dataclasses import dataclass

from cfvqa_core.analysis.database import Records, records
from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.participation.assignment import arms, is_filled

Rules = frozenset[str]
BY_HAND = "by-hand"
_CONDITIONS = {
    "unfinished": "finished_at IS NULL",
    "failed-check": "failed_checks > 0",
    "too-fast": "too_fast",
    "failed-understanding": "failed_understanding > 0",
    BY_HAND: "excluded_because IS NOT NULL",
}
NOW_MINUTES = 5
SHOWN_TOGETHER = 3  # people


@dataclass(frozen=True)
class Headcount:
    finished: int
    counted: int
    """Those whose responses the results rest on."""
    excluded: int
    excluded_by: dict[str, int]
    """For each rule that left anyone out, and by hand. A person may be under several."""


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


def included_trials(rules: Iterable[str], split: str = "0", with_before: bool = False) -> str:
    """A query for the trials that count, with the expression `split` as a further column."""
    counted, view = included_people(rules), "scored" if with_before else "trials"
    return f"SELECT *, {split} AS split FROM {view} SEMI JOIN ({counted}) USING (participant)"


def status_of_people(abandon_minutes: float) -> str:
    """An expression on the people table."""
    active_since = time.time() - 60 * abandon_minutes
    return f"""CASE WHEN finished_at IS NOT NULL THEN 'finished'
        WHEN seen_at > {active_since} THEN 'in progress' ELSE 'dropped out' END"""


def people_by_arm(live: LiveResults, rules: Rules) -> Records:
    """A row for each arm, then their total under the arm None."""
    status = status_of_people(live.study.settings.abandon_minutes)
    return records(
        live.database,
        f"""
        WITH everyone AS (
            SELECT arm, {status} AS status, {excluded(rules)} AS excluded, 1 AS n FROM people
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


def exclusions(live: LiveResults, rules: Rules) -> Records:
    """Who is left out, with their `reasons`. No rule is held against someone still answering."""
    status = status_of_people(live.study.settings.abandon_minutes)
    settled = "true" if live.status.state == "closed" else f"{status} <> 'in progress'"
    reasons = [
        f"if({condition} AND {'true' if rule == BY_HAND else settled}, '{rule}', NULL)"
        for rule, condition in _CONDITIONS.items()
        if rule in rules
    ]
    return records(
        live.database,
        f"""
        SELECT participant, external_id, excluded_because,
            [reason FOR reason IN [{", ".join(reasons)}] IF reason IS NOT NULL] AS reasons
        FROM people WHERE len(reasons) > 0 ORDER BY joined_at DESC
        """,
    )


def headcount(live: LiveResults, rules: Rules) -> Headcount:
    query = f"""SELECT count(finished_at), count(*) FILTER (responses > 0 AND NOT {excluded(rules)})
        FROM people"""
    ((finished, counted),) = live.database.execute(query).fetchall()
    left_out = live.shared(exclusions, rules)
    by_rule = {rule: sum(rule in each["reasons"] for each in left_out) for rule in _CONDITIONS}
    return Headcount(
        finished, counted, len(left_out), {rule: n for rule, n in by_rule.items() if n}
    )


def places_filled(live: LiveResults) -> dict[str, int]:
    """Finished people by arm, less those whose place an open study gives out again."""
    refills = live.status.state == "open" and not live.simulated
    keeping = included_people(live.study.settings.exclude if refills else ())
    query = f"SELECT arm, count(finished_at) FROM ({keeping}) GROUP BY arm"
    return dict.fromkeys(arms(live.study.settings), 0) | dict(
        live.database.execute(query).fetchall()
    )


class StakeholdersResults(LiveResults):
    """A score that moved as each colleague finished would give theirs away. So while the study is
    open and short of people, a group's finishers are added several at a time, and so are its last."""

    def _feed(self) -> None:
        super()._feed()
        if self._results:  # nothing has changed
            return
        self.database.execute("DELETE FROM held_back")
        settings, filled = self.study.settings, places_filled(self)
        if self.status.state != "open" or is_filled(filled, settings.participants):
            return
        # In a within design, everyone is in every group.
        group, groups = ("arm", len(filled)) if settings.design == "between" else ("''", 1)
        self.database.execute(
            f"""
            INSERT INTO held_back
            WITH finishers AS (
                SELECT {group} AS part, finished_at,
                    row_number() OVER (PARTITION BY part ORDER BY finished_at) AS nth
                FROM ({included_people(study_rules(self))}) WHERE finished_at IS NOT NULL
            )
            SELECT participant FROM people WHERE NOT EXISTS (
                FROM finishers
                WHERE part = {group} AND finishers.finished_at >= people.finished_at
                    AND nth % $together = 0 AND nth + $together <= $places
            )
            """,
            {"together": SHOWN_TOGETHER, "places": settings.participants // groups},
        )


def count_held_back(live: LiveResults) -> int:
    """People who count, but are not in the scores yet."""
    query = f"""SELECT count(*) FROM ({included_people(study_rules(live))})
        SEMI JOIN held_back USING (participant) WHERE responses > 0"""
    return int(live.database.execute(query).fetchall()[0][0])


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


def taking_part_now(live: LiveResults) -> int:
    """Those who have not finished, and did something in the last few minutes."""
    since = time.time() - 60 * min(NOW_MINUTES, live.study.settings.abandon_minutes)
    query = "SELECT count(*) FROM people WHERE finished_at IS NULL AND seen_at > ?"
    return int(live.database.execute(query, [since]).fetchall()[0][0])


def excluded_by_hand(live: LiveResults) -> dict[str, str]:
    """The organiser's reason, by participant."""
    query = """SELECT participant, excluded_because FROM people
        WHERE excluded_because IS NOT NULL ORDER BY joined_at"""
    return dict(live.database.execute(query).fetchall())


def find_people(live: LiveResults, search: str, most: int) -> Records:
    """The latest who are not excluded by hand, and whose id, outside id or code holds `search`.

    Scores are left out, so that nobody is excluded for theirs.
    """
    return records(
        live.database,
        f"""
        SELECT participant, external_id, code, joined_at, median_ms, comment,
            {status_of_people(live.study.settings.abandon_minutes)} AS status
        FROM people
        WHERE excluded_because IS NULL
            AND contains(lower(concat_ws(' ', 'p' || participant, external_id, code)), lower(?))
        ORDER BY joined_at DESC LIMIT ?
        """,
        [search.strip(), most],
    )


def comments(live: LiveResults) -> list[str]:
    query = "SELECT comment FROM people WHERE comment <> '' ORDER BY finished_at DESC LIMIT 100"
    return [text for (text,) in live.database.execute(query).fetchall()]
