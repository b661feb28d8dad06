from cfvqa_core.reporting.plans import describe_plan
from cfvqa_core.study.settings import parse_settings


def settings(**given):
    return parse_settings({"name": "a", "dataset": "b"} | given)


def test_a_crowd_is_told_that_the_pool_is_the_limit():
    assert "The pool is the limit" in describe_plan(settings(participants=5000), 0.02)[1]


def test_two_people_are_told_that_they_are_too_few():
    assert "too few" in describe_plan(settings(participants=2))[0]
