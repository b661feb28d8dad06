import random

import pytest
from fakes import fake_study
from responding import add_person, knowing
from visiting import take

from cfvqa_core import UserError
from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.participation.log.response_log import open_log
from cfvqa_core.participation.visits import Visits
from cfvqa_core.views.summary import summarise


def test_viewers_share_one_computation_until_the_data_changes(workspace, monkeypatch):
    monkeypatch.setattr("cfvqa_core.analysis.live.FRESH_SECONDS", 0)
    study = fake_study(workspace, log := open_log(workspace))
    live = LiveResults(study, log)
    first = live.shared(summarise)
    assert live.shared(summarise) is first
    take(Visits(study, log))
    assert live.shared(summarise).verdict.finished == 1


def test_results_fed_bit_by_bit_equal_those_read_at_once(workspace, log):
    study = fake_study(workspace, log, groups=["CG-NoExp", "CF-Grad"], episodes=4)
    live, guess = LiveResults(study, log), knowing(study, random.Random(0), (0.5, 0.9))
    for _ in range(5):
        take(Visits(study, log), guess)
        live.compute(summarise)
    assert live.compute(summarise) == LiveResults(study, log).compute(summarise)


def test_a_snapshot_holds_still_while_viewers_see_new_people(workspace):
    study = fake_study(workspace, log := open_log(workspace), pool=2)
    live = LiveResults(study, log)
    add_person(log, study)
    with live.snapshot() as database:
        add_person(log, study)
        assert live.compute(summarise).groups[0].participants == 2
        assert database.sql("SELECT count(*) FROM trials").fetchall() == [(2,)]


def test_a_read_that_fails_half_way_loses_and_doubles_nothing(workspace, monkeypatch):
    study = fake_study(workspace, log := open_log(workspace), pool=2)
    live, whole = LiveResults(study, log), log.batches
    live.refresh()
    add_person(log, study)

    def one_response_then_a_failure(table, study, mode, revision, size):
        for batch in whole(table, study, mode, revision, size=1):
            yield batch
            if table.name == "responses":
                raise UserError("The log cannot be used.")

    with monkeypatch.context() as patch, pytest.raises(UserError):
        patch.setattr(log, "batches", one_response_then_a_failure)
        live.refresh()
    assert live.compute(summarise).groups[0].responses == 2
