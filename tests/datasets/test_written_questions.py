import random
from collections import Counter
from pathlib import Path

import pytest

from cfvqa_core.datasets.objects import Detection
from cfvqa_core.datasets.text import nouns
from cfvqa_core.datasets.written_questions import write_questions
from cfvqa_core.judging.judge import RULES

LEFT, MIDDLE, RIGHT = (0.05, 0.2, 0.3, 0.6), (0.35, 0.2, 0.6, 0.6), (0.7, 0.2, 0.95, 0.6)


def seen(label, score=0.999, bounds=MIDDLE):
    return Detection(label, score, bounds)


def written(*photos, classes=None):
    """Each photo's answers, by question."""
    found = {Path(f"{number}.jpg"): objects for number, objects in enumerate(photos)}
    entries = write_questions(found, classes)
    return [{each.question: each.answers[0] for each in entries[photo]} for photo in found]


def test_an_absent_object_is_one_that_goes_with_what_is_there():
    kitchens = [[seen("cat"), seen("oven")]] * 3
    *_, last = written(*kitchens, [seen("oven")])
    assert last["Is there a cat in the picture?"] == "no"


def test_a_class_of_which_there_is_a_trace_is_not_asked_about():
    kitchens = [[seen("cat"), seen("oven")]] * 3
    *_, faint, likely = written(*kitchens, *([seen("oven"), seen("cat", s)] for s in (0.02, 0.9)))
    assert not any("cat" in question for question in (*faint, *likely))


def test_half_of_presence_answers_are_yes_and_over_a_third_of_counts_are_several():
    rng, labels = random.Random(0), "person dog car bus cup pizza laptop chair".split()
    photos = [
        [seen(rng.choice(labels), bounds=box) for box in (LEFT, MIDDLE, RIGHT)] for _ in range(60)
    ]
    answers = Counter(answer for photo in written(*photos) for answer in photo.values())
    assert answers["yes"] == answers["no"] > 100
    assert 0 < answers["1"] < 2 * (answers["2"] + answers["3"])


@pytest.mark.parametrize(("third", "count"), [(0.05, "2"), (0.6, None), (0.98, "3")])
def test_a_class_is_counted_only_if_every_instance_is_sure(third, count):
    [photo] = written([seen("dog", bounds=LEFT), seen("dog", bounds=RIGHT), seen("dog", third)])
    assert photo.get("How many dogs are in the picture?") == count


@pytest.mark.parametrize(
    ("boxes", "side"), [([LEFT], "left"), ([RIGHT], "right"), ([MIDDLE], None), ([LEFT] * 2, None)]
)
def test_a_side_is_asked_of_a_single_object_that_is_clearly_on_one(boxes, side):
    [photo] = written([seen("dog", bounds=box) for box in boxes])
    assert photo.get(nouns.which_side("dog")) == side


def test_the_judge_reads_a_side_from_a_sentence():
    reply, question = "The dog is on the left of the picture.", nouns.which_side("dog")
    assert [RULES.right(question, reply, [side]).holds for side in ("left", "right")] == [
        True,
        False,
    ]


def test_labels_of_one_class_get_their_noes_from_photos_without_it():
    answers = written([seen("scratch", 1)], [], classes={"scratch"})
    assert answers == [{"Is there a scratch in the picture?": each} for each in ("yes", "no")]


@pytest.mark.parametrize(
    ("label", "there", "many"),
    [
        ("person", "Is there a person", "people"),
        ("umbrella", "Is there an umbrella", "umbrellas"),
        ("wine glass", "Is there a wine glass", "wine glasses"),
        ("knife", "Is there a knife", "knives"),
        ("bus", "Is there a bus", "buses"),
        ("tv", "Is there a TV", "TVs"),
        ("scissors", "Are there scissors", None),
        ("surface_rust", "Is there surface rust", None),
        ("Car_Battery", "Is there a car battery", "car batteries"),
        ("SSD", "Is there an SSD", "SSDs"),
    ],
)
def test_questions_are_good_english(label, there, many):
    assert nouns.is_there(label) == f"{there} in the picture?"
    assert (nouns.plural(label) if nouns.is_countable(label) else None) == many
