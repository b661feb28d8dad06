"""Gains, the before-test as a covariate, cards that were learnt, and trust."""

import random

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from responding import HEADER, trials_results
from training import outcome_of, training_study
from visiting import take

from cfvqa_core import UserError, read_results
from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.api.results import export_results
from cfvqa_core.participation.log.response_log import open_log
from cfvqa_core.participation.simulation import simulate
from cfvqa_core.participation.visits import Visits
from cfvqa_core.views.brief import brief
from cfvqa_core.views.study_report.sections import report_html
from cfvqa_core.views.summary import summarise

SIZE = {"before": 16, "episodes": 16, "pool": 32, "participants": 8}


def crowd(people, seed=0):
    """Two groups of people who differ much in skill. Each has episodes of their own."""
    rng, rows = np.random.default_rng(seed), []
    for person in range(people):
        skill, group = rng.uniform(0.3, 0.8), "AB"[person % 2]
        for number in range(80):
            phase, outcome = ("before", "after")[number // 40], number % 2 == 0
            hit = rng.random() < skill + 0.1 * (phase == "after" and group == "B")
            rows.append((person, group, f"{person}-{number}", outcome, outcome == hit, phase))
    return pd.DataFrame(rows, columns=[*HEADER.split(","), "phase"])


def scores_of(trials):
    hits = trials.assign(hit=trials.guess == trials.outcome)
    return hits.pivot_table("hit", ["participant", "group"], "phase").reset_index()


def test_a_gain_is_the_mean_of_peoples_gains_and_no_surer_than_a_paired_test(workspace, tmp_path):
    trials = crowd(24).query("group == 'B'")
    (group,) = trials_results(workspace, tmp_path, trials.to_csv(index=False)).groups
    paired = smf.ols("I(after - before) ~ 1", scores_of(trials)).fit()
    low, high = paired.conf_int().loc["Intercept"]
    assert group.gain.estimate == pytest.approx(paired.params["Intercept"])
    assert 0.93 < (group.gain.high - group.gain.low) / (high - low) < 1.3


@pytest.mark.parametrize("people", [10, 60])
def test_the_contrast_agrees_with_an_analysis_of_covariance(workspace, tmp_path, people):
    trials = crowd(people, seed=people)
    (found,) = trials_results(workspace, tmp_path, trials.to_csv(index=False)).contrasts
    fit = smf.ols("after ~ group + before", scores_of(trials)).fit()
    low, high = fit.conf_int().loc["group[T.B]"]
    assert found.allows_for_before and found.difference == pytest.approx(fit.params["group[T.B]"])
    assert 0.9 < (found.high - found.low) / (high - low) < 1.3


def test_a_gain_that_lies_in_a_few_episodes_is_not_called_clear(workspace, tmp_path):
    rows = [
        f"{person},A,{episode},{episode % 2},{(episode + (episode >= limit)) % 2},{phase}"
        for person in range(40)
        for phase, limit in (("before", 4), ("after", 6))
        for episode in range(12)
    ]
    text = "\n".join([f"{HEADER},phase", *rows])
    (group,) = trials_results(workspace, tmp_path, text).groups
    assert group.gain.low < 0 < group.gain.estimate == pytest.approx(1 / 6)


def test_someone_who_never_reached_the_after_test_changes_no_gain(workspace, tmp_path):
    trials = crowd(6)
    left = trials.query("participant == 0 and phase == 'before'").assign(participant=99)
    with_them = trials_results(workspace, tmp_path, pd.concat([trials, left]).to_csv(index=False))
    without = trials_results(workspace, tmp_path, trials.to_csv(index=False))
    assert with_them.groups[0].gain.estimate == pytest.approx(without.groups[0].gain.estimate)


@pytest.mark.parametrize(
    ("phase", "problem"), [("during", "before or after"), ("Before", "only a")]
)
def test_a_file_with_a_wrong_phase_or_no_after_test_is_refused(workspace, tmp_path, phase, problem):
    with pytest.raises(UserError, match=problem):
        trials_results(workspace, tmp_path, f"{HEADER},phase\n1,A,e,1,1,{phase}")


def taught(workspace, afterwards):
    """The results of eight people who trust most answers at first, and then guess `afterwards`."""
    log, rng = open_log(workspace), random.Random(1)
    visits = Visits(training_study(workspace, log, **SIZE), log, rng)

    def guess(screen):
        return rng.random() < 0.8 if screen["turn"] < 18 else afterwards(screen, rng)

    for _ in range(8):
        take(visits, guess)
    return LiveResults(visits.study, log)


def knows_counts(screen, rng):
    return screen["test"]["truth"] != "4" and rng.random() < 0.8


def test_learning_one_card_is_told_from_not_learning_the_other(workspace):
    summary = taught(workspace, knows_counts).compute(summarise)
    assert summary.verdict.title == "A clear gain"
    assert "practice included. Only a control group" in summary.verdict.sentence
    assert summary.learning["Cards"] == "Card 1 was learnt. Card 2 was not clearly learnt."
    assert summary.trust[0].change == "doubts wrong"


def test_merely_trusting_less_is_no_gain_and_learns_no_card(workspace):
    summary = taught(workspace, lambda screen, rng: rng.random() < 0.2).compute(summarise)
    assert summary.verdict.outcome == "inconclusive"
    assert {card.status for card in summary.cards} == {"not clearly learnt"}
    assert "merely trusted less" in summary.learning["Trust"]


def test_a_gain_that_is_only_unclear_is_not_called_merely_trusting_less(workspace, tmp_path):
    doubted = {
        "before": (),
        "after": (0, 2, 4, 6, 8, 10, 1, 3, 5),
    }  # six wrong answers, three right
    rows = [
        f"{person},A,{episode},{episode % 2},{int(episode not in doubted[phase])},{phase}"
        for person in range(6)
        for phase in doubted
        for episode in range(20)
    ]
    summary = trials_results(workspace, tmp_path, "\n".join([f"{HEADER},phase", *rows]))
    assert summary.groups[0].gain.direction == 0 and summary.trust[0].change == "shifted"


def test_an_export_read_back_gives_the_same_gain_and_counts_places_in_each_test(
    workspace, tmp_path
):
    live, file = taught(workspace, knows_counts), tmp_path / "trials.csv"
    export_results(workspace, "training", file, brief=False, simulated=False)
    again = read_results(file, workspace=workspace.root).summary.groups[0].gain
    assert vars(again) == pytest.approx(vars(live.compute(summarise).groups[0].gain))
    places = pd.read_csv(file).groupby("phase").position.agg(["min", "max", "count"])
    assert places.values.tolist() == [[1, 16, 128]] * 2


def test_stakeholders_are_led_by_the_gain_and_read_no_card_while_the_study_is_open(workspace):
    live = taught(workspace, lambda screen, rng: outcome_of(screen))
    assert live.compute(brief).sections[0].figures[1].title == "How much each group gained"
    report = live.compute(report_html)
    assert "Which cards were learnt" in report and "3 or more" not in report


def test_in_a_rehearsal_only_the_taught_gain_and_not_perfectly(workspace):
    log = open_log(workspace)
    given = SIZE | {"groups": ["CG-NoExp", "EX-Training"], "participants": 16}
    study = training_study(workspace, log, **given)
    assert simulate(study, log, 16).responses == 16 * 32
    summary = LiveResults(study, log, simulated=True).compute(summarise)
    control, trained = summary.groups
    assert abs(control.gain.estimate) < 0.15 < trained.gain.estimate
    assert trained.normalized_accuracy < 0.95
    assert summary.verdict.sentence.startswith("Simulated people")
    assert "allowing for how they did before" in summary.verdict.sentence
    assert LiveResults(study, log).compute(summarise).groups[1].gain.estimate is None
