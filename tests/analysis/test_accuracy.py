import pytest
from fakes import fake_study
from scipy import stats
from visiting import take

from cfvqa_core.analysis.accuracy import by_outcome
from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.authoring.references import trivial_scores
from cfvqa_core.participation.log.response_log import open_log
from cfvqa_core.participation.visits import Visits


def test_d_prime_separates_insight_from_optimism(workspace):
    study = fake_study(workspace, log := open_log(workspace), groups=["CG-NoExp"])
    take(Visits(study, log))
    found = LiveResults(study, log).compute(by_outcome, frozenset())["CG-NoExp"]
    assert (found.on_true, found.on_false, found.d_prime) == (1, 0, 0)
    assert found.criterion == pytest.approx(-stats.norm.ppf(10.5 / 11))


def test_always_saying_correct_scores_half(workspace):
    assert trivial_scores(fake_study(workspace).episodes.pool)["always say correct"] == 0.5
