import random

from fakes import fake_study
from responding import knowing
from visiting import take

from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.participation.log.response_log import open_log
from cfvqa_core.participation.visits import Visits
from cfvqa_core.reporting.summary import summarise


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
