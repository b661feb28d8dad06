import random
from dataclasses import replace

import pytest
from planted import made_up_questions, replies_to

from cfvqa_core.evaluation.findings import Evidence, find, find_all
from cfvqa_core.evaluation.records import Findings, Slice
from cfvqa_core.evaluation.slices import question_slices

COUNTING = Slice("question-type", "count")
QUESTIONS = made_up_questions()


def found(questions, chance, seed=0):
    return find_all(questions, replies_to(questions, chance, seed), question_slices(questions))


def names(findings):
    return [finding.slice for finding in findings]


def test_a_planted_weakness_is_named_once_with_its_figures():
    replies = replies_to(QUESTIONS, lambda q: 0.4 if q.kind == "count" else 0.8)
    (weakness,) = find_all(QUESTIONS, replies, question_slices(QUESTIONS)).weaknesses
    right = sum(reply.correct for reply in replies[::8])
    assert (weakness.slice, weakness.rows) == (COUNTING, tuple(range(0, 800, 8)))
    assert weakness.accuracy == right / 100
    assert weakness.elsewhere == (sum(reply.correct for reply in replies) - right) / 700


def test_the_largest_gap_comes_first():
    findings = found(QUESTIONS, lambda q: {"green": 0.1, "yes": 0.5, "no": 0.5}.get(q.truth, 0.95))
    assert names(findings.weaknesses) == [
        Slice("answer", "green"),
        Slice("question-type", "yes/no"),
    ]


def test_a_planted_strength_is_named():
    findings = found(QUESTIONS, lambda q: 0.98 if "kites" in q.text else 0.55)
    assert names(findings.strengths) == [Slice("question-word", "kites")]


def test_a_model_that_errs_evenly_is_seldom_given_a_weakness():
    assert sum(bool(found(QUESTIONS, lambda _: 0.75, seed).weaknesses) for seed in range(40)) <= 2


def test_a_few_hard_images_do_not_make_a_weakness_of_their_column():
    questions = made_up_questions(on_an_image=10, extra=lambda image: {"camera": str(image % 10)})
    claims = 0
    for seed in range(20):
        hard = {f"{image}.jpg" for image in random.Random(seed).sample(range(80), 20)}
        claims += bool(found(questions, lambda q, hard=hard: q.image not in hard).weaknesses)
    assert claims <= 1


def test_a_weakness_on_only_one_half_of_the_images_is_not_confirmed():
    slices = question_slices(QUESTIONS)
    half = Evidence(QUESTIONS, replies_to(QUESTIONS, lambda _: 1), [[0]], seed=0).first_half
    failing = {
        q.id for q, first in zip(QUESTIONS, half, strict=True) if first and q.kind == "count"
    }
    replies = replies_to(QUESTIONS, lambda q: 0 if q.id in failing else 0.8)
    assert COUNTING not in names(find(QUESTIONS, replies, slices).weaknesses)


def test_a_column_is_a_weakness_and_its_mirror_is_no_strength():
    questions = made_up_questions(extra=lambda image: {"light": "day" if image % 4 else "night"})
    findings = found(questions, lambda q: 0.4 if q.extra["light"] == "night" else 0.85)
    assert names(findings.weaknesses) == [Slice("column", "night", "light")]
    assert not findings.strengths


def test_a_column_of_numbers_is_cut_into_ranges():
    questions = made_up_questions(extra=lambda image: {"blur": str(image), "id": f"photo-{image}"})
    findings = found(questions, lambda q: 0.3 if int(q.extra["blur"]) >= 150 else 0.9)
    assert names(findings.weaknesses) == [Slice("column-at-least", "150", "blur")]


def test_a_column_with_decimal_commas_is_cut_into_ranges():
    questions = made_up_questions(extra=lambda image: {"blur": f"{image // 10},{image % 10} %"})
    findings = found(questions, lambda q: 0.3 if int(q.extra["blur"][:-4]) >= 15 else 0.9)
    assert names(findings.weaknesses) == [Slice("column-at-least", "15,0 %", "blur")]


def test_a_column_of_predictions_is_never_a_slice():
    extra = {"site": "Oslo", "prediction": "no", "confidence": "0.9"}
    slices = question_slices(made_up_questions(extra=lambda image: extra))
    assert {each.column for each in slices if each.kind == "column"} == {"site"}


def test_slices_of_the_same_questions_are_merged():
    questions = [
        replace(q, extra={"skill": "sums"} if q.kind == "count" else {}) for q in QUESTIONS
    ]
    (weakness,) = found(questions, lambda q: 0.3 if q.kind == "count" else 0.8).weaknesses
    assert {weakness.slice, *weakness.also} == {COUNTING, Slice("column", "sums", "skill")}


def test_narrower_counts_are_merged_even_beside_another_weakness():
    chances = {"2": 0.1, "3": 0.1, "4": 0.1, "yes": 0.6}
    findings = found(made_up_questions(2400), lambda q: chances.get(q.truth, 0.95))
    assert names(findings.weaknesses) == [Slice("count-at-least", "2"), Slice("answer", "yes")]


def test_the_answer_given_when_wrong_is_doubtful_but_no_weakness():
    findings = found(QUESTIONS, lambda _: 0.75)
    assert names(findings.doubtful_answers) == [Slice("own-answer", "zeppelin")]
    assert not findings.weaknesses


@pytest.mark.parametrize(("count", "chance"), [(0, 1), (1, 1), (12, 0.5), (800, 0), (800, 1)])
def test_too_little_to_go_on_finds_nothing(count, chance):
    replies = replies_to(QUESTIONS[:count], lambda _: chance)
    assert replace(find_all(QUESTIONS, replies, question_slices(QUESTIONS)), tried=0) == Findings()
