from responding import mixed_crowd

from cfvqa_core.analysis.attendance import arrivals, people_by_arm
from cfvqa_core.analysis.exclusions import declared_rules
from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.participation.visits import Visits


def test_counts_add_up_and_follow_a_withdrawal(workspace, log):
    study, tokens = mixed_crowd(workspace, log)
    live = LiveResults(study, log)
    assert live.compute(people_by_arm, declared_rules(live))[-1]["analysed"] == 5
    Visits(study, log).withdraw(tokens[0])
    assert live.compute(arrivals) == {"arrived": 10, "declined": 1, "undecided": 1, "consented": 8}
    assert live.compute(people_by_arm, declared_rules(live))[-1] == {
        "arm": None,
        "consented": 8,
        "withdrew": 1,
        "in_progress": 1,
        "dropped_out": 0,
        "finished": 6,
        "excluded": 3,
        "analysed": 4,
    }
