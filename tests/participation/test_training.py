"""The before-test, drills, and what a person is left with."""

import json
import random
from collections import Counter
from itertools import groupby

import pytest
from training import LONG_REPLY, outcome_of, training_study
from visit_studies import QUESTIONS
from visiting import take

from cfvqa_core import UserError
from cfvqa_core.api.studies import edit_cards
from cfvqa_core.participation.log import schema
from cfvqa_core.participation.log.response_log import open_log
from cfvqa_core.participation.log.schema import read_plan
from cfvqa_core.participation.visits import NotJoined, Visits
from cfvqa_core.study.settings import parse_settings

READINGS = ("introduction", "lesson", "part")
THREE = ["EX-Training", "EX-Lesson", "CF-Grad"]


@pytest.fixture
def visits(workspace):
    log = open_log(workspace)
    return lambda **given: Visits(training_study(workspace, log, **given), log, random.Random(0))


def screens_of(visits, guess=outcome_of, group=None):
    """Every screen of a preview, each as a server that has just started gives it on a reload."""
    log = open_log(visits.study.workspace)
    token = visits.arrive(None, {}, mode="preview", group=group)["token"]
    screens = [visits.join(token)]
    while screens[-1]["stage"] == "step":
        visits.answer(token, screens[-1]["turn"], guess(screens[-1]), 2000)
        screens.append(Visits(visits.study, log).arrive(token, {}, mode="preview"))
    return screens


def plans(visits):
    log = open_log(visits.study.workspace)
    people = log.since(schema.participants, visits.study, "real", 0)
    return [read_plan(person.plan) for person in sorted(people, key=lambda each: each.joined_at)]


@pytest.mark.parametrize(
    ("given", "problem"),
    [
        ({"before": 1}, "both outcomes"),
        ({"before": 12, "episodes": 20, "pool": 30}, "Raise pool"),
        ({"before": 4, "design": "within"}, "between"),
        ({"groups": ["EX-Training"]}, "Add before"),
        ({"groups": ["EX-Training", "CG-NoExp"], "design": "within"}, "cannot be unlearnt"),
    ],
)
def test_a_design_that_cannot_work_is_refused(given, problem):
    with pytest.raises(UserError, match=problem):
        parse_settings({"name": "s", "dataset": "d"} | given)


def test_the_pool_and_the_episodes_make_room_for_a_before_test():
    given = {"name": "s", "dataset": "d", "before": 24}
    assert parse_settings(given).pool == 44
    assert parse_settings(given | {"pool": 36}).episodes == 12


def test_practice_and_the_before_test_come_before_the_lesson_and_its_drills(visits):
    def kind(screen):
        return "practice" if screen["practice"] else screen.get("drill", "test")

    steps = []
    for screen in screens_of(visits())[:-1]:
        steps += [*(key for key in screen if key in READINGS), kind(screen)]
    assert [(name, len(list(run))) for name, run in groupby(steps)] == [
        ("introduction", 1),
        ("practice", 2),
        ("part", 1),
        ("test", 4),
        ("lesson", 1),
        ("part", 1),
        ("drill", 4),
        ("part", 1),
        ("test", 4),
    ]


def test_until_the_before_test_is_over_no_group_gets_any_explanation(visits):
    visits = visits(groups=THREE)
    for group in THREE:
        for screen in screens_of(visits, group=group)[:6]:
            assert not screen["examples"] and not {"lesson", "reminder"} & set(screen)
            assert not screen.get("introduction", {}).get("examples")


def test_in_the_after_test_only_the_trained_have_no_help(visits):
    visits = visits(groups=THREE)
    last = {group: screens_of(visits, group=group)[-2] for group in THREE}
    helped = [group for group, screen in last.items() if screen["examples"] or "reminder" in screen]
    assert helped == ["EX-Lesson", "CF-Grad"]


def test_two_people_swap_their_tests_and_each_test_is_half_wrong(visits):
    visits = visits(pool=24)
    for _ in range(6):
        take(visits, turns=0)
    tests = [
        [{turn.episode for turn in plan if turn.kind == kind} for kind in ("before", "episode")]
        for plan in plans(visits)
    ]
    assert all(one == other[::-1] for one, other in zip(tests[::2], tests[1::2], strict=True))
    assert len(set().union(*(before for before, _ in tests))) == 24
    for before, after in tests:
        assert not before & after
        assert [sum(visits.study.by_id[e].outcome for e in test) for test in (before, after)] == [
            2,
            2,
        ]


def test_feedback_on_a_drill_gives_the_reply_the_card_and_the_edit(visits):
    told = [each["feedback"] for each in screens_of(visits()) if "feedback" in each]
    assert [each["asked"]["turn"] for each in told] == [0, 1, 6, 7, 8, 9]
    (wordy,) = (each for each in told if each["answer"] == LONG_REPLY)
    assert wordy["right"] and wordy["counterfactual"]["answer"] == "none"
    assert wordy["card"]["number"] == 1 and "3 or more" in wordy["card"]["text"]
    assert Counter(each["card"]["number"] for each in told[2:]) == {1: 1, 2: 1, 0: 2}


def test_a_drill_tells_nothing_until_it_is_answered(visits):
    for screen in screens_of(visits())[:-1]:
        asked = json.dumps({key: value for key, value in screen.items() if key != "feedback"})
        assert LONG_REPLY not in asked and "counterfactual" not in asked


@pytest.mark.parametrize(
    ("misses", "repeats"),
    [
        (lambda screen: False, []),
        (lambda screen: screen["test"]["truth"] == "1", ["4"]),
        (lambda screen: screen["test"]["truth"] == "left", ["left", "left"]),
        (lambda screen: True, ["4", "left", "4", "left"]),
    ],
)
def test_a_missed_card_comes_back_until_it_is_right_or_has_come_twice(visits, misses, repeats):
    screens = screens_of(visits(), lambda screen: outcome_of(screen) != misses(screen))
    assert [each["test"]["truth"] for each in screens if each.get("drill") == "repeat"] == repeats


def test_a_dropped_card_does_not_come_back(visits, workspace):
    study = visits().study
    open_log(workspace).set_state(study, "closed")
    study = edit_cards(study, study.manifest.lesson.cards[1:])
    screens = screens_of(Visits(study, open_log(workspace)), lambda screen: not outcome_of(screen))
    assert {each["test"]["truth"] for each in screens if each.get("drill") == "repeat"} == {"left"}


def test_rounds_are_counted_as_the_consent_said_whatever_the_checks_and_drills(visits):
    visits = visits(attention_checks=2)
    steps = screens_of(visits)[2:-1]
    rounds = [(s["number"], s["total"]) for s in steps if not s["check"] and "drill" not in s]
    assert visits.arrive(None, {})["episodes"] == 8
    assert rounds == [(number, 8) for number in range(1, 9)]


def test_a_person_ends_with_two_scores_and_the_guide(workspace, log):
    visits = Visits(training_study(workspace, log, ask_comment=False), log)
    _, end = take(visits, lambda screen: screen["turn"] < 10 or outcome_of(screen))
    assert (end["before"], end["score"], end["out_of"]) == ({"score": 2, "out_of": 4}, 4, 4)
    assert visits.guide_pass in end["guide"]["link"]


def test_with_other_groups_the_guide_waits_until_the_study_closes(visits, workspace):
    visits = visits(groups=["CG-NoExp", "EX-Training"], ask_comment=False)
    ends = dict(take(visits) for _ in range(2))
    assert visits.guide_pass not in json.dumps(list(ends.values()))
    open_log(workspace).set_state(visits.study, "closed")
    assert all(visits.arrive(token, {})["guide"]["link"] for token in ends)


def test_a_stale_tab_is_told_that_its_reply_was_not_stored(visits):
    visits = visits(questions=QUESTIONS[:1])
    token = visits.arrive(None, {})["token"]
    name = visits.join(token)["name"]
    assert [visits.reply(token, name, {"role": role})["stored"] for role in (0, 1)] == [True, False]


def test_a_stale_tab_is_told_of_a_withdrawal_in_its_own_language(visits):
    visits = visits(languages=["en", "es"])
    token, _ = take(visits, turns=3, link={"language": "es"})
    visits.withdraw(token)
    with pytest.raises(NotJoined) as refusal:
        visits.answer(token, 3, True, 900)
    assert refusal.value.screen["title"] == "Te has retirado"


def test_one_persons_arrivals_and_refusals_count_once_and_joining_takes_a_refusal_back(
    workspace, log
):
    visits = Visits(training_study(workspace, log, id_parameter="who"), log)

    def counts():
        return {row.event: row.people for row in log.counts(visits.study, "real")}

    for who in ("ann", "ANN", "ann", "bob"):
        token = visits.arrive(None, {"who": who})["token"]
        visits.decline(token)
    assert counts() == {"arrived": 2, "declined": 2}
    visits.join(token)
    assert counts() == {"arrived": 2, "declined": 1}
