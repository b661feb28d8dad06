import pytest

from cfvqa_core.datasets.text.answers import (
    differ,
    has_changed,
    is_correct,
    normalise,
    vqa_accuracy,
)
from cfvqa_core.datasets.text.questions import same_meaning


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("Yes.", "yes"),
        ("The Two dogs!", "2 dogs"),
        ("none", "0"),
        ("1,000", "1000"),
        ("3.5", "3.5"),
        ("10:30", "10:30"),
        ("don't", "dont"),
        ("t-shirt", "t shirt"),
        ("A", "a"),
        ("-5", "-5"),
        ("3-4", "3 4"),
    ],
)
def test_normalising(written, plain):
    assert normalise(written) == plain


def test_vqa_accuracy_steps():
    assert [vqa_accuracy("Cat", ["cat"] * n + ["dog"] * (10 - n)) for n in range(6)] == [
        0,
        0.3,
        0.6,
        0.9,
        1,
        1,
    ]


@pytest.mark.parametrize(
    "pair",
    [
        "2|3",
        "1.5|2",
        "twelve|3",
        "-5|5",
        "10:30|11:30",
        "2 dogs|3 dogs",
        "red car|blue car",
        "tan|brown",
        "yes|no",
        "cat|dog",
        "on table|on floor",
        "left|right",
    ],
)
def test_clear_differences(pair):
    assert differ(*pair.split("|"))


@pytest.mark.parametrize(
    "pair",
    [
        "plane and car|car and plane",
        "couch|sofa",
        "gray|grey",
        "skiing|ski",
        "surfing|surfboard",
        "red|red and white",
        "hot dog|hotdog",
        "two|2",
        "Sunny|yes",
        "a couple|2",
    ],
)
def test_disputable_differences(pair):
    assert not differ(*pair.split("|"))


def test_outcomes_that_a_person_could_dispute_are_none():
    assert is_correct("Cat", ["cat"]) is True
    assert is_correct("dog", ["cat"] * 10) is False
    assert is_correct("cat", ["cat"] * 7 + ["dog"] * 3) is None
    assert is_correct("dog", ["cat"] * 9 + ["dog"]) is None
    assert is_correct("holding toilet brush", ["cleaning"]) is None
    assert [has_changed("sofa", after) for after in ("Sofa", "couch", "bed")] == [False, None, True]


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("How many people are in the photo?", "How many people can you see?", True),
        ("What colour is this plane?", "Which color is the airplane?", True),
        ("Is it day or night?", "Is it night or day?", True),
        ("Is the gate open?", "Is the gate closed?", False),
        ("What is in her left hand?", "What is in her right hand?", False),
        ("Is the lamp on?", "Isn't the lamp on?", False),
        ("Are there two cats?", "Are there 3 cats?", False),
        ("How many fruits are there?", "How many types of fruit are there?", False),
        ("Is the cat on the dog?", "Is the dog on the cat?", False),
        ("Is there a bus?", "Is this a bus?", False),
    ],
)
def test_the_guard_against_changed_meaning(first, second, same):
    assert same_meaning(first, second) == same
