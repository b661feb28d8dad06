from dataclasses import replace

import pytest
from blocks import with_blocks
from planted import THINGS, made_up_questions, replies_to

from cfvqa_core.datasets.dataset import open_dataset
from cfvqa_core.datasets.images import load_image
from cfvqa_core.evaluation.lessons import choose_cards, learn_lesson
from cfvqa_core.evaluation.records import Seen
from cfvqa_core.judging.judge import RULES
from cfvqa_core.models.vqa.cached import CachedModel
from cfvqa_core.models.vqa.catalogue import describe_model
from cfvqa_core.participation.catalogue import words_in
from cfvqa_core.participation.wording import card_text
from cfvqa_core.study.episodes import image_name
from cfvqa_core.study.lesson import Rule

QUESTIONS = made_up_questions(1200)


def lesson_for(chance, questions=QUESTIONS):
    return choose_cards(questions, replies_to(questions, chance), seed=0)


def test_a_weakness_that_is_mostly_right_still_says_to_predict_wrong():
    lesson = lesson_for(lambda q: 0.65 if q.kind == "count" else 0.95)
    assert [(card.rule, card.expect) for card in lesson.cards] == [
        (Rule("question-type", "count"), False)
    ]
    assert lesson.otherwise is True


def test_beside_a_strength_the_rest_is_predicted_wrong_though_mostly_right():
    lesson = lesson_for(lambda q: 1 if "kites" in q.text else 0.65)
    assert [(card.rule, card.expect) for card in lesson.cards] == [
        (Rule("question-word", "kites"), True)
    ]
    assert lesson.otherwise is False


def test_dropping_a_card_chooses_again_what_to_predict_otherwise():
    lesson = lesson_for(lambda q: 0.05 if q.kind == "count" else 1 if "kites" in q.text else 0.8)
    strengths = [card for card in lesson.cards if card.expect]
    assert lesson.otherwise is True and strengths
    assert lesson.with_cards(strengths).otherwise is False


def test_a_lesson_learnt_again_keeps_the_organisers_edits():
    lesson = lesson_for(lambda q: 0.3 if q.kind == "count" or q.truth == "red" else 0.9)
    kept = replace(lesson.cards[1], text="In my words")
    assert lesson.edited_like(lesson.with_cards([kept])).cards == (kept,)


def test_a_lesson_has_at_most_four_cards():
    questions = made_up_questions(3000)
    lesson = lesson_for(
        lambda q: 0.2 if q.truth in "1 red no tree house".split() else 0.9, questions
    )
    assert len(lesson.cards) == 4


def test_a_card_that_another_includes_is_left_out():
    lesson = lesson_for(
        lambda q: {"1": 0.9, "2": 0.5, "3": 0.05, "4": 0.05}.get(q.truth, 0.9),
        made_up_questions(3000),
    )
    assert [card.rule for card in lesson.cards] == [Rule("count-at-least", "2")]


def test_with_nothing_confirmed_there_is_no_card():
    assert lesson_for(lambda _: 0.7).cards == ()


def test_what_is_not_on_screen_makes_no_card():
    questions = made_up_questions(
        1200, extra=lambda image: {"light": "day" if image % 3 else "night"}
    )
    assert lesson_for(lambda q: 0.2 if q.extra["light"] == "night" else 0.9, questions).cards == ()


def test_a_card_on_rare_answers_learns_how_rare():
    questions = [
        replace(q, truth=f"{THINGS[row % 7]}{row}", rarity=2 ** (row % 3))
        if q.kind == "other" and row % 2
        else q
        for row, q in enumerate(QUESTIONS)
    ]
    assert lesson_for(lambda q: 0.3 if q.rarity in (1, 2) else 0.9, questions).cards[
        0
    ].rule == Rule("rare-answer", "2")


@pytest.fixture(scope="module")
def learnt(tmp_path_factory, workers):
    workspace = with_blocks(tmp_path_factory.mktemp("lesson"))
    dataset = open_dataset(workspace, "blocks")
    model = CachedModel(workspace, workers, describe_model("fakes:block_model"))
    allowed = dataset.items[12:]
    return allowed, *learn_lesson(model, RULES, dataset, allowed, {"e": dataset.items[0]}, seed=0)


def test_a_card_shows_two_real_cases_that_bear_it_out(learnt):
    _, lesson, _ = learnt
    card = lesson.cards[0]
    assert (card.rule, card.expect) == (Rule("answer", "green"), False)
    assert [(each.truth, each.panel.answer) for each in card.examples] == [("green", "blue")] * 2
    assert len({each.panel.source for each in card.examples}) == 2


def test_cards_show_only_allowed_images(learnt):
    allowed, lesson, images = learnt
    sources = {each.panel.source for card in lesson.cards for each in card.examples}
    assert sources <= {item.image for item in allowed}
    assert lesson.images == set(images) == set(map(image_name, images.values()))


@pytest.mark.parametrize(
    ("faulty", "texts"),
    [
        (
            Seen(0.1),
            ["If the photo is dark,", "Wenn das Foto dunkel ist,", "Si la foto es oscura,"],
        ),
        (
            Seen(0.5, scenes=("snow",)),
            [
                "If it is a photo in snow,",
                "Wenn es ein Foto im Schnee ist,",
                "Si es una foto en la nieve,",
            ],
        ),
        (Seen(0.39), []),
    ],
)
def test_a_fault_that_a_person_can_see_makes_a_card_in_each_language(faulty, texts, tmp_path):
    questions = [
        replace(question, seen=faulty if row // 4 % 5 == 0 else Seen(0.5))
        for row, question in enumerate(QUESTIONS)
    ]
    cards = lesson_for(lambda q: 0.4 if q.seen == faulty else 0.9, questions).cards
    worded = [
        card_text(card, words_in(each, tmp_path)) for card in cards for each in ("en", "de", "es")
    ]
    assert [text[: text.index(",") + 1] for text in worded] == texts


def test_a_built_lesson_knows_which_tests_and_drills_are_dark(blocks, build):
    dataset = open_dataset(blocks, "blocks")
    dark = sorted(dataset.by_image)[::2]
    for name in dark:
        path = dataset.image_path(dataset.by_image[name][0])
        load_image(path).point(lambda level: level / 5).save(path)
    study = build(model="planted:sharp_eyed", groups=["CG-NoExp", "EX-Training"], pool=4, drills=4)
    lesson = study.manifest.lesson
    assert lesson.cards[0].rule.kind == "dark" and lesson.drills
    assert all(lesson.predicts(each) == each.outcome for each in study.by_id.values())
    assert all(bool(lesson.card_for_drill(each)) != each.outcome for each in lesson.drills)
