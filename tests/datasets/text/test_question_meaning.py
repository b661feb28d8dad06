import pytest

from cfvqa_core.datasets.text.questions import same_meaning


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
