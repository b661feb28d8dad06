"""The real SAM and DETR, on one of the sample's scenes."""

from dataclasses import replace

import pytest

from cfvqa_core import Region, UserError
from cfvqa_core.base.workspace import SAMPLE, Workspace
from cfvqa_core.counterfactuals.choosing import object_at
from cfvqa_core.counterfactuals.editor import Editor
from cfvqa_core.counterfactuals.edits import REMOVE, remove
from cfvqa_core.counterfactuals.masks import likeness
from cfvqa_core.datasets.images import as_shown
from cfvqa_core.models.inpainting.catalogue import CachedInpainter
from cfvqa_core.models.segmenting.segments import SURE, Click, SegmenterInfo

IMAGE = as_shown(SAMPLE / "images" / "table-000.jpg")
ON_THE_CUP = Click(0.57, 0.8)


@pytest.fixture(scope="module")
def editor(tmp_path_factory, workers):
    workspace = Workspace(tmp_path_factory.mktemp("segmenting"))
    return Editor.of(CachedInpainter.named(workspace, workers, "builtin"))


@pytest.fixture(autouse=True)
def any_fill_will_do(monkeypatch):
    """No fill restores a chequered cloth, and the detector is asked only about one that may pass."""
    monkeypatch.setattr(remove.Remove, "most_risk", 1)


def found(editor, label):
    return [s for s in editor.segmenter.survey(IMAGE) if s.label == label and s.score >= SURE]


def test_every_object_on_the_table_is_named(editor):
    assert [len(found(editor, label)) for label in ("cup", "bowl", "orange")] == [1, 1, 5]


def test_a_click_and_a_detection_give_the_same_outline(editor):
    readings = editor.segmenter.under(IMAGE, [ON_THE_CUP])
    (cup,) = found(editor, "cup")
    assert max(likeness(each.region, cup.region) for each in readings) > 0.9
    assert 0.04 < cup.region.share < 0.08 and cup.region.area < 0.9 * cup.region.box.area


def test_what_was_found_once_needs_no_worker(editor):
    first = editor.segmenter.survey(IMAGE)
    without_workers = replace(editor.segmenter, run=lambda *_: pytest.fail("It ran again."))
    assert without_workers.survey(IMAGE) == first


def test_a_removed_object_is_no_longer_detected(editor):
    cup = object_at(editor.scene(IMAGE), [ON_THE_CUP], REMOVE)
    assert cup.name == "cup"
    assert editor.make(IMAGE, cup).passes


def test_an_object_that_was_barely_touched_is_still_detected(editor):
    cup = object_at(editor.scene(IMAGE), [ON_THE_CUP], REMOVE)
    top_rows = cup.region.mask.copy()
    top_rows[cup.region.box.top + 10 :] = False
    grazed = replace(cup, region=Region(top_rows))
    assert editor.make(IMAGE, grazed).record.doubts == ("detected",)


def test_a_segmenter_that_cannot_be_had_is_an_error_and_not_a_box(editor, tmp_path):
    info = SegmenterInfo(outliner=str(tmp_path), outliner_revision="")
    broken = replace(editor, segmenter=replace(editor.segmenter, info=info))
    with pytest.raises(UserError, match="Objects cannot be found without the segmenter"):
        broken.scene(IMAGE)
