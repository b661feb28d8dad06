from itertools import product

import pytest
from blocks import BASE
from fakes import block_image, block_model, block_table
from protocol import check_protocol

from cfvqa_core import UserError
from cfvqa_core.api.builds import run_build
from cfvqa_core.api.data import add_dataset
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.datasets.images import decode
from cfvqa_core.study.settings import parse_settings

LESSON = {"groups": ["CG-NoExp", "EX-Lesson", "EX-Training"], "drills": 6}


@pytest.fixture(scope="module")
def study(tmp_path_factory, workers):
    workspace = Workspace(tmp_path_factory.mktemp("lesson"))
    add_dataset(workspace, "blocks", block_table(workspace.root / "in", images=120))
    return run_build(workspace, parse_settings(BASE | LESSON), workers).study


def test_the_lesson_teaches_the_models_one_fault(study):
    check_protocol(study)
    lesson = study.manifest.lesson
    assert all(lesson.predicts(each) == (each.truth != "green") for each in study.episodes.pool)
    assert study.manifest.references["lesson"] == 1


def test_drills_are_half_wrong_and_cover_each_card_from_both_sides(study):
    lesson = study.manifest.lesson
    assert sorted(each.outcome for each in lesson.drills) == [False] * 3 + [True] * 3
    for card in lesson.cards:
        own = [each for each in lesson.drills if each.rule == card.rule]
        sides = {
            (lesson.deciding(e.panel.question, e.truth, e.rare) == card, e.outcome) for e in own
        }
        assert sides == {(True, card.expect), (False, not card.expect)}
        assert sum(each.rule == card.rule for each in lesson.repeats) == 2


def test_no_photo_is_taught_on_twice(study):
    lesson = study.manifest.lesson
    shown = [each.panel.source for card in lesson.cards for each in card.examples]
    shown += [each.panel.source for each in lesson.drills + lesson.repeats]
    assert len(set(shown)) == len(shown)


def test_a_drills_counterfactual_is_an_edit_that_changes_the_answer(study):
    edited = [each for each in study.manifest.lesson.drills if each.counterfactual]
    assert edited
    for drill in edited:
        said, _ = block_model(decode(study.image(drill.counterfactual.image)), "")
        assert drill.counterfactual.answer == said != drill.panel.answer


def test_training_changes_no_test(study, workers):
    plain = parse_settings(BASE | {"name": "plain", "groups": ["CG-NoExp"]})
    other = run_build(study.workspace, plain, workers).study
    assert [each.test for each in other.episodes.pool] == [e.test for e in study.episodes.pool]


def test_questions_that_are_always_right_do_not_use_up_the_lessons_photos(workspace, workers):
    folder = block_table(workspace.root / "in", images=120)
    with (folder / "questions.csv").open("a") as table:
        for number, place in product(range(120), "bed bus car cat cow cup dog egg fan hat".split()):
            said, _ = block_model(block_image(number)[0], "")
            table.write(f"{number}.png,What color is the {place}?,{said},\n")
    add_dataset(workspace, "blocks", folder)
    settings = parse_settings(BASE | {"groups": ["CG-NoExp", "EX-Lesson"], "pool": 10})
    assert run_build(workspace, settings, workers).study.manifest.lesson.cards


def test_with_few_photos_there_are_drills_even_without_cards(build):
    study = build(groups=["EX-Training"], before=10, pool=24, drills=4)
    check_protocol(study)
    lesson = study.manifest.lesson
    assert not lesson.cards and sorted(e.outcome for e in lesson.drills) == [
        False,
        False,
        True,
        True,
    ]


def test_a_within_design_refuses_a_lesson():
    with pytest.raises(UserError, match="cannot be unlearnt"):
        parse_settings(BASE | LESSON | {"design": "within"})
