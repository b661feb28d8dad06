from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from responding import HEADER, trials_results
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.sandwich_covariance import cov_cluster, cov_cluster_2groups

from cfvqa_core.analysis.database import new_database
from cfvqa_core.analysis.estimates import Contrast, contrast, holm, moments, uncertainty

TABLE_3 = {
    "CG-NoExp": (2109, 2995, 1188, 2605),
    "CG-RandIQ": (2286, 2921, 1231, 2659),
    "CF-HAT": (2198, 3005, 1430, 2625),
    "CF-AIAtt": (2270, 2942, 1095, 2558),
    "CF-AltImg": (1411, 1643, 402, 917),
}


def test_the_papers_table_3(workspace, tmp_path):
    lines = [HEADER]
    for group, (hits, correct, catches, wrong) in TABLE_3.items():
        lines += [f"{group}{n % 280},{group},c{n // 280},true,{n < hits}" for n in range(correct)]
        lines += [
            f"{group}{n % 280},{group},w{n // 280},false,{n >= catches}" for n in range(wrong)
        ]
    found = asdict(trials_results(workspace, tmp_path, "\n".join(lines)))
    assert [round(100 * g["normalized_accuracy"], 2) for g in found["groups"]] == [
        58.01,
        62.28,
        63.81,
        59.98,
        64.86,
    ]
    assert all(g["low"] < g["normalized_accuracy"] < g["high"] for g in found["groups"])
    assert [found["contrasts"][0][key] for key in ("group", "against")] == ["CF-HAT", "CG-RandIQ"]
    assert len(found["contrasts"]) == 7


def test_always_guessing_correct_scores_half_and_one_outcome_scores_nothing(workspace, tmp_path):
    lines = [f"p,A,{n},{n < 9},true" for n in range(10)] + ["q,B,1,true,true"]
    summary = trials_results(workspace, tmp_path, "\n".join([HEADER, *lines]))
    assert [group.normalized_accuracy for group in summary.groups] == [0.5, None]


def test_boxes_are_stratified_so_knowing_the_box_earns_nothing(workspace, tmp_path):
    lines = [
        f"p,A,{box}{n},{n < changes},{box == 'max'},{box}"
        for box, changes in (("max", 8), ("min", 2))
        for n in range(10)
    ]
    assert (
        trials_results(workspace, tmp_path, "\n".join([HEADER + ",box", *lines]))
        .groups[0]
        .normalized_accuracy
        == 0.5
    )
    assert (
        trials_results(workspace, tmp_path, "\n".join([HEADER + ",x", *lines]))
        .groups[0]
        .normalized_accuracy
        == 0.8
    )


@pytest.mark.parametrize("within", [False, True])
@pytest.mark.parametrize("boxes", [1, 3])
def test_clustered_errors_agree_with_statsmodels(within, boxes):
    rng, (person, episode) = np.random.default_rng(3), np.indices((16, 24)).reshape(2, -1)
    group = (person + within * (episode // 6)) % 2
    chance = (
        0.6
        + rng.normal(0, 0.15, (16, 2))[person, group]
        + rng.normal(0, 0.2, (24, 2))[episode, group]
    )
    hit, outcome, box = rng.random(len(chance)) < chance, episode % 2, episode // 2 % boxes
    trials = pd.DataFrame(
        {"participant": person, "episode": episode, "g": group, "b": box, "o": outcome, "hit": hit}
    )
    trials = trials[rng.random(len(trials)) > 0.1]
    database = new_database()
    database.register("t", trials)
    query = (
        'SELECT *, 0 AS split, g::TEXT AS "group", b::TEXT AS box, o = 1 AS outcome, hit = '
        "outcome AS guess FROM t"
    )
    groups = moments(database, query)[0]

    cell = (trials.g * boxes + trials.b) * 2 + trials.o
    fit = sm.OLS(trials.hit.astype(float).values, np.eye(4 * boxes)[cell]).fit()
    weights = np.repeat([-1, 1], 2 * boxes) / (2 * boxes)

    def variance(clusters, sizes):
        """statsmodels' uncorrected covariance, with each cell enlarged by n / (n - 1)."""
        enlarged = weights * np.sqrt(sizes / (sizes - 1))
        return enlarged @ cov_cluster(fit, clusters, use_correction=False) @ enlarged

    by_person = variance(
        trials.participant.values,
        np.repeat(trials.groupby("g").participant.nunique().values, 2 * boxes),
    )
    by_episode = variance(trials.episode.values, trials.groupby(cell).episode.nunique().values)
    by_response = variance(np.arange(len(trials)), trials.groupby(cell).size().values)
    error, freedom = uncertainty([(1, groups["1"]), (-1, groups["0"])])
    assert error**2 == pytest.approx(
        max(by_person + by_episode - by_response, by_person, by_episode)
    )
    two_way = (
        weights
        @ cov_cluster_2groups(fit, trials.participant.values, trials.episode.values)[0]
        @ weights
    )
    assert 0.9 < error / two_way**0.5 < 1.35
    found = contrast(groups, "1", "0")
    assert found.difference == pytest.approx(weights @ fit.params)
    assert (found.low, found.high) == pytest.approx(
        stats.t.interval(0.95, freedom, found.difference, error)
    )


def test_a_crowd_cannot_make_two_episodes_certain(workspace, tmp_path):
    lines = [f"p{n},{'AB'[n % 2]},{e},{e},{(n + e) % 7 > 2}" for n in range(3000) for e in (0, 1)]
    (found,) = trials_results(workspace, tmp_path, "\n".join([HEADER, *lines])).contrasts
    assert found.high - found.low > 0.25


def test_holm_agrees_with_statsmodels():
    values = [0.04, 0.001, 0.03, 0.03, 0.7]
    adjusted = holm([Contrast("a", "b", p=p) for p in [*values, None]])
    assert [each.p_adjusted for each in adjusted[:-1]] == pytest.approx(
        multipletests(values, method="holm")[1]
    )
