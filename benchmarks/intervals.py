"""Whether the intervals and the planner tell the truth: `python benchmarks/intervals.py`.

Each run draws new people and a new pool of 40, with the planner's spreads, and each person answers
20 episodes. The true effect is the mean over possible people and episodes.
"""

import argparse
from itertools import product

import numpy as np
import pyarrow

from cfvqa_core.analysis.database import new_database
from cfvqa_core.analysis.estimates import Contrast, contrast, moments
from cfvqa_core.analysis.power import Size, Spread, plan, power
from cfvqa_core.study.settings import Settings, parse_settings

SPREAD, POOL = Spread(), 40
RUNS_AT_ONCE = 250


def simulate(
    settings: Settings, effect: float, runs: int, rng: np.random.Generator
) -> list[Contrast]:
    people, each = settings.participants, settings.episodes
    run, person, turn = np.indices((runs, people, each))
    # Episodes alternate in outcome, and people go round a shuffled pool, which covers it evenly.
    if settings.design == "between":
        group, place = person % 2, person // 2 * each + turn
    else:
        group, place = (person + turn * 2 // each) % 2, person // 2 * each + turn
    rounds = rng.random((runs, place.max() // POOL + 1, 2, POOL // 2)).argsort(-1)
    episode = rounds[run, place // POOL, place % 2, place % POOL // 2] * 2 + place % 2
    return judge(*(each.reshape(runs, -1) for each in (person, group, episode)), effect, rng)


def judge(
    person: np.ndarray,
    group: np.ndarray,
    episode: np.ndarray,
    effect: float,
    rng: np.random.Generator,
) -> list[Contrast]:
    """Group 1 against group 0, in each run. The arrays have a row for each run."""
    runs, people, groups, pool = len(person), person.max() + 1, group.max() + 1, episode.max() + 1
    run = np.indices(person.shape)[0]
    chance = (
        SPREAD.accuracy
        + effect * ((group == 1) - 0.5)
        + rng.normal(0, SPREAD.person, (runs, people))[run, person]
        + rng.normal(0, SPREAD.episode, (runs, pool))[run, episode]
        + rng.normal(0, SPREAD.episode_by_group, (runs, pool, groups))[run, episode, group]
        + rng.normal(0, SPREAD.person_by_group, (runs, people, groups))[run, person, group]
    )
    outcome = episode % 2 == 1
    guess = outcome == (rng.random(chance.shape) < chance)
    columns = {
        "split": run,
        "g": group,
        "participant": person,
        "episode": episode,
        "outcome": outcome,
        "guess": guess,
    }
    database = new_database()
    database.register(
        "trials", pyarrow.table({name: values.ravel() for name, values in columns.items()})
    )
    found = moments(database, "SELECT *, g::TEXT AS \"group\", '' AS box FROM trials")
    return [contrast(groups, "1", "0") for groups in found.values()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng = np.random.default_rng(options.seed)
    print("design   a group  false verdicts  effect  coverage  power  planner's power")
    for design, size in product(("between", "within"), (6, 100)):
        given = {"name": "b", "dataset": "b", "groups": ["CG-RandIQ", "CF-Grad"]}
        settings = parse_settings(given | {"design": design, "participants": 2 * size})
        effect = plan(Size.of(settings)).detectable or 0
        null, real = (
            [
                c
                for _ in range(options.runs // RUNS_AT_ONCE)
                for c in simulate(settings, size, RUNS_AT_ONCE, rng)
            ]
            for size in (0, effect)
        )
        false = np.mean([c.p < 0.05 for c in null])
        covered = np.mean([c.low <= effect <= c.high for c in real])
        found = np.mean([c.low > 0 for c in real])
        print(
            f"{design:8} {size:7} {false:15.1%} {effect:7.3f} {covered:9.1%} {found:6.1%} "
            f"{power(Size.of(settings), effect):16.1%}"
        )


if __name__ == "__main__":
    main()
