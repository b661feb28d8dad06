import csv
import random

import duckdb
import numpy as np
import pandas as pd
import pyarrow.parquet
import pytest
import statsmodels.api as sm
from fakes import fake_study
from harness import cfvqa
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.sandwich_covariance import cov_cluster, cov_cluster_2groups
from visiting import take

from cfvqa_core import UserError
from cfvqa_core.analysis import live as live_module
from cfvqa_core.analysis import queries
from cfvqa_core.analysis.database import new_database
from cfvqa_core.analysis.estimates import Contrast, contrast, holm, moments, uncertainty
from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.analysis.planner import describe_plan, plan, power
from cfvqa_core.authoring.trivial_rules import trivial_scores
from cfvqa_core.participation.log.response_log import open_log
from cfvqa_core.participation.simulation import simulate
from cfvqa_core.participation.visits import Visits
from cfvqa_core.reporting.export import export_study
from cfvqa_core.reporting.figures import SECTIONS
from cfvqa_core.reporting.report import report_html
from cfvqa_core.reporting.summary import declared_rules, filtered, summarise, summarise_named
from cfvqa_core.study.settings import parse_settings

TABLE_3 = {
    "CG-NoExp": (2109, 2995, 1188, 2605),
    "CG-RandIQ": (2286, 2921, 1231, 2659),
    "CF-HAT": (2198, 3005, 1430, 2625),
    "CF-AIAtt": (2270, 2942, 1095, 2558),
    "CF-AltImg": (1411, 1643, 402, 917),
}
HEADER = "participant,group,episode,outcome,guess"


@pytest.fixture(autouse=True)
def always_fresh(monkeypatch):
    monkeypatch.setattr(live_module, "FRESH_SECONDS", 0)


def results(workspace, tmp_path, text, encoding="utf-8"):
    (tmp_path / "trials.csv").write_text(text, encoding=encoding)
    return summarise_named(workspace, str(tmp_path / "trials.csv"), False)


def test_the_papers_table_3(workspace, tmp_path):
    lines = [HEADER]
    for group, (hits, correct, catches, wrong) in TABLE_3.items():
        lines += [f"{group}{n % 280},{group},c{n // 280},true,{n < hits}" for n in range(correct)]
        lines += [
            f"{group}{n % 280},{group},w{n // 280},false,{n >= catches}" for n in range(wrong)
        ]
    (tmp_path / "trials.csv").write_text("\n".join(lines))
    found = cfvqa(workspace, "results", tmp_path / "trials.csv")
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
    summary = results(workspace, tmp_path, "\n".join([HEADER, *lines]))
    assert [group.normalized_accuracy for group in summary.groups] == [0.5, None]


def test_boxes_are_stratified_so_knowing_the_box_earns_nothing(workspace, tmp_path):
    lines = [
        f"p,A,{box}{n},{n < changes},{box == 'max'},{box}"
        for box, changes in (("max", 8), ("min", 2))
        for n in range(10)
    ]
    assert (
        results(workspace, tmp_path, "\n".join([HEADER + ",box", *lines]))
        .groups[0]
        .normalized_accuracy
        == 0.5
    )
    assert (
        results(workspace, tmp_path, "\n".join([HEADER + ",x", *lines]))
        .groups[0]
        .normalized_accuracy
        == 0.8
    )


def test_a_trials_file_from_a_spreadsheet_reads_alike_or_names_the_cause(workspace, tmp_path):
    clean = results(
        workspace,
        tmp_path,
        f"{HEADER}\na,CF-HAT,1,true,true\na,CF-HAT,2,false,true\nb,CF-HAT,2,false,false\n",
    )
    messy = (
        "Pilot;;;;\n\nParticipant;GROUP;Episode ;Outcome;Guess\na;CF-HAT;1;TRUE;yes\n;;;;\n"
        "a;cf-hat;2;0;1\nb;CF-HAT;2;FALSCH;No\n"
    )
    assert results(workspace, tmp_path, messy, "utf-8-sig") == clean
    for text, cause in (
        (f"{HEADER}\na,A,1,true,maybe", "line 2: guess is 'maybe'"),
        ("participant,group,episode,outcome\na,A,1,true", "no column for: guess"),
        (f"{HEADER},simulated\na,A,1,1,1,true\nb,A,1,1,1,false", "mixes simulated and real"),
    ):
        with pytest.raises(UserError, match=cause):
            results(workspace, tmp_path, text)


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
    (found,) = results(workspace, tmp_path, "\n".join([HEADER, *lines])).contrasts
    assert found.high - found.low > 0.25


def test_holm_agrees_with_statsmodels():
    values = [0.04, 0.001, 0.03, 0.03, 0.7]
    adjusted = holm([Contrast("a", "b", p=p) for p in [*values, None]])
    assert [each.p_adjusted for each in adjusted[:-1]] == pytest.approx(
        multipletests(values, method="holm")[1]
    )


def knowing(study, rng, skill):
    """Guesses right with a chance that depends on whether there are examples."""
    outcomes = {each.test.image: each.outcome for each in study.by_id.values()}

    def guess(screen):
        if screen["check"]:
            return screen["check"] == "yes"
        return outcomes[screen["test"]["image"].split("/")[-1]] == (
            rng.random() < skill[bool(screen["examples"])]
        )

    return guess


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


def test_counts_add_up_agree_with_the_export_and_follow_a_withdrawal(workspace, log, tmp_path):
    study = fake_study(
        workspace,
        log,
        groups=["CG-NoExp", "CF-Grad"],
        attention_checks=1,
        episodes=4,
        question="=1+1 é",
    )
    visits = Visits(study, log)
    live = LiveResults(study, log)
    guess = knowing(study, random.Random(0), (0.6, 0.6))
    tokens = [take(visits, guess)[0] for _ in range(5)]
    visits.comment(tokens[1], '=HYPERLINK("x")')
    take(visits, guess, ms=200)
    take(visits, guess, turns=4)
    take(visits, lambda screen: screen["check"] == "no")
    visits.decline(visits.arrive(None, {})["token"])
    visits.arrive(None, {})
    simulate(study, log, 3)
    assert sum(group.participants for group in live.compute(summarise).groups) == 5
    visits.withdraw(tokens[0])
    assert live.compute(queries.arrivals) == {
        "arrived": 10,
        "declined": 1,
        "undecided": 1,
        "consented": 8,
    }
    total = live.compute(queries.people_by_arm, declared_rules(live))[-1]
    assert list(total.values()) == [None, 8, 1, 1, 0, 6, 3, 4]
    assert sum(group.participants for group in live.compute(filtered, frozenset()).groups) == 7

    trials, people, codebook = (
        list(csv.DictReader(p.open(encoding="utf-8-sig")))
        for p in export_study(live, tmp_path / "out.csv")
    )
    assert (len(trials), len(people), sum(row["excluded"] == "true" for row in people)) == (
        26,
        7,
        3,
    )
    assert trials[0]["question"] == "'=1+1 é" and people[0]["comment"].startswith("'=")
    assert [row["column"] for row in codebook] == [*trials[0], *people[0]]
    again = summarise_named(workspace, str(tmp_path / "out.csv"), False)
    assert again.contrasts[0].difference == pytest.approx(
        live.compute(summarise).contrasts[0].difference
    )
    assert (
        pyarrow.parquet.read_table(export_study(live, tmp_path / "out.parquet")[0])["question"][
            0
        ].as_py()
        == "=1+1 é"
    )
    with duckdb.connect(export_study(live, tmp_path / "out.duckdb")[0]) as database:
        assert database.execute(
            "SELECT count(*) FROM trials JOIN participants USING (participant)"
        ).fetchone() == (26,)


def test_d_prime_separates_insight_from_optimism(workspace):
    study = fake_study(workspace, log := open_log(workspace), groups=["CG-NoExp"])
    take(Visits(study, log))
    found = LiveResults(study, log).compute(queries.by_outcome, frozenset())["CG-NoExp"]
    assert (found["on_true"], found["on_false"], found["d_prime"]) == (1, 0, 0)
    assert found["criterion"] == pytest.approx(-stats.norm.ppf(10.5 / 11))
    assert trivial_scores(study.episodes.pool)["always say correct"] == 0.5


@pytest.mark.parametrize("task", ["correctness", "answer-change"])
@pytest.mark.parametrize(("people", "turns"), [(0, 0), (1, 3), (1, 99), (9, 99)])
def test_every_figure_is_sensible_with_little_data(workspace, task, people, turns):
    study = fake_study(
        workspace, log := open_log(workspace), task=task, exclude=[], question="<script>x</script>"
    )
    for person in range(people):
        take(Visits(study, log), knowing(study, random.Random(person), (0.6, 0.7)), turns)
    live = LiveResults(study, log)
    cells = [
        cell
        for section in SECTIONS.values()
        for f in live.compute(section, frozenset())
        for row in f.rows
        for cell in row.values()
    ]
    assert not [
        cell for cell in cells if cell is None or "nan" in str(cell).lower() or "None" in str(cell)
    ]
    html = report_html(live)
    assert (
        "Too early" in html
        and "fakes:block_model" in html
        and "<script" not in html
        and 'src="http' not in html
    )
    assert ("image/svg+xml" in html) == (people > 0)


def test_viewers_share_one_computation(workspace):
    study = fake_study(workspace, log := open_log(workspace))
    live = LiveResults(study, log)
    first = live.shared(summarise)
    assert live.shared(summarise) is first
    take(Visits(study, log))
    assert live.shared(summarise).verdict.finished == 1


def test_the_planner_is_consistent_and_names_the_pool_as_a_limit():
    def settings(**given):
        return parse_settings({"name": "a", "dataset": "b"} | given)

    assert power(settings(), plan(settings()).detectable) == pytest.approx(0.8)
    needed = plan(settings(), 0.1).needed
    assert (
        power(settings(participants=needed - 1), 0.1)
        < 0.8
        <= power(settings(participants=needed), 0.1)
    )
    assert plan(settings(design="within")).detectable < plan(settings()).detectable
    assert "The pool is the limit" in describe_plan(settings(participants=5000), 0.02)[1]
    assert "too few" in describe_plan(settings(participants=2))[0]
