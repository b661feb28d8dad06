import time

from fakes import fake_study
from responding import add_person, mixed_crowd

from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.analysis.people import (
    arrivals,
    find_people,
    people_by_arm,
    study_rules,
    taking_part_now,
)
from cfvqa_core.participation.log.response_log import open_log
from cfvqa_core.participation.visits import Visits


def test_counts_add_up_and_follow_a_withdrawal(workspace, log):
    study, tokens = mixed_crowd(workspace, log)
    live = LiveResults(study, log)
    assert live.compute(people_by_arm, study_rules(live))[-1]["analysed"] == 5
    Visits(study, log).withdraw(tokens[0])
    assert live.compute(arrivals) == {"arrived": 10, "declined": 1, "undecided": 1, "consented": 8}
    assert live.compute(people_by_arm, study_rules(live))[-1] == {
        "arm": None,
        "consented": 8,
        "withdrew": 1,
        "in_progress": 1,
        "dropped_out": 0,
        "finished": 6,
        "excluded": 3,
        "analysed": 4,
    }


def test_only_those_who_were_just_active_are_taking_part_now(workspace):
    study = fake_study(workspace, log := open_log(workspace), pool=2)
    add_person(log, study)
    add_person(log, study, finished_at=None)
    add_person(log, study, finished_at=None, seen_at=time.time() - 600)
    assert LiveResults(study, log).compute(taking_part_now) == 1


def test_a_person_is_found_by_their_outside_id(workspace):
    study = fake_study(workspace, log := open_log(workspace), pool=2)
    wanted = add_person(log, study, external_id="Worker'7")
    add_person(log, study, external_id="Worker8")
    found = LiveResults(study, log).compute(find_people, " worker'7", 10)
    assert [person["participant"] for person in found] == [wanted]
