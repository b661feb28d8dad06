"""Builds with the real segmenter, on a few block images."""

from itertools import combinations, count

import cv2
import numpy as np
import pytest
from blocks import BASE, CHANGE
from fakes import block_table
from harness import dask_cluster
from protocol import check_protocol

from cfvqa_core.api.builds import run_build
from cfvqa_core.api.data import add_dataset
from cfvqa_core.authoring import panels
from cfvqa_core.authoring.audit import audit
from cfvqa_core.authoring.build import build_episodes
from cfvqa_core.authoring.tasks import correctness
from cfvqa_core.base.errors import UserError
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.evaluation.records import Request
from cfvqa_core.evaluation.running import make_report
from cfvqa_core.judging.judge import RULES
from cfvqa_core.models.vqa.cached import CachedModel
from cfvqa_core.models.vqa.catalogue import describe_model
from cfvqa_core.models.workers import start_workers
from cfvqa_core.study.settings import parse_settings
from cfvqa_core.views.model_report.looking import objects_section

SETTINGS = BASE | {"pool": 2, "attention": "human"}


def with_few_maps(root):
    """Only nine images have a map, so that all builds share their segments."""
    workspace = Workspace(root)
    add_dataset(workspace, "blocks", block_table(root / "in", images=30, maps=9))
    return workspace


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    return with_few_maps(tmp_path_factory.mktemp("objects"))


@pytest.fixture(scope="module")
def build(place, workers):
    return lambda **more: run_build(place, parse_settings(SETTINGS | more), workers).study


@pytest.fixture(scope="module")
def study(build):
    return build(groups=["CF-Object", "CF-Colour", "CG-RandObject"])


def test_object_groups_follow_the_protocol_and_record_the_segmenter(study):
    check_protocol(study)
    assert "sam2" in str(study.manifest.segmenter) and "detr" in str(study.manifest.segmenter)


def test_every_edit_that_is_shown_passes(study):
    edits = [panel.edit for each in study.by_id.values() for panel in each.panels if panel.edit]
    assert len(edits) == 6 * len(study.by_id) and not any(each.doubts for each in edits)


def test_photos_whose_edits_would_show_are_passed_over_and_counted(study, build, monkeypatch):
    first = study.episodes.pool[0].original
    shows = study.image(first.image)
    monkeypatch.setattr(panels, "has_natural_edits", lambda editor, image: image != shows)
    monkeypatch.setattr(panels, "can_lose_asked", lambda *_: False)
    other = build(name="other", groups=["CF-Object"])
    assert first.source not in {each.original.source for each in other.by_id.values()}
    assert list(other.by_id) == list(study.by_id)
    assert any("edits would show: 1." in each for each in audit(other).warnings)


def test_an_original_that_can_lose_what_is_asked_about_is_preferred(study, build, monkeypatch):
    first = study.episodes.pool[0]
    usual = study.image(first.original.image)
    monkeypatch.setattr(panels, "can_lose_asked", lambda editor, image, *_: image != usual)
    other = build(name="other", groups=["CG-RandObject"])
    assert other.by_id[first.id].original.source != first.original.source


def test_a_test_with_no_editable_original_gives_way_and_the_others_stay(build, monkeypatch):
    def best_to_edit(maker, options):
        drawn = next(options)
        return None if drawn.test.id == bare.id else drawn

    before = build(name="before", groups=["CF-AltImg"], pool=14)
    bare = before.episodes.pool[0]
    monkeypatch.setattr(correctness, "_best_to_edit", best_to_edit)
    monkeypatch.setattr(correctness, "edits_objects", lambda groups: True)
    after = build(name="after", groups=["CF-AltImg"], pool=14)
    check_protocol(after)
    assert set(before.by_id) - set(after.by_id) == {bare.id}
    assert any("Tests passed over" in each for each in audit(after).warnings)


def test_a_study_whose_edits_would_all_show_is_refused(build, monkeypatch):
    monkeypatch.setattr(correctness, "_best_to_edit", lambda *_: None)
    monkeypatch.setattr(correctness, "edits_objects", lambda groups: True)
    with pytest.raises(UserError, match="Only 0 of 4 episodes"):
        build(name="bare", groups=["CF-AltImg"])


def test_only_the_object_that_matters_changes_the_answer(study):
    for episode in study.by_id.values():
        least, most = episode.examples["CF-Object"]
        assert (least.answer, most.answer) == (episode.original.answer, "white")
        assert most.edit.kind == "remove" and most.edit.area < 0.08


def test_colour_questions_are_recoloured_and_others_removed(study):
    kinds = {
        ("color" in each.original.question, each.examples["CF-Colour"][1].edit.kind)
        for each in study.by_id.values()
    }
    assert kinds == {(True, "recolour"), (False, "remove")}


def test_choosing_objects_does_not_change_the_tests(study, build):
    plain = build(name="plain", groups=["CF-HAT"])
    assert [e.test for e in plain.by_id.values()] == [e.test for e in study.by_id.values()]


def inside(panel):
    polygons = [
        (np.array(each) * (120, 90)).round().astype(np.int32) for each in panel.edit.outline
    ]
    return cv2.erode(cv2.fillPoly(np.zeros((90, 120), np.uint8), polygons, 1), np.ones((3, 3)))


def test_the_answer_change_task_removes_three_regions_that_are_apart(build):
    study = build(**CHANGE, name="change", pool=4, regions="objects")
    check_protocol(study)
    for episode in study.by_id.values():
        masks = [inside(panel) for panel in (*episode.examples["Counterfactual"], episode.test)]
        assert all(mask.any() for mask in masks)
        assert not any((a & b).any() for a, b in combinations(masks, 2))
        assert episode.outcome == (episode.tested_box == "max")


def test_a_cluster_gives_the_same_objects_lesson_and_report(place, workers, tmp_path):
    settings = parse_settings(SETTINGS | {"name": "both", "groups": ["CF-Object", "EX-Lesson"]})
    request = Request("blocks", (settings.model,), edits=1, inpainter="telea")

    def results(workspace, workers):
        study = run_build(workspace, settings, workers).study
        (result,) = make_report(
            workspace, workers, request, [*map(describe_model, request.models)]
        ).results
        return study.episodes, study.manifest.lesson, result

    with dask_cluster(tmp_path) as (address, _), start_workers(address) as cluster:
        episodes, lesson, result = results(with_few_maps(tmp_path / "other"), cluster)
    assert episodes.pool[0].examples["CF-Object"] and lesson.tallies and result.probes
    assert (episodes, lesson, result) == results(place, workers)


def test_a_report_sets_max_beside_random_objects_and_says_what_caused_a_change(place, workers):
    request = Request("blocks", (BASE["model"],), questions=12, edits=2, inpainter="telea")
    report = make_report(place, workers, request, [describe_model(BASE["model"])])
    section = objects_section(report, report.results[0])
    assert "100% of the time. Random objects, with as many tries, change it 100%" in section.summary
    assert section.figures[1].table == [
        {"What the controls say": "The object mattered", "Images": "2"}
    ]


def test_a_change_that_a_model_makes_at_random_is_never_a_test(place, workers):
    def fickle(image, question):
        return f"{next(turns)}"

    turns, settings = count(), parse_settings(SETTINGS | CHANGE | {"screening": 2})
    model = CachedModel(place, workers, describe_model(fickle))
    with pytest.raises(UserError, match="screening found 0 and 0"):
        build_episodes(model, RULES, settings)
