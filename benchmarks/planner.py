"""Whether the planner's proposals keep their promise: `python benchmarks/planner.py`.

People get their groups and episodes from the real assignment, and the real estimator judges each
run. Each run draws new people and a new pool with the planner's spreads, so nothing here is about
real people.
"""

import argparse
import random
import tempfile
from collections import Counter
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
from intervals import RUNS_AT_ONCE, judge
from running import demo_copy

from cfvqa_core.analysis.planner import propose
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.participation.assignment import arms, choose_arm, draw_plan
from cfvqa_core.participation.log.schema import write_plan
from cfvqa_core.study.frozen import Study
from cfvqa_core.study.settings import Settings, parse_settings

COMPARISONS = (
    ["CF-Grad"],
    ["EX-Lesson"],
    ["CG-NoExp", "EX-Lesson", "EX-Heatmap"],
    ["CG-NoExp", "CF-AltImg", "CF-Grad"],
)


def shaped_like(demo: Study, settings: Settings) -> Study:
    """A study with these settings, whose episodes are numbered and alternate in outcome."""
    first = demo.episodes.pool[0]
    pool = tuple(replace(first, id=str(n), outcome=n % 2 == 1) for n in range(settings.pool))
    manifest = replace(demo.manifest, settings=settings)
    return replace(demo, manifest=manifest, episodes=replace(demo.episodes, pool=pool))


def assign(study: Study, rng: random.Random) -> np.ndarray:
    """The person, group and episode of every response. Groups 1 and 0 are the main contrast."""
    settings, filled, plans, rows = study.settings, Counter(), [], []
    tested, against = settings.main_contrast
    order = list(dict.fromkeys([against, tested, *settings.groups]))
    for person in range(settings.participants):
        arm = choose_arm(settings, filled, rng)
        filled[arm] += 1
        plan = draw_plan(study, arms(settings)[arm], plans, rng)
        plans.append(write_plan(plan))
        scored = [turn for turn in plan if turn.kind == "episode"]
        rows += [(person, order.index(turn.group), int(turn.episode)) for turn in scored]
    return np.array(rows).T


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--people", type=int, nargs="+", default=[8, 12, 30])
    parser.add_argument("--minutes", type=int, nargs="+", default=[5, 15])
    options = parser.parse_args()
    draws, noise = random.Random(options.seed), np.random.default_rng(options.seed)
    with tempfile.TemporaryDirectory() as folder:
        demo = demo_copy(Workspace.find(Path(folder)), "planned")
    print("people minutes design  groups episodes pool difference  power  false verdicts")
    for people, minutes, groups in product(options.people, options.minutes, COMPARISONS):
        given = {"name": "b", "dataset": "b", "groups": groups, "participants": people}
        proposal = propose(parse_settings(given), minutes)
        settings, effect = proposal.settings, proposal.detectable
        false, found = [], []
        for _ in range(options.runs // RUNS_AT_ONCE):
            responses = assign(shaped_like(demo, settings), draws)
            shape = (3, RUNS_AT_ONCE, responses.shape[1])
            person, group, episode = np.broadcast_to(responses[:, None], shape)
            false += [each.p < 0.05 for each in judge(person, group, episode, 0, noise)]
            found += [each.low > 0 for each in judge(person, group, episode, effect, noise)]
        print(
            f"{people:6} {minutes:7} {settings.design:7} {len(settings.groups):6} "
            f"{settings.episodes:8} {settings.pool:4} {effect:10.3f} {np.mean(found):6.1%} "
            f"{np.mean(false):15.1%}",
            flush=True,
        )


if __name__ == "__main__":
    main()
