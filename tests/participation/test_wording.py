"""Cards and captions, worded from the facts that a study stores."""

import pytest

from cfvqa_core.counterfactuals.classes import ANIMALS, CARRIED, CLOTHING, labels_in, name_of
from cfvqa_core.counterfactuals.record import EditRecord
from cfvqa_core.participation.catalogue import LOCALES, english_strings, words_in
from cfvqa_core.participation.wording import caption, card_text, lesson_ending
from cfvqa_core.study.episodes import Panel
from cfvqa_core.study.lesson import Card, Lesson, Rule

EN, DE = words_in("en", LOCALES), words_in("de", LOCALES)
LABELS = {key.split(".")[1] for key in english_strings() if key.startswith("subjects.")}
LABELS |= {*ANIMALS, *CARRIED, CLOTHING}


def example(edit=None):
    return Panel("a.jpg", "What is it?", "dog", None, "a.jpg", edit)


@pytest.mark.parametrize(
    ("kind", "subject", "words", "text"),
    [
        ("remove", "tennis racket", EN, "The tennis racket was removed"),
        ("remove", "people", EN, "The people were removed"),
        ("remove", "skis", EN, "The skis were removed"),
        ("recolour", "clothing", EN, "The clothing was recoloured"),
        ("remove", "cat, dog and frisbees", EN, "The cat, dog and frisbees were removed"),
        ("remove", "person and knives", DE, "Entfernt: Person und Messer"),
        ("recolour", "", EN, "A part was recoloured"),
        ("remove", "dog and unicorn", DE, "Ein Teil wurde entfernt"),
    ],
)
def test_a_caption_names_what_was_edited(kind, subject, words, text):
    assert caption(example(EditRecord(kind, labels_in(subject), 0.1, ())), "objects", words) == text


@pytest.mark.parametrize("count", [1, 2])
def test_whatever_the_detector_names_can_be_captioned(count):
    for label in LABELS:
        name = name_of([label] * count)
        assert name in caption(
            example(EditRecord("remove", labels_in(name), 0.1, ())), "objects", EN
        )


def test_other_examples_are_captioned_by_their_source():
    assert caption(example(), "alternatives", EN) == "Another picture, the same question"


@pytest.mark.parametrize(
    ("rule", "expect", "text"),
    [
        (Rule("question-type", "yes/no"), True, "is yes or no, predict that the AI is right."),
        (Rule("question-word", "{x}"), False, "the word “{x}”, predict that the AI is wrong."),
        (Rule("count-at-least", "3"), False, "is 3 or more, predict that the AI is wrong."),
    ],
)
def test_a_card_says_what_to_predict(rule, expect, text):
    assert card_text(Card(rule, expect, ()), EN).endswith(text)


def test_the_organisers_rewording_replaces_ours():
    card = Card(Rule("rare-answer"), False, (), {"en": "Doubt it.", "de": "Zweifeln Sie."})
    assert card_text(card, DE) == "Zweifeln Sie."


def test_a_lesson_without_cards_gives_no_prediction():
    assert "could confirm none" in lesson_ending(Lesson((), True), EN)
