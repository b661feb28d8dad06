import random

from fakes import fake_study
from responding import knowing
from visiting import take

from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.participation.visits import Visits
from cfvqa_core.reporting.summary import summarise


def test_the_verdict_waits_for_the_planned_sample_or_a_close(workspace, log):
    study = fake_study(workspace, log, groups=["CG-NoExp", "CF-Grad"], participants=8)
    visits = Visits(study, log)
    live = LiveResults(study, log)
    guess = knowing(study, random.Random(0), (0.45, 0.97))
    for _ in range(7):
        take(visits, guess)
    summary = live.compute(summarise)
    assert summary.contrasts[0].p < 0.05 and summary.verdict.outcome == "too early"
    log.set_state(study, "closed")
    assert live.compute(summarise).verdict.title == "A clear gain (stopped early)"
    log.set_state(study, "open")
    take(visits, guess)
    assert live.compute(summarise).verdict.title == "A clear gain"
    assert live.compute(summarise) == LiveResults(study, log).compute(summarise)
