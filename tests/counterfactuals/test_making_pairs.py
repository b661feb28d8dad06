"""From bare or labelled photos to questions and pairs, with the real detector on Dask."""

import filecmp
import shutil

import numpy as np
import pytest
from drawn_pairs import labelled_photos, looks
from harness import cfvqa, dask_cluster
from PIL import Image

from cfvqa_core import UserError, add_data, export_data, make_pairs
from cfvqa_core.base.workspace import SAMPLE, Workspace
from cfvqa_core.datasets.dataset import open_dataset
from cfvqa_core.datasets.images import load_image


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    return Workspace(tmp_path_factory.mktemp("pairs"))


@pytest.fixture(scope="module")
def cluster(place):
    with dask_cluster(place.root) as (address, _):
        yield address


@pytest.fixture(scope="module")
def pairs(place, cluster):
    folder = labelled_photos(place.root / "photos")
    cfvqa(place, "data", "add", "mine", folder, "--labels", folder / "labels.json")
    assert cfvqa(place, "data", "pairs", "mine", "pairs", "--cluster", cluster)["pairs"] == 2
    return open_dataset(place, "pairs")


def test_a_pair_removes_every_instance_or_one_of_several(pairs):
    stated = {
        (item.image, item.question, item.answer)
        for item in pairs.items
        if item.about.role != "other"
    }
    there, many = "Is there a ball in the picture?", "How many balls are in the picture?"
    assert stated == {
        ("0.jpg", there, "yes"),
        ("0-removed.jpg", there, "no"),
        ("0-sham.jpg", there, "yes"),
        ("1.jpg", many, "2"),
        ("1-removed.jpg", many, "1"),
        ("1-sham.jpg", many, "2"),
    }


def test_each_stated_presence_is_what_the_pixels_show(pairs):
    asked = [item for item in pairs.items if item.question.startswith("Is there")]
    seen = [looks(load_image(pairs.image_path(item)), item.question) for item in asked]
    assert seen == [item.answer for item in asked] and len(asked) == 7


def test_a_sham_is_the_same_hole_somewhere_else(pairs):
    for items in pairs.pairs.values():
        edits = [item for item in items if item.about.role in ("removed", "sham")]
        hole, sham = (np.asarray(Image.open(pairs.mask_path(item))) > 0 for item in edits)
        assert hole.sum() == pytest.approx(sham.sum(), rel=0.02) and not (hole & sham).any()


def test_exported_pairs_are_read_back_with_their_masks(place, pairs, tmp_path):
    export_data("pairs", tmp_path / "out", workspace=place.root)
    back = add_data("back", tmp_path / "out", workspace=place.root)
    edits = [item for item in pairs.items if item.about.mask]
    assert back.items == pairs.items and len(edits) == 6
    assert all(filecmp.cmp(back.mask_path(item), pairs.mask_path(item)) for item in edits)


def test_pairs_are_not_made_of_pairs(place, pairs):
    with pytest.raises(UserError, match="holds pairs already"):
        make_pairs("pairs", "more", workspace=place.root)


def test_bare_photos_get_questions_and_a_plea_for_labels_where_little_is_found(
    place, cluster, tmp_path
):
    sample = open_dataset(place, "sample")
    shutil.copy(SAMPLE / "images" / sample.items[0].image, tmp_path)
    for name in ("grey", "white"):
        Image.new("RGB", (64, 64), name).save(tmp_path / f"{name}.png")
    (tmp_path / "broken.jpg").write_text("not a photo")
    dataset = add_data("bare", tmp_path, workspace=place.root, cluster=cluster)
    assert {item.truth_from for item in dataset.items} == {"detector"}
    assert {"yes", "no"} <= {item.answer for item in dataset.items}
    assert "only 1 of 3 photos" in dataset.notes[0] and "--labels" in dataset.notes[0]
    assert {each.where for each in dataset.skipped} == {"broken.jpg", "grey.png", "white.png"}
