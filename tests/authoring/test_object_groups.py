"""Builds with the real segmenter, on a few block images."""

from itertools import combinations

import cv2
import numpy as np
import pytest
from blocks import BASE, CHANGE
from fakes import block_table
from harness import dask_cluster
from protocol import check_protocol

from cfvqa_core.api.builds import run_build
from cfvqa_core.api.data import add_dataset
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.evaluation.records import Request
from cfvqa_core.evaluation.running import make_report
from cfvqa_core.models.vqa.catalogue import describe_model
from cfvqa_core.models.workers import start_workers
from cfvqa_core.study.settings import parse_settings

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


def test_choosing_objects_does_not_change_the_draw(study, build):
    plain = build(name="plain", groups=["CF-HAT"])
    assert [(each.original, each.test) for each in plain.by_id.values()] == [
        (each.original, each.test) for each in study.by_id.values()
    ]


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
