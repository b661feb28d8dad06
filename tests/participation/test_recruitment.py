"""People who come from a recruiting site."""

import json
import random
from collections import Counter
from dataclasses import replace

import pytest
from fakes import fake_study
from responding import add_person
from visiting import take

from cfvqa_core import UserError
from cfvqa_core.participation.log.identity import open_study
from cfvqa_core.participation.log.response_log import open_log
from cfvqa_core.participation.recruitment import external_id, link_suffix
from cfvqa_core.participation.visits import Visits
from cfvqa_core.study.frozen import manifest_file
from cfvqa_core.study.settings import parse_settings

PROLIFIC = {"recruitment": "prolific", "completion_code": "C1"}


@pytest.fixture
def visits(workspace):
    log, small = open_log(workspace), {"pool": 4, "episodes": 2, "ask_comment": False}
    return lambda **given: Visits(
        fake_study(workspace, log, **small | given), log, random.Random(0)
    )


@pytest.mark.parametrize("given", [PROLIFIC, {"recruitment": "cloudresearch"}])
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
    assert external_id({"who": placeholder}, "who") is None


@pytest.mark.parametrize("given", ["5f3c2a9e1b7d4c0012ab34cd", "A1XXXX9ID", "id7", "42", "david"])
def test_a_real_id_is_taken(given):
    assert external_id({"who": given}, "who") == given


def test_cloudresearch_adds_its_own_id_and_gets_its_redirect(visits):
    visits = visits(recruitment="cloudresearch", return_url="http://127.0.0.1/project/1/complete")
    assert link_suffix(visits.study.settings) == ""
    _, done = take(visits, link={"participantId": "9F2C", "assignmentId": "7A", "projectId": "1"})
    assert done["return_link"] == "http://127.0.0.1/project/1/complete"


@pytest.mark.parametrize(
    ("language", "word"), [("en", "carries an id"), ("de", "Kennung"), ("es", "identificador")]
)
def test_our_consent_mentions_an_id_where_one_is_stored(visits, language, word):
    named = visits(languages=[language], id_parameter="who")
    anonymous = visits(name="anonymous", languages=[language])
    assert word in named.arrive(None, {"who": "ann"})["text"]
    assert word not in anonymous.arrive(None, {})["text"]


@pytest.mark.parametrize(("first", "again"), [("5F3Cab", "5f3cAB"), ("müller", "MÜLLER")])
def test_an_id_in_another_letter_case_is_the_same_person(workspace, log, first, again):
    visits = Visits(fake_study(workspace, log, pool=4, id_parameter="who"), log)
    waiting = visits.arrive(None, {"who": again})["token"]
    take(visits, turns=3, link={"who": first})
    assert visits.join(waiting)["turn"] == visits.arrive(None, {"who": again})["turn"] == 3
    assert log.people(visits.study) == (1, 0)


def test_people_stored_under_other_cases_keep_their_own_places(workspace, log):
    study = fake_study(workspace, log, pool=2, id_parameter="who")
    plan = json.dumps([["episode", study.episodes.pool[0].id, "CF-Grad", ""]])
    stored = {name: add_person(log, study, external_id=name) for name in ("Ann", "ann", "Bob")}
    with log.writing(study) as writer:
        for person in stored.values():
            writer.update_person(person, plan=plan)
    found = {
        name: Visits(study, log).arrive(None, {"who": name})["person"]
        for name in ("Ann", "ann", "BOB")
    }
    assert list(found.values()) == list(stored.values())


def test_a_new_study_cannot_use_mturk():
    with pytest.raises(UserError, match=r"recruitment.*'prolific'.*not 'mturk'"):
        parse_settings({"name": "s", "dataset": "sample", "recruitment": "mturk"})


def test_a_stored_study_that_used_mturk_opens_with_its_people(visits, workspace):
    before = visits(id_parameter="workerId")
    _, done = take(before, link={"workerId": "W1"})
    study, log = before.study, open_log(workspace)
    settings = study.settings.model_copy(update={"recruitment": "mturk", "id_parameter": ""})
    episodes = (study.folder / "episodes.json").read_bytes()
    stored = manifest_file(replace(study.manifest, settings=settings), study.key, episodes)
    assert b'"mturk"' in stored
    (study.folder / "manifest.json").write_bytes(stored)
    opened = open_study(workspace, study.name)
    assert log.people(opened) == (1, 1)
    assert Visits(opened, log).arrive(None, {"workerId": "W1"})["code"] == done["code"]
