"""How much people and episodes really differ, measured in a study that has been run."""

from dataclasses import dataclass

from cfvqa_core.analysis.database import Database
from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.analysis.people import included_trials, study_rules
from cfvqa_core.analysis.power import Spread

FEWEST_PEOPLE = 6
# A residual is a hit less its cell's accuracy. Squaring the sum of a cluster's residuals adds up
# the products of all its ordered pairs, each response with itself included.
_SUMS = """
WITH residuals AS MATERIALIZED (
    SELECT "group", participant, episode, hit - avg(hit) OVER (PARTITION BY "group", box, outcome) AS r
    FROM (SELECT *, (guess = outcome)::INT AS hit FROM ({trials}))
),
clusters AS (
    SELECT grouping(participant, episode, "group") AS kind, sum(r) AS total, sum(r * r) AS squares,
        count(*) AS n
    FROM residuals
    GROUP BY GROUPING SETS (
        (participant, "group"), (participant), (episode, "group"), (episode), ("group"), ()
    )
)
SELECT kind, sum(total * total - squares), sum(n::DOUBLE * (n - 1)) FROM clusters GROUP BY kind
"""
# What `grouping` gives: a bit for each of participant, episode and group that is left out.
_PERSON_IN_GROUP, _PERSON, _EPISODE_IN_GROUP, _EPISODE, _GROUP, _ALL = range(2, 8)


@dataclass(frozen=True)
class Pilot:
    spread: Spread
    people: int


@dataclass(frozen=True)
class _Pairs:
    """Pairs of different responses: the sum of their residuals' products, and their number."""

    products: float
    count: float

    def __sub__(self, other: "_Pairs") -> "_Pairs":
        return _Pairs(self.products - other.products, self.count - other.count)

    def beyond(self, unrelated: "_Pairs") -> float | None:
        """How much more alike these pairs are than pairs that share nothing: a variance."""
        if not self.count or not unrelated.count:
            return None
        return self.products / self.count - unrelated.products / unrelated.count


def measure_pilot(live: LiveResults) -> Pilot | None:
    """None while too few people have been analysed. Simulated responses measure nothing."""
    trials = included_trials(study_rules(live))
    query = f"SELECT count(DISTINCT participant) FROM ({trials})"
    ((people,),) = live.database.execute(query).fetchall()
    if live.simulated or people < FEWEST_PEOPLE:
        return None
    return Pilot(measure_spread(live.database, trials), people)


def measure_spread(database: Database, trials: str) -> Spread:
    """By the method of moments. What the design cannot show keeps its assumed value or share."""
    rows = database.execute(_SUMS.replace("{trials}", trials)).fetchall()
    pairs = {kind: _Pairs(products, count) for kind, products, count in rows}
    person, episode = pairs[_PERSON_IN_GROUP], pairs[_EPISODE_IN_GROUP]
    unrelated = pairs[_GROUP] - person - episode
    person_across, episode_across = pairs[_PERSON] - person, pairs[_EPISODE] - episode
    unrelated_across = pairs[_ALL] - pairs[_GROUP] - person_across - episode_across
    person_spread, person_by_group = _divide(
        person.beyond(unrelated),
        person_across.beyond(unrelated_across),
        (Spread.person, Spread.person_by_group),
    )
    episode_spread, episode_by_group = _divide(
        episode.beyond(unrelated),
        episode_across.beyond(unrelated_across),
        (Spread.episode, Spread.episode_by_group),
    )
    query = f"SELECT avg((guess = outcome)::INT) FROM ({trials})"
    ((accuracy,),) = database.execute(query).fetchall()
    return Spread(person_spread, episode_spread, episode_by_group, person_by_group, accuracy)


def _divide(
    whole: float | None, across_groups: float | None, assumed: tuple[float, float]
) -> tuple[float, float]:
    """A variance as two standard deviations: what holds across groups, and the rest."""
    if whole is None:
        return assumed
    whole = max(whole, 0.0)
    if across_groups is None:
        across_groups = whole * assumed[0] ** 2 / (assumed[0] ** 2 + assumed[1] ** 2)
    shared = min(max(across_groups, 0.0), whole)
    return shared**0.5, (whole - shared) ** 0.5
