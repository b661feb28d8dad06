"""The guide "When to trust this model", from a study and from a model report."""

from dataclasses import replace

import pytest
from blocks import BASE, with_blocks
from fakes import block_model
from training import training_study

from cfvqa_core import UserError, evaluate
from cfvqa_core.api.builds import run_build
from cfvqa_core.api.guides import report_guide, study_guide
from cfvqa_core.base.markup import data_url
from cfvqa_core.datasets.dataset import open_dataset
from cfvqa_core.datasets.images import as_shown
from cfvqa_core.participation.log.response_log import open_log
from cfvqa_core.study.episodes import Episodes
from cfvqa_core.study.frozen import write_study
from cfvqa_core.study.settings import parse_settings


def test_a_studys_guide_has_its_cards_their_record_and_two_pictures_each(workspace):
    study = training_study(workspace, open_log(workspace), languages=["en", "de"])
    guide = study_guide(study)
    assert "Check its answer if the true answer is “left”." in guide
    assert "right on 11 of 48" in guide and guide.count("<img") == 4
    assert '<html lang="de"' in study_guide(study, "de")


def test_a_cards_picture_gives_way_while_it_is_another_studys_test(workspace):
    log = open_log(workspace)
    study = training_study(workspace, log)
    panel, pool = study.manifest.lesson.cards[0].examples[0].panel, study.episodes.pool
    episodes = Episodes(study.episodes.practice, (replace(pool[0], test=panel), *pool[1:]))
    images = {name: study.image(name) for name in study.images}
    other = write_study(workspace.studies / "other", study.manifest, episodes, images)
    picture = data_url(study.image(panel.image))
    assert picture not in study_guide(study) and study_guide(study).count("<img") == 4
    log.set_state(other, "closed")
    assert picture in study_guide(study)


def test_a_report_gives_a_guide_that_shows_no_test_of_a_draft(
    workspace, workers, same_workers, tmp_path
):
    with_blocks(workspace.root, images=90)
    dataset = open_dataset(workspace, "blocks")
    evaluation = evaluate("blocks", block_model, workspace=workspace.root)

    def shown():
        guide = report_guide(workspace, evaluation.report)
        assert "Check its answer if the true answer is “green”." in guide
        return {
            i.image for i in dataset.items if data_url(as_shown(dataset.image_path(i))) in guide
        }

    at_first = shown()
    chosen = [item.id for item in dataset.items if item.image in at_first or item.answer == "red"]
    given = {"groups": ["CG-NoExp"], "pool": 2, "tests_from": chosen}
    study = run_build(workspace, parse_settings(BASE | given), workers).study
    tests = {each.test.source for each in study.by_id.values()}
    assert tests & at_first and not tests & shown() and len(shown()) == len(at_first)
    with pytest.raises(UserError, match="must end in"):
        evaluation.save_guide(tmp_path / "guide.pdf")
