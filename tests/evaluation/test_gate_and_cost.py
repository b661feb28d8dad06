import subprocess
from dataclasses import replace

import numpy as np
import pytest
from blocks import BASE, with_blocks
from fakes import block_model
from harness import CFVQA, cfvqa
from planted import made_up_questions, replies_to
from scipy.stats import binomtest

from cfvqa_core import UserError, evaluate
from cfvqa_core.api.reports import photos_with_mistakes
from cfvqa_core.authoring.feasibility import likely_pool
from cfvqa_core.datasets.dataset import open_dataset
from cfvqa_core.evaluation.gate import _p_value, find_shifts
from cfvqa_core.evaluation.records import Slice
from cfvqa_core.evaluation.running import most_requests
from cfvqa_core.evaluation.slices import question_slices
from cfvqa_core.study.settings import parse_settings

QUESTIONS = made_up_questions(1000)
SLICES = question_slices(QUESTIONS)


def shifts(seed, lost_on_counting=0.0):
    """The later model is as good, disagrees on a tenth, and then loses some of its counts."""
    rng, first = np.random.default_rng(seed), replies_to(QUESTIONS, lambda _: 0.7, seed)

    def later(question, reply):
        right = reply.correct != (rng.random() < 0.05 / (0.7 if reply.correct else 0.3))
        return replace(
            reply,
            correct=right
            and not (question.kind == "count" and rng.random() < lost_on_counting / 0.7),
        )

    return find_shifts(QUESTIONS, first, list(map(later, QUESTIONS, first)), SLICES)


def test_an_equal_model_seldom_fails_the_gate():
    assert sum(any(each.difference < 0 for each in shifts(seed)) for seed in range(60)) <= 3


def test_a_loss_in_one_slice_fails_the_gate_and_is_named():
    named = [
        [each.slice for each in shifts(seed, 0.3) if each.difference < 0] for seed in range(20)
    ]
    assert all(named) and sum(Slice("question-type", "count") in each for each in named) >= 16


@pytest.mark.parametrize(("losses", "gains"), [(1, 0), (9, 2), (300, 0), (1100, 1000)])
def test_with_one_question_an_image_it_is_the_sign_test(losses, gains):
    expected = binomtest(losses, losses + gains, alternative="greater").pvalue
    assert _p_value(np.repeat([1.0, -1.0], [losses, gains])) == pytest.approx(expected, 1e-9, 0)


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    return with_blocks(tmp_path_factory.mktemp("gated"))


def test_the_command_exits_with_3_only_if_the_later_model_is_worse(place, tmp_path):
    def gated(first, later, *more):
        command = [*CFVQA, "--workspace", place.root, "evaluate", "blocks", "--fail-if-worse"]
        command += ["--model", first, "--model", later, "--workers", "1", *more]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert "\u201cgreen\u201d" in done.stdout
        return done.returncode, done.stdout

    rows = tmp_path / "rows.csv"
    status, said = gated("planted:sharp_eyed", "fakes:block_model", "--out", rows)
    assert status == 3 and "clearly worse: Overall, by 33.3 points" in said
    status, said = gated(f"{rows}#block_model", f"{rows}#sharp_eyed")
    assert status == 0 and "clearly better: Overall, by 33.3 points" in said


def test_a_report_stops_at_its_limit_resumes_and_stays_within_the_dry_runs_count(place):
    calls = []

    def counted(image, question):
        calls.append(question)
        return block_model(image, question)

    most = cfvqa(place, "evaluate", "blocks", "--model", "fakes:block_model", "--dry-run")[
        "requests"
    ]
    with pytest.raises(UserError, match="limit of 50 requests"):
        evaluate("blocks", counted, max_requests=50, workspace=place.root)
    assert len(calls) == 50
    (model,) = evaluate("blocks", counted, workspace=place.root).to_dict()["models"]
    assert (
        model["requests"] == len(calls) == 144 + 3 + 20 <= most
    )  # three questions on a blank image


@pytest.mark.parametrize("questions", [1000, 1999, 100_000])
def test_a_large_report_takes_few_more_requests_than_questions(questions):
    assert most_requests(questions, 0, "http://localhost/v1#m") <= 1.15 * questions


def test_a_model_that_answers_at_random_is_said_to(place):
    rng = np.random.default_rng(0)
    fickle = evaluate("blocks", lambda *_: str(rng.choice(["red", "blue"])), workspace=place.root)
    assert 0.2 < fickle.to_dict()["models"][0]["changed_unedited"] < 0.8
    assert "it gave another answer on 0% of 20" in str(
        evaluate("blocks", block_model, workspace=place.root)
    )


def test_a_pool_is_proposed_no_larger_than_a_reports_mistakes_can_fill(place):
    evaluate("blocks", "fakes:block_model", workspace=place.root)
    assert photos_with_mistakes(place, "blocks", "fakes:block_model") == 16
    assert photos_with_mistakes(place, "blocks", "another/model") is None
    settings = parse_settings(BASE)
    pools = [likely_pool(settings, open_dataset(place, "blocks"), each) for each in (None, 6)]
    assert pools[0] > pools[1] == 4
