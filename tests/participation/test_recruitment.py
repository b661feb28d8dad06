"""People who come from a recruiting site."""

import random
from collections import Counter

import pytest
from fakes import fake_study
from visiting import take

from cfvqa_core.participation.log.response_log import open_log
from cfvqa_core.participation.recruitment import external_id, link_suffix
from cfvqa_core.participation.visits import Visits
from cfvqa_core.study.settings import parse_settings

PROLIFIC = {"recruitment": "prolific", "completion_code": "C1"}


@pytest.fixture
def visits(workspace):
    log, small = open_log(workspace), {"pool": 4, "episodes": 2, "ask_comment": False}
    return lambda **given: Visits(
        fake_study(workspace, log, **small | given), log, random.Random(0)
    )


def settings(**given):
    return parse_settings({"name": "s", "dataset": "sample"} | given)


@pytest.mark.parametrize(
    "given", [PROLIFIC, {"recruitment": "mturk"}, {"recruitment": "cloudresearch"}]
)
def test_replacements_get_in_and_fill_the_groups_that_people_left(visits, workspace, given):
    visits = visits(participants=8, **given)

    def arrive(number, turns):
        return take(visits, turns=turns, link={visits.study.settings.id_in_link: f"p{number}"})

    for number in range(8):
        arrive(number, turns=1 if number < 3 else 2)
    for number in (8, 9, 10, *range(3, 8)):
        arrive(number, turns=3)
    for number in range(3, 11):
        assert arrive(number, turns=4)[1]["stage"] == "done"
    log = open_log(workspace)
    finished = Counter(log.places(visits.study)) - Counter(log.unfinished_arms(visits.study))
    assert list(finished.values()) == [2] * 4


@pytest.mark.parametrize("reason", ["declined", "withdrawn", "full", "closed"])
def test_someone_from_prolific_who_cannot_finish_is_told_to_return(visits, workspace, reason):
    visits = visits(participants=1, groups=["CF-Grad"], **PROLIFIC)
    token = visits.arrive(None, {"PROLIFIC_PID": "late"})["token"]
    take(visits, link={"PROLIFIC_PID": "early"})
    if reason == "closed":
        open_log(workspace).set_state(visits.study, "closed")
    call = {"declined": visits.decline, "withdrawn": visits.withdraw}.get(reason, visits.join)
    notice = call(token)
    assert notice["reason"] == reason and "return your submission" in notice["text"]
    assert "try later" not in notice["text"]


@pytest.mark.parametrize(
    "placeholder",
    [
        *("{{%PROLIFIC_PID%}}", "${workerId}", "%SURVEY_CODE%", "[participantId]", "<ID>", ""),
        *("${e://Field/participantId}", "PARTICIPANT_ID", "PROLIFIC_PID", "SURVEY_CODE", "ID"),
        *("workerId", "XXXX", "undefined", "null", "YOUR_ID_HERE", "who"),
    ],
)
def test_a_placeholder_is_never_an_id(placeholder):
    assert external_id(settings(id_parameter="who"), {"who": placeholder}) is None


@pytest.mark.parametrize("given", ["5f3c2a9e1b7d4c0012ab34cd", "A1XXXX9ID", "id7", "42", "david"])
def test_a_real_id_is_taken(given):
    assert external_id(settings(id_parameter="who"), {"who": given}) == given


def test_cloudresearch_adds_its_own_id_and_gets_its_redirect(visits):
    visits = visits(recruitment="cloudresearch", return_url="http://127.0.0.1/project/1/complete")
    assert link_suffix(visits.study.settings) == ""
    _, done = take(visits, link={"participantId": "9F2C", "assignmentId": "7A", "projectId": "1"})
    assert done["return_link"] == "http://127.0.0.1/project/1/complete" and "submit" not in done


@pytest.mark.parametrize(
    ("site", "action"),
    [
        ("https://www.mturk.com/", "https://www.mturk.com/mturk/externalSubmit"),
        ("https://workersandbox.mturk.com", "https://workersandbox.mturk.com/mturk/externalSubmit"),
        ("https://www.mturk.com.elsewhere.test", None),
        ("https://www.mturk.com@elsewhere.test", None),
        ("http://www.mturk.com", None),
    ],
)
def test_an_external_question_is_posted_to_mturk_alone(visits, site, action):
    visits = visits(recruitment="mturk")
    token, done = take(visits, link={"workerId": "W1", "assignmentId": "A1", "turkSubmitTo": site})
    form = action and {"action": action, "fields": {"assignmentId": "A1", "code": done["code"]}}
    assert done.get("submit") == visits.arrive(token, {}).get("submit") == form
