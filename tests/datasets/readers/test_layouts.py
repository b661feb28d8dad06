"""Each layout has the file names and the fields of the public data set that it is named after."""

import json
import shutil
import zipfile

import pandas as pd
import pytest

from cfvqa_core import UserError
from cfvqa_core.datasets.readers import folders

COCO = "COCO_val2014_000000000042.jpg"
ASKED = {"question": "Is it red?"}
VOTES = [{"answer": "yes", "answer_confidence": "maybe"}] * 10
QUESTIONS = {"questions": [ASKED | {"image_id": 42, "question_id": 425}]}
ANNOTATIONS = {"annotations": [{"question_id": 425, "image_id": 42, "answers": VOTES}]}
VQA_V2 = {
    "v2_OpenEnded_mscoco_val2014_questions.json": QUESTIONS,
    "v2_mscoco_val2014_annotations.json": ANNOTATIONS,
}
GQA = ASKED | {
    "imageId": "n16",
    "answer": "yes",
    "fullAnswer": "Yes, it is.",
    "types": {"semantic": "attr"},
}
TEXTVQA = ASKED | {"image_id": "0a8e", "image_classes": ["Cup"], "answers": ["yes"] * 10}
LAYOUTS = {
    "VQA v2": (f"val2014/{COCO}", VQA_V2),
    "VQA v2 with COCO 2017": ("val2017/000000000042.jpg", VQA_V2),
    "OK-VQA": (
        COCO,
        {
            "OpenEnded_mscoco_val2014_questions.json": QUESTIONS,
            "mscoco_val2014_annotations.json": ANNOTATIONS,
        },
    ),
    "GQA": (
        "images/n16.jpg",
        {
            "testdev_balanced_questions.json": {"2012": GQA},
            "val_sceneGraphs.json": {"n16": {"width": 5}},
        },
    ),
    "TextVQA": (
        "train_images/0a8e.jpg",
        {"TextVQA_0.5.1_val.json": {"dataset_type": "val", "data": [TEXTVQA]}},
    ),
    "VizWiz": (
        "val/VizWiz_val_00000000.jpg",
        {
            "Annotations/val.json": [
                ASKED
                | {"image": "VizWiz_val_00000000.jpg", "answers": VOTES, "answer_type": "yes/no"}
            ],
            "Annotations/test.json": [ASKED | {"image": "VizWiz_test_00000000.jpg"}],
        },
    ),
    "VQA-RAD": (
        "VQA_RAD Image Folder/synpic1.jpg",
        {
            "VQA_RAD Dataset Public.json": [
                ASKED
                | {
                    "image_name": "synpic1.jpg",
                    "image_organ": "HEAD",
                    "question_rephrase": "NULL",
                    "answer": "yes",
                }
            ]
        },
    ),
    "POPE": (
        COCO,
        {
            "coco_pope_random.json": {
                "question_id": 1,
                "image": COCO,
                "text": "Is it red?",
                "label": "yes",
            }
        },
    ),
}
TABLE = "image,question,answer\na.png,Why?,no\n"


def as_json(files):
    return {name: json.dumps(content) for name, content in files.items()}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_public_layouts_are_read_from_their_folder(add, photos, layout):
    image, files = LAYOUTS[layout]
    path = photos(image)
    dataset = add(as_json(files))
    assert [(i.image, i.question, i.answer) for i in dataset.items] == [
        (path.name, "Is it red?", "yes")
    ]
    assert not dataset.skipped


def test_the_hubs_shards_and_splits_are_read_as_one(add, photos):
    files = {"dataset_infos.json": "{}"}
    for number, name in enumerate(
        ["test-00000-of-00001", "train-00000-of-00002", "train-00001-of-00002"]
    ):
        image = {"bytes": photos(f"../{number}.png").read_bytes(), "path": None}
        files[f"data/{name}.parquet"] = pd.DataFrame(
            [ASKED | {"image": image, "answer": "no"}]
        ).to_parquet()
    assert [item.extra["split"] for item in add(files).items] == ["test", "train", "train"]


def test_a_damaged_shard_is_not_passed_over(add, photos):
    photos("a.png")
    whole = pd.DataFrame([ASKED | {"image": "a.png", "answer": "no"}]).to_parquet()
    with pytest.raises(UserError, match="00001-of-00002"):
        add({"train-00000-of-00002.parquet": whole, "train-00001-of-00002.parquet": whole[:50]})


def test_unrelated_tables_are_not_guessed_between(add):
    with pytest.raises(UserError, match=r"several tables \(new.csv, old.csv\)"):
        add({"old.csv": TABLE, "new.csv": TABLE})


def test_one_of_several_tables_can_be_named(add, photos):
    photos("a.png")
    dataset = add({"old.csv": TABLE, "new.csv": TABLE.replace("no", "yes")}, table="new.csv")
    assert dataset.items[0].answers == ("yes",)


@pytest.mark.parametrize(
    ("v1", "says_v1"), [({}, True), ({"OpenEnded_mscoco_val2014_questions.json": QUESTIONS}, False)]
)
def test_unused_maps_speak_of_vqa_v1_only_if_its_file_is_missing(add, photos, v1, says_v1):
    photos(COCO, "vqahat_val/990_1.png")
    assert ("v1" in add(as_json(VQA_V2 | v1)).skipped[0].reason) is says_v1


@pytest.mark.parametrize("named", ["folder", "table", "zip elsewhere"])
def test_a_zip_of_photos_goes_with_a_separate_table(add, folder, photos, named):
    source = photos("../loose/pics/a.png").parents[1]
    archive = (folder.parent if named == "zip elsewhere" else folder) / "photos.zip"
    shutil.make_archive(archive.with_suffix(""), "zip", source)
    said = {"folder": {}, "table": {"path": folder / "t.csv"}, "zip elsewhere": {"images": archive}}
    assert add({"t.csv": TABLE}, **said[named]).items[0].image == "a.png"


@pytest.mark.parametrize(
    "name", ["../out.txt", "/tmp/out.txt", "a\\..\\..\\out.txt", "C:\\out.txt"]
)
def test_a_zip_that_reaches_outside_is_refused(add, tmp_path, name):
    with zipfile.ZipFile(tmp_path / "bad.zip", "w") as archive:
        archive.writestr(name, "x")
    with pytest.raises(UserError, match="outside"):
        add(path=tmp_path / "bad.zip")
    assert not list(tmp_path.rglob("out.txt"))


def test_a_zip_that_unpacks_too_large_is_refused(add, tmp_path, monkeypatch):
    monkeypatch.setattr(folders, "MAX_UNPACKED", 1000)
    with zipfile.ZipFile(tmp_path / "big.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("zeros", bytes(2000))
    with pytest.raises(UserError, match="unpacks to over"):
        add(path=tmp_path / "big.zip")
