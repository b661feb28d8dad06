import math
from dataclasses import astuple

import numpy as np
import pyarrow
import pytest
from fakes import fake_study
from responding import add_person

from cfvqa_core.analysis.database import new_database
from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.analysis.pilot import measure_pilot, measure_spread
from cfvqa_core.analysis.power import Spread
from cfvqa_core.participation.log.response_log import open_log
from cfvqa_core.participation.simulation import simulate

PLANTED = Spread(
    person=0.1, episode=0.05, episode_by_group=0.11, person_by_group=0.07, accuracy=0.55
)


def measured(within):
    rng, size = np.random.default_rng(0), 500
    person, episode = np.indices((size, size)).reshape(2, -1)
    group = (person + within * (episode // 2)) % 2
    chance = (
        PLANTED.accuracy
        + rng.normal(0, PLANTED.person, size)[person]
        + rng.normal(0, PLANTED.episode, size)[episode]
        + rng.normal(0, PLANTED.episode_by_group, (size, 2))[episode, group]
        + rng.normal(0, PLANTED.person_by_group, (size, 2))[person, group]
    )
    outcome = episode % 2 == 0
    guess = outcome == (rng.random(len(chance)) < chance)
    columns = {"participant": person, "episode": episode, "group": group}
    database = new_database()
    database.register("t", pyarrow.table(columns | {"outcome": outcome, "guess": guess}))
    return measure_spread(database, "SELECT *, '' AS box FROM t")


def test_a_within_pilot_recovers_each_planted_spread():
    *spreads, accuracy = astuple(measured(within=True))
    assert np.square(spreads) == pytest.approx(np.square(astuple(PLANTED)[:-1]), abs=0.002)
    assert accuracy == pytest.approx(PLANTED.accuracy, abs=0.02)


def test_a_between_pilot_recovers_how_much_people_differ_in_all():
    found = measured(within=False)
    whole = math.hypot(PLANTED.person, PLANTED.person_by_group)
    assert math.hypot(found.person, found.person_by_group) == pytest.approx(whole, abs=0.01)


def test_a_pilot_needs_six_people(workspace):
    study = fake_study(workspace, log := open_log(workspace), episodes=4, groups=["CG-NoExp"])
    for _ in range(5):
        add_person(log, study)
    assert LiveResults(study, log).compute(measure_pilot) is None
    add_person(log, study)
    assert LiveResults(study, log).compute(measure_pilot).people == 6


def test_simulated_responses_are_no_pilot(workspace):
    study = fake_study(workspace, log := open_log(workspace), episodes=2)
    simulate(study, log, 8)
    assert LiveResults(study, log, simulated=True).compute(measure_pilot) is None
