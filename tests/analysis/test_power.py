from dataclasses import replace

import pytest

from cfvqa_core.analysis.power import Size, plan, power

SIZE = Size(people=30, groups=4, episodes=20, pool=40, within=False)


def test_the_detectable_difference_has_four_fifths_power():
    assert power(SIZE, plan(SIZE).detectable) == pytest.approx(0.8)


def test_the_people_needed_are_the_fewest_that_reach_that_power():
    needed = plan(SIZE, 0.1).needed
    one_fewer, enough = (replace(SIZE, people=people) for people in (needed - 1, needed))
    assert power(one_fewer, 0.1) < 0.8 <= power(enough, 0.1)


def test_a_within_design_detects_less_with_the_same_people():
    assert plan(replace(SIZE, within=True)).detectable < plan(SIZE).detectable
