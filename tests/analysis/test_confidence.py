import random

import pytest
from fakes import fake_study
from responding import add_person
from scipy import stats

from cfvqa_core.analysis.accuracy import accuracy_by_confidence, self_knowledge
from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.participation.log.response_log import open_log


@pytest.fixture
def asked(workspace):
    log = open_log(workspace)
    return fake_study(workspace, log, groups=["CG-NoExp"], confidence=True, pool=12), log


def test_self_knowledge_is_the_mean_of_each_persons_mann_whitney_share(asked):
    (study, log), rng, shares = asked, random.Random(0), []
    for _ in range(4):
        right = {each.id: place % 3 > 0 for place, each in enumerate(study.episodes.pool)}
        sure = {episode: rng.randint(1 + hit, 3) for episode, hit in right.items()}
        add_person(log, study, right=lambda e, r=right: r[e.id], sure=lambda e, s=sure: s[e.id])
        hits, misses = ([sure[e] for e in sure if right[e] == hit] for hit in (True, False))
        shares.append(stats.mannwhitneyu(hits, misses).statistic / (len(hits) * len(misses)))
    found = LiveResults(study, log).compute(self_knowledge, frozenset())["CG-NoExp"]
    interval = stats.ttest_1samp(shares, 0.5).confidence_interval()
    assert found.value == pytest.approx(sum(shares) / 4)
    assert (found.low, found.high) == pytest.approx((interval.low, min(1, interval.high)))


def test_always_being_very_sure_earns_nothing(asked):
    study, log = asked
    add_person(log, study, right=lambda episode: episode.outcome, sure=lambda _: 3)
    assert LiveResults(study, log).compute(self_knowledge, frozenset())["CG-NoExp"].value == 0.5


def test_right_guesses_are_counted_at_each_level(asked):
    study, log = asked
    add_person(log, study, right=lambda e: e.outcome, sure=lambda e: 3 if e.outcome else 1)
    found = LiveResults(study, log).compute(accuracy_by_confidence, frozenset())
    assert [(row["confidence"], row["accuracy"], row["responses"]) for row in found] == [
        (1, 0, 6),
        (3, 1, 6),
    ]
