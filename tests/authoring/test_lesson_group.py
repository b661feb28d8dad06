import pytest
from blocks import BASE
from fakes import block_table
from protocol import check_protocol

from cfvqa_core import UserError
from cfvqa_core.api.builds import run_build
from cfvqa_core.api.data import add_dataset
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.study.settings import parse_settings

LESSON = {"groups": ["CG-NoExp", "EX-Lesson"]}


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


def test_no_card_shows_a_tests_image(study):
    on_cards = {each.panel.source for card in study.manifest.lesson.cards for each in card.examples}
    assert on_cards and on_cards.isdisjoint(each.test.source for each in study.by_id.values())


def test_a_within_design_refuses_a_lesson():
    with pytest.raises(UserError, match="cannot be unlearnt"):
        parse_settings(BASE | LESSON | {"design": "within"})
