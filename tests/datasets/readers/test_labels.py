import json
import shutil

import numpy as np
import pytest
from PIL import Image

from cfvqa_core import UserError

BOXES = [(10, 20, 50, 60), (120, 20, 180, 80)]  # on a photo of 200 by 100
EXPECTED = {
    ("a.png", "Is there a hard hat in the picture?", "yes"),
    ("a.png", "How many hard hats are in the picture?", "2"),
    ("b.png", "Is there a hard hat in the picture?", "no"),
}


@pytest.fixture(autouse=True)
def two_photos(folder):
    (folder / "images").mkdir()
    for name, colour in (("a", "red"), ("b", "blue")):
        Image.new("RGB", (200, 100), colour).save(folder / "images" / f"{name}.png")


def coco(width=200, **more):
    images = [{"id": n, "file_name": f"{n}.png", "width": width, "height": 100} for n in "ab"]
    annotations = [
        {"image_id": "a", "category_id": 7, "bbox": [left, top, right - left, bottom - top]} | more
        for left, top, right, bottom in BOXES
    ]
    categories = [{"id": 7, "name": "hard_hat"}]
    stored = {"images": images, "annotations": annotations, "categories": categories}
    return {"labels/all.json": json.dumps(stored)}


def yolo(names="data.yaml", text="names:\n  0: vest\n  1: hard_hat\n"):
    lines = "1 0.15 0.4 0.2 0.4\n1 0.6 0.2 0.9 0.2 0.9 0.8 0.6 0.8\n"
    return {"labels/a.txt": lines, "labels/b.txt": "", names: text}


def voc():
    box = "<bndbox><xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax></bndbox>"
    objects = "".join(f"<object><name>hard_hat</name>{box.format(*b)}</object>" for b in BOXES)
    file = "<annotation><size><width>200</width><height>100</height></size>{}</annotation>"
    return {"labels/a.xml": file.format(objects), "labels/b.xml": file.format("")}


def asked(dataset):
    return {(item.image, item.question, item.answer) for item in dataset.items}


@pytest.mark.parametrize(
    "files", [coco(), yolo(), yolo("labels/classes.txt", "vest\nhard_hat\n"), voc()]
)
def test_each_format_gives_the_same_questions_and_boxes(add, folder, files):
    dataset = add(files, labels=folder / "labels")
    assert asked(dataset) == EXPECTED
    assert {(item.truth_from, item.about.object) for item in dataset.items} == {
        ("labels", "hard_hat")
    }
    boxes = [each.bounds for each in dataset.labels["a.png"]]
    assert np.allclose(np.multiply(boxes, [200, 100] * 2), BOXES)


def test_labels_may_be_in_the_zip_of_the_photos(add, folder, tmp_path):
    for name, text in yolo().items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    archive = tmp_path / shutil.make_archive(tmp_path / "all", "zip", folder)
    assert asked(add(path=archive, labels=archive)) == EXPECTED


@pytest.mark.parametrize(
    "drawn",
    [
        [[2, 1, 2, 2, 3, 2, 3, 1]],
        {"size": [4, 5], "counts": [9, 2, 2, 2, 5]},
        {"size": [4, 5], "counts": "92203"},
    ],
)
def test_an_outline_is_kept_whether_it_is_a_polygon_or_runs(add, folder, drawn):
    dataset = add(coco(segmentation=drawn), labels=folder / "labels")
    [polygon] = dataset.labels["a.png"][0].outline
    assert np.allclose(np.multiply(polygon, [200, 100] * 4), [2, 1, 2, 2, 3, 2, 3, 1])


def test_a_crowd_is_neither_counted_nor_absent(add, folder):
    assert {item.image for item in add(coco(iscrowd=1), labels=folder / "labels").items} == {
        "b.png"
    }


def test_own_questions_are_put_to_every_photo_labelled_or_not(add, folder, photos):
    photos("images/c.png")
    dataset = add(coco(), labels=folder / "labels", ask=["Is it safe?"])
    assert asked(dataset) - EXPECTED == {(f"{name}.png", "Is it safe?", "") for name in "abc"}


def test_a_photo_without_labels_is_not_taken_to_be_empty(add, folder, photos):
    photos("images/c.png")
    dataset = add(yolo(), labels=folder / "labels")
    assert asked(dataset) == EXPECTED and [each.where for each in dataset.skipped] == ["c.png"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (coco(width=50), "another shape"),
        (coco(category_id=8), "all.json is not valid COCO labels"),
        (yolo(text="names: [vest]"), "class 1 has no name"),
        (yolo(text="nc: 2"), "have no names"),
        (yolo() | {"labels/a.txt": "1 30 40 40 40"}, "shares of the image"),
        ({"labels/a.xml": "<annotation>"}, "not valid Pascal VOC"),
        ({"labels/z.xml": voc()["labels/a.xml"]}, "No labels are for these photos"),
        ({"labels/notes.txt": "Taken in May"}, "holds no labelled objects"),
    ],
)
def test_labels_that_cannot_be_trusted_are_refused_with_the_cause(add, folder, files, message):
    with pytest.raises(UserError, match=message):
        add(files, labels=folder / "labels")
