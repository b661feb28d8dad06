from statistics import fmean

import pytest
from planted import KINDS, made_up_questions

from cfvqa_core.authoring.references import lesson_score, observer_score, reference_warnings
from cfvqa_core.study.episodes import Episode, Panel
from cfvqa_core.study.lesson import Card, Lesson, Rule

COMMON = {answer: 0 for _, answers in KINDS.values() for answer in answers}
COUNTING = Card(Rule("question-type", "count"), False, ())


def episode(number, text, truth, outcome):
    panel = Panel("a.jpg", text, "something", None, "a.jpg")
    return Episode(str(number), "", panel, {}, panel, outcome, truth)


def pool_of(questions):
    """Wrong and right by turns."""
    return [episode(n, q.text, q.truth, n % 2 == 1) for n, q in enumerate(questions)]


FAILS_AT_COUNTING = pool_of(q for row, q in enumerate(made_up_questions(160)) if row % 8 < 2)


def test_the_observer_learns_a_plain_pattern():
    assert observer_score(FAILS_AT_COUNTING, COMMON) >= 0.95


def test_the_observer_is_at_chance_when_outcomes_follow_no_pattern():
    pools = (
        pool_of([q for q in made_up_questions(50, seed) if q.kind != "count"][:40])
        for seed in range(30)
    )
    assert fmean(observer_score(pool, COMMON) for pool in pools) == pytest.approx(0.5, abs=0.05)


def test_the_observer_never_sees_the_outcome_that_it_predicts():
    pool = [episode(n, f"word{n}?", f"answer{n}", n % 2 == 1) for n in range(20)]
    assert observer_score(pool, {}) == 0.5


def test_a_pool_of_two_has_no_observer():
    assert observer_score(FAILS_AT_COUNTING[:2], COMMON) is None


def test_the_first_card_that_applies_decides():
    ones = Card(Rule("answer", "1"), True, ())
    pool = [episode(0, "How many?", "1", True), episode(1, "How many?", "3", False)]
    assert lesson_score(pool, Lesson((ones, COUNTING), True)) == 1
    assert lesson_score(pool, Lesson((COUNTING, ones), True)) == 0.5


def test_rarity_is_what_participants_are_told():
    pool = [episode(0, "What is it?", "cat", True), episode(1, "What is it?", "okapi", False)]
    assert (
        lesson_score(pool, Lesson((Card(Rule("rare-answer", "1"), False, ()),), True, rare=("1",)))
        == 1
    )


def test_a_lesson_without_cards_has_no_score():
    assert lesson_score(FAILS_AT_COUNTING, Lesson((), True)) is None


@pytest.mark.parametrize(
    ("alone", "followed", "cards", "expected"),
    [
        (0.7, 0.75, (COUNTING,), []),
        (0.5, 0.75, (COUNTING,), []),
        (0.5, None, None, ["may be nothing to learn"]),
        (0.9, None, None, ["too easy"]),
        (0.7, None, (), ["no cards"]),
        (0.7, 0.5, (COUNTING,), ["next to nothing to learn"]),
        (None, None, None, []),
    ],
)
def test_warnings_follow_the_scores(alone, followed, cards, expected):
    lesson = None if cards is None else Lesson(cards, True)
    warnings = reference_warnings(
        {"test_alone": alone, "lesson": followed}, lesson, FAILS_AT_COUNTING
    )
    assert len(warnings) == len(expected)
    assert all(part in warning for part, warning in zip(expected, warnings, strict=True))
