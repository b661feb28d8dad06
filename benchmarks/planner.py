"""Whether the planner and the intervals keep their promises: `python benchmarks/planner.py`.

People get their groups and episodes from the real assignment, and the real estimator judges each
run. Each run draws new people and a new pool with the planner's spreads, so nothing here is about
real people.
"""

import argparse
import random
from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow

from cfvqa_core.analysis.database import new_database
from cfvqa_core.analysis.estimates import BEFORE, Contrast, Gain, contrast, gain, moments
from cfvqa_core.analysis.planner import propose
from cfvqa_core.analysis.power import ASSUMED
from cfvqa_core.api.demo import shipped_study
from cfvqa_core.participation.assignment import arms, choose_arm, draw_plan
from cfvqa_core.participation.log.schema import SCORED, write_plan
from cfvqa_core.study.settings import Settings, parse_settings

RUNS_AT_ONCE = 250
# People, minutes, groups and the before-test. The planner sizes that of a lone group itself.
WISHES = (
    (4, 15, ["EX-Training"], 2),
    (12, 10, ["EX-Training"], 2),
    (12, 15, ["EX-Training"], 2),
    (30, 15, ["EX-Training"], 2),
    (100, 10, ["EX-Training"], 2),
    (8, 15, ["CG-NoExp", "EX-Training"], 12),
    (12, 15, ["CG-NoExp", "EX-Training"], 12),
    (30, 15, ["CG-NoExp", "EX-Training"], 24),
    (100, 10, ["CG-NoExp", "EX-Training"], 12),
    (12, 15, ["CG-NoExp", "EX-Lesson"], 0),
    (12, 5, ["CG-NoExp", "CF-Grad"], 0),
    (30, 5, ["CG-NoExp", "CF-AltImg", "CF-Grad"], 0),
)


def assign(settings: Settings, rng: random.Random) -> np.ndarray:
    """The person, group, phase and episode of every response. Group 1 is tested, against 0."""
    demo = shipped_study("correctness")
    first = demo.episodes.pool[0]
    pool = tuple(replace(first, id=str(n), outcome=n % 2 == 1) for n in range(settings.pool))
    manifest = replace(demo.manifest, settings=settings)
    study = replace(demo, manifest=manifest, episodes=replace(demo.episodes, pool=pool))
    tested, against = settings.main_contrast or (settings.groups[0], "")
    order = list(dict.fromkeys([against, tested, *settings.groups]))
    filled, plans, rows = Counter(dict.fromkeys(arms(settings), 0)), [], []
    for person in range(settings.participants):
        arm = choose_arm(filled, rng)
        filled[arm] += 1
        plan = draw_plan(study, arms(settings)[arm], plans, rng)
        plans.append(write_plan(plan))
        rows += [
            (person, order.index(turn.group), turn.kind == "episode", int(turn.episode))
            for turn in plan
            if turn.kind in SCORED
        ]
    return np.array(rows).T


def judge(responses: np.ndarray, effect: float, rng: np.random.Generator) -> list[Contrast | Gain]:
    """The main result of each run. People and episodes differ anew in each group and each phase."""
    run = np.arange(RUNS_AT_ONCE)[:, None]
    person, group, is_after, episode = responses
    condition = 2 * group + is_after

    def noise(deviation: float, *by: np.ndarray) -> np.ndarray:
        sizes = [RUNS_AT_ONCE, *(each.max() + 1 for each in by)]
        return rng.normal(0, deviation, sizes)[run, *by]

    chance = (
        ASSUMED.accuracy
        + effect * (((group == 1) & (is_after == 1)) - 0.5)
        + noise(ASSUMED.person, person)
        + noise(ASSUMED.episode, episode)
        + noise(ASSUMED.episode_by_group, episode, condition)
        + noise(ASSUMED.person_by_group, person, condition)
    )
    outcome = episode % 2 == 1
    guess = outcome == (rng.random(chance.shape) < chance)
    names = ("split", "participant", "g", "is_after", "episode", "outcome", "guess")
    columns = np.broadcast_arrays(run, person, group, is_after, episode, outcome, guess)
    database = new_database()
    database.register("trials", pyarrow.table([each.ravel() for each in columns], names=names))
    query = f"""SELECT *, g || if(is_after = 1, '', '{BEFORE}') AS "group", '' AS box FROM trials"""
    is_alone = group.min() == 1
    found = moments(database, query).values()
    return [gain(groups, "1") if is_alone else contrast(groups, "1", "0") for groups in found]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    draws, noise = random.Random(options.seed), np.random.default_rng(options.seed)
    print("people minutes groups design  before after pool detects  power coverage false verdicts")
    for people, minutes, groups, before in WISHES:
        given = {"name": "b", "dataset": "b", "groups": groups, "before": before}
        proposal = propose(parse_settings(given | {"participants": people}), minutes)
        settings, effect = proposal.settings, proposal.detectable
        null, real = [], []
        for _ in range(options.runs // RUNS_AT_ONCE):
            responses = assign(settings, draws)
            null += judge(responses, 0, noise)
            real += judge(responses, effect, noise)
        found = np.mean([each.low > 0 for each in real])
        covered = np.mean([each.low <= effect <= each.high for each in real])
        false = np.mean([not each.low <= 0 <= each.high for each in null])
        print(
            f"{people:6} {minutes:7} {len(settings.groups):6} {settings.design:7} {settings.before:6} "
            f"{settings.episodes:5} {settings.pool:4} {effect:7.3f} {found:6.1%} {covered:8.1%} "
            f"{false:14.1%}",
            flush=True,
        )


if __name__ == "__main__":
    main()
