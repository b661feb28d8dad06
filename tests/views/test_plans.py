from cfvqa_core.analysis.planner import propose
from cfvqa_core.study.settings import parse_settings
from cfvqa_core.views.plans import describe_plan, describe_proposal


def settings(**given):
    return parse_settings({"name": "a", "dataset": "b"} | given)


def test_a_crowd_is_told_that_the_pool_is_the_limit():
    assert "The pool is the limit" in describe_plan(settings(participants=5000))[2]


def test_two_people_are_told_that_they_are_too_few():
    assert "too few" in describe_plan(settings(participants=2))[0]


def test_a_proposal_states_its_difference_and_why_people_join_one_group():
    proposal = propose(settings(participants=12, groups=["EX-Lesson"]), 15)
    lines = describe_proposal(proposal)
    assert f"about {proposal.detectable * 100:.0f} points" in lines[0]
    assert "cannot be unlearnt" in " ".join(lines)
