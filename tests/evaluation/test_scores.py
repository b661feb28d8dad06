from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from planted import made_up_questions, replies_to
from statsmodels.stats.proportion import proportion_confint

from cfvqa_core.datasets.items import About
from cfvqa_core.evaluation import scores
from cfvqa_core.evaluation.records import Question, Reply

QUESTIONS = made_up_questions()


def test_with_one_question_an_image_the_interval_is_wilsons():
    found = scores.share([True] * 300 + [False] * 100, list(map(str, range(400))))
    assert (found.low, found.high) == pytest.approx(
        proportion_confint(300, 400, method="wilson"), abs=5e-4
    )


def test_repeating_an_images_questions_does_not_narrow_the_interval():
    outcomes, images = [True] * 30 + [False] * 10, list(map(str, range(40)))
    once, repeated = scores.share(outcomes, images), scores.share(outcomes * 9, images * 9)
    assert (repeated.low, repeated.high) == pytest.approx((once.low, once.high))


def test_a_perfect_score_still_has_an_interval():
    found = scores.share([True] * 20, list(map(str, range(20))))
    assert 0.8 < found.low < 0.85 and found.high == 1


def test_answers_that_cannot_be_judged_are_left_out():
    replies = [Reply("a", None, correct) for correct in (True, None, False, True)]
    found = scores.accuracy(scores.answered(QUESTIONS, replies))
    assert (found.value, found.questions) == (pytest.approx(2 / 3), 3)


def test_the_paired_difference_matches_a_clustered_regression():
    first, second = replies_to(QUESTIONS, lambda _: 0.6, 1), replies_to(QUESTIONS, lambda _: 0.7, 2)
    gains = [float(b.correct - a.correct) for a, b in zip(first, second, strict=True)]
    fit = sm.OLS(gains, np.ones(800)).fit(
        cov_type="cluster", cov_kwds={"groups": np.arange(800) // 4}, use_t=True
    )
    found = scores.difference(QUESTIONS, first, second)
    assert (found.low, found.high) == pytest.approx(tuple(fit.conf_int()[0]), abs=5e-4)


def test_a_calibrated_model_lies_on_the_diagonal():
    questions = made_up_questions(4000)
    sure = {q.id: (row % 10 + 0.5) / 10 for row, q in enumerate(questions)}
    replies = replies_to(questions, lambda q: sure[q.id])
    pairs = [
        (q, replace(r, confidence=sure[q.id])) for q, r in zip(questions, replies, strict=True)
    ]
    bands = scores.calibration(pairs)
    assert [band.confidence for band in bands] == pytest.approx([0.1, 0.3, 0.5, 0.7, 0.9])
    assert all(abs(band.accuracy.value - band.confidence) < 0.05 for band in bands)


def test_only_a_question_with_one_answer_on_every_image_is_answered_alike():
    stuck = "How many dogs are there?"
    said = ["2" if q.text == stuck else q.truth for q in QUESTIONS]
    pairs = [(q, Reply(a, None, a == q.truth)) for q, a in zip(QUESTIONS, said, strict=True)]
    (group,) = scores.answered_alike(pairs)
    assert {question.text for question, _ in group} == {stuck}


def pair_rows(pair, failing=()):
    """Of a model that says yes to everything that it answers."""
    for role, truth in {"original": "yes", "removed": "no", "sham": "yes"}.items():
        about = About("kite", pair=pair, role=role)
        asked = Question(
            pair + role, pair + role, "Is there a kite?", truth, "yes/no", 0, True, about=about
        )
        missing = Reply("", None, False, failure="missing")
        yield asked, missing if role in failing else Reply("yes", None, truth == "yes")


def test_a_missing_reply_is_not_taken_for_noticing():
    rows = [*pair_rows("a"), *pair_rows("b", failing=("removed", "sham"))]
    found = scores.score_pairs(scores.answered_pairs(rows))
    assert (len(found.pairs), found.still_sees.value, found.sham_changes.value) == (1, 1, 0)
