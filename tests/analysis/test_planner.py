from dataclasses import replace

import pytest

from cfvqa_core import UserError
from cfvqa_core.analysis.planner import CLOSE_ENOUGH, propose
from cfvqa_core.analysis.power import Size, Spread, detectable
from cfvqa_core.participation.arrival import minutes_for
from cfvqa_core.study.settings import parse_settings


def wish(people, *groups, **more):
    given = {"name": "a", "dataset": "b", "participants": people, "groups": list(groups)}
    return parse_settings(given | more)


@pytest.mark.parametrize("groups", [["CF-Grad"], ["EX-Lesson"], ["CG-NoExp", "CF-Grad", "CF-HAT"]])
@pytest.mark.parametrize(
    ("people", "minutes", "most_pool"), [(1, 2, 3), (12, 10, 31), (900, 90, 900)]
)
def test_a_proposal_is_valid_and_fits_the_minutes_and_the_data(groups, people, minutes, most_pool):
    proposal = propose(wish(people, *groups), minutes, most_pool)
    settings = parse_settings(proposal.settings.model_dump())
    assert minutes_for(settings) <= minutes
    assert settings.pool <= most_pool


def test_no_design_that_fits_detects_much_less():
    proposal = propose(wish(12, "CG-NoExp", "CF-Grad"), 5)
    rivals = [
        Size(12, 2, episodes, pool, within)
        for episodes in (12, 20)
        for pool in (20, 60, 120)
        for within in (False, True)
    ]
    assert proposal.detectable <= min(map(detectable, rivals)) + CLOSE_ENOUGH


def test_everyone_meets_every_group_unless_there_is_a_lesson():
    assert propose(wish(12, "CF-Grad"), 10).settings.design == "within"
    assert propose(wish(12, "CF-Grad", "EX-Lesson"), 10).settings.design == "between"


@pytest.mark.parametrize(
    ("task", "group", "control"),
    [("correctness", "CF-Grad", "CG-NoExp"), ("answer-change", "Counterfactual", "Baseline")],
)
def test_a_lone_group_is_compared_with_no_examples(task, group, control):
    assert propose(wish(12, group, task=task), 10).settings.main_contrast == (group, control)


def test_a_group_that_would_leave_too_few_in_each_is_left_out():
    proposal = propose(wish(8, "CG-NoExp", "EX-Lesson", "CF-Grad"), 10)
    assert (proposal.settings.groups, proposal.left_out) == (
        ["CG-NoExp", "EX-Lesson"],
        ("CF-Grad",),
    )


def test_a_small_data_set_is_named_as_the_limit():
    assert propose(wish(30, "CF-Grad"), 15, most_pool=20).limited_by_data
    assert not propose(wish(30, "CF-Grad"), 15).limited_by_data


def test_too_few_minutes_are_refused_with_the_least_that_would_do():
    with pytest.raises(UserError, match="takes 2 minutes"):
        propose(wish(12, "EX-Lesson"), 1)


def test_people_who_differ_more_make_a_difference_harder_to_detect():
    varied = propose(wish(12, "EX-Lesson"), 10, spread=replace(Spread(), person=0.15))
    assert varied.detectable > propose(wish(12, "EX-Lesson"), 10).detectable + 0.05


@pytest.mark.parametrize(("minutes", "most_pool"), [(7, 5), (15, 31), (15, 500), (120, 500)])
def test_teaching_gets_two_like_tests_and_no_control_group(minutes, most_pool):
    proposal = propose(wish(12, "EX-Training", before=2), minutes, most_pool)
    settings = parse_settings(proposal.settings.model_dump())
    assert settings.groups == ["EX-Training"] and 0 <= settings.episodes - settings.before <= 2
    assert minutes_for(settings) <= minutes and settings.pool <= most_pool


def test_a_before_test_that_several_groups_were_given_is_kept():
    settings = propose(wish(24, "CG-NoExp", "CF-Grad", before=10), 10).settings
    assert (settings.design, settings.before, minutes_for(settings)) == ("between", 10, 10)
