import pytest

from cfvqa_core.datasets.text.answers import (
    commonest,
    differ,
    has_changed,
    is_correct,
    same,
    vqa_accuracy,
)


def test_vqa_accuracy_steps():
    scores = [vqa_accuracy("Cat", ["cat"] * n + ["dog"] * (10 - n)) for n in range(6)]
    assert scores == [0, 0.3, 0.6, 0.9, 1, 1]


def test_a_count_saved_as_a_float_scores_as_the_count():
    assert vqa_accuracy("2", ["2.0"] * 10) == 1


def test_a_pair_that_is_too_close_to_call_is_neither_the_same_nor_different():
    assert not same("red", "red and white") and not differ("red", "red and white")


def test_votes_are_counted_by_value():
    assert commonest(["3", "3", "Two", "2", "2.0"]) == "Two"


@pytest.mark.parametrize(
    ("answer", "votes"), [("Cat", ["cat"]), ("2", ["2.0"]), ("sofa", ["couch"])]
)
def test_the_agreed_answer_is_correct_in_any_wording(answer, votes):
    assert is_correct(answer, votes) is True


def test_an_answer_unlike_every_vote_is_wrong():
    assert is_correct("dog", ["cat"] * 10) is False


@pytest.mark.parametrize(
    ("answer", "votes"),
    [
        ("cat", ["cat"] * 7 + ["dog"] * 3),
        ("dog", ["cat"] * 9 + ["dog"]),
        ("holding toilet brush", ["cleaning"]),
        ("video game", ["call of duty"]),
    ],
)
def test_outcomes_that_a_person_could_dispute_are_none(answer, votes):
    assert is_correct(answer, votes) is None


def test_only_a_clear_difference_is_a_change():
    assert [has_changed("sofa", after) for after in ("Sofa", "couch", "bed")] == [False, None, True]
