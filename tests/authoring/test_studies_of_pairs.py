from collections import Counter

import pytest
from drawn_pairs import pair_folder

from cfvqa_core import add_data, build_study
from cfvqa_core.authoring.audit import audit
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.participation.log.identity import open_study
from cfvqa_core.views.methods import methods

SETTINGS = {
    "name": "gone",
    "dataset": "pairs",
    "model": "drawn_pairs:misses_it_in_the_dark",
    "revision": "1",
    "groups": ["CG-RandIQ", "CF-AltImg", "EX-Training"],
    "inpainter": "telea",
    "regions": "boxes",
    "pool": 8,
    "episodes": 8,
    "drills": 4,
}


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    root = tmp_path_factory.mktemp("pairs")
    return add_data("pairs", pair_folder(root / "drawn", 30), workspace=root)


def built(dataset, **more):
    workspace = Workspace(dataset.folder.parents[2])
    made = build_study(SETTINGS | more, workspace=workspace.root, workers=1)
    return open_study(workspace, made.name)


@pytest.fixture(scope="module")
def study(dataset):
    return built(dataset)


@pytest.fixture(scope="module")
def replaced(dataset, study):
    return built(dataset, dropped=[each.id for each in study.episodes.pool[:4]])


def test_tests_are_removals_and_half_of_them_are_noticed(dataset, study):
    roles = {item.id: item.about.role for item in dataset.items}
    taught = [drill.id for drill in study.manifest.lesson.drills]
    assert {roles[each] for each in (*study.by_id, *taught)} == {"removed"}
    assert Counter(each.outcome for each in study.episodes.pool) == {True: 4, False: 4}


@pytest.mark.parametrize("which", ["study", "replaced"])
def test_a_tests_photo_is_shown_nowhere_else_edited_or_not(request, dataset, which):
    study = request.getfixturevalue(which)
    panels = [panel for each in study.by_id.values() for panel in each.panels]
    shown = Counter(dataset.photo_of(p.source) for p in (*panels, *study.manifest.lesson.panels))
    assert {shown[dataset.photo_of(each.test.source)] for each in study.by_id.values()} == {1}


def test_a_study_says_that_a_detector_wrote_its_truth(study):
    assert any("detector wrote the true answer in 8" in each for each in audit(study).warnings)
    assert "detector wrote the true answers of 8" in methods(study)
