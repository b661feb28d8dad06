import json

import pandas as pd
import pytest
from blocks import BASE, with_blocks
from fakes import block_image, block_model
from planted import sharp_eyed

from cfvqa_core import UserError, add_data, evaluate
from cfvqa_core.api.builds import run_build
from cfvqa_core.datasets.dataset import open_dataset
from cfvqa_core.models.vqa.catalogue import describe_model
from cfvqa_core.models.vqa.kinds.predictions import read_predictions
from cfvqa_core.study.settings import parse_settings

CHOICES = {"A": "a red one", "B": "a blue one"}


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    place = with_blocks(tmp_path_factory.mktemp("predicted"))
    for number, name in enumerate(["cats/1.png", "dogs/1.png", "dogs/2.png"]):
        (place.root / "pets" / name).parent.mkdir(parents=True, exist_ok=True)
        block_image(number)[0].save(place.root / "pets" / name)
    rows = {"index": [7, 8, 9], "image": ["cats/1.png", "dogs/1.png", "dogs/2.png"]}
    rows |= {"question": "Which is shown?", **CHOICES, "answer": ["A", "B", "A"]}
    pd.DataFrame(rows).to_csv(place.root / "pets" / "questions.csv", index=False)
    add_data("pets", place.root / "pets", workspace=place.root)
    return place


@pytest.fixture(scope="module")
def yesterday(place):
    evaluate("blocks", [block_model, sharp_eyed], out=place.root / "rows.csv", workspace=place.root)
    return place.root / "rows.csv"


def replies(place, path, rows):
    path.write_text(json.dumps(rows))
    pets = open_dataset(place, "pets")
    found = read_predictions(str(path), pets).by_item
    return [found[item.id].answer if item.id in found else None for item in pets.items]


def test_a_reports_own_rows_are_a_model_that_is_never_asked(place, yesterday):
    report = evaluate("blocks", f"{yesterday}#block_model", edits=3, workspace=place.root)
    (model,) = report.to_dict()["models"]
    assert (model["right"], model["scored"], model["requests"]) == (96, 144, 0)
    assert set(report.answers.model_confidence) == {0.9} and model["weaknesses"]
    assert str(report).count("a table of predictions cannot be asked") == 2


def test_a_table_of_several_models_says_how_to_pick_one(place, yesterday):
    with pytest.raises(UserError, match=r"rows\.csv#block_model, rows\.csv#sharp_eyed"):
        evaluate("blocks", yesterday, workspace=place.root)


@pytest.mark.parametrize("label", ["http://localhost/v1#llava", "Run #2", "ours.toml", "a.csv#b"])
def test_any_label_picks_its_model(place, tmp_path, label):
    rows = [{"index": 7, "model": name, "prediction": name} for name in (label, "another")]
    (path := tmp_path / "run #1.json").write_text(json.dumps(rows))
    spec = describe_model(f"{path}#{label}")
    (said,) = read_predictions(spec.name, open_dataset(place, "pets")).by_item.values()
    assert said.answer == label


def test_vlmevalkits_results_fit_by_their_index_and_a_missing_row_fails(place, tmp_path):
    rows = {"index": [8, 7, 99], "question": "Which is shown?", **CHOICES, "answer": "A"}
    pd.DataFrame(rows | {"prediction": ["B", "It is (B).", "A"]}).to_excel(
        tmp_path / "m.xlsx", index=False
    )
    report = evaluate("pets", tmp_path / "m.xlsx", workspace=place.root)
    (model,) = report.to_dict()["models"]
    assert [model[key] for key in ("right", "wrong", "failed")] == [1, 1, 1]
    assert set(report.answers.failure.dropna()) == {"missing"}
    assert "fits 1 row: m.xlsx" in str(report) and "line 4" in model["unknown_rows"][0]


def test_images_of_one_name_are_told_apart_by_their_folders(place, tmp_path):
    named = {r"C:\pets\dogs\1.png": "B", "cats/1.png": "N/A", "2": "A"}
    rows = [
        {"image": each, "question": "Which is shown?", "prediction": named[each]} for each in named
    ]
    assert replies(place, tmp_path / "p.json", rows) == ["N/A", "B", "A"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (
            [{"index": 7, "prediction": "A"}, {"index": 7, "prediction": "B"}],
            "contradict each other",
        ),
        ([{"image": "1.png", "question": "Which is shown?", "prediction": "A"}], "fits several"),
        ([{"index": 7, "question": "How many cows?", "prediction": "A"}], "No row of"),
        ([{"index": 7, "guess": "A"}], "no column called prediction"),
        ([{"index": 7, "prediction": "A", "confidence": 80}], "from 0 to 1"),
    ],
)
def test_a_table_that_cannot_be_trusted_is_refused(place, tmp_path, rows, message):
    with pytest.raises(UserError, match=message):
        replies(place, tmp_path / "p.json", rows)


def test_a_study_with_real_images_builds_from_predictions(place, yesterday, workers):
    given = {"model": f"{yesterday}#block_model", "groups": ["CF-AltImg", "EX-Lesson"], "pool": 4}
    study = run_build(place, parse_settings(BASE | given), workers).study
    assert all(each.outcome == (each.truth != "green") for each in study.episodes.pool)
    assert study.manifest.lesson.cards


def test_a_study_with_edits_says_why_predictions_will_not_do(place, yesterday, workers):
    with pytest.raises(UserError, match="CG-RandBox needs to ask the model"):
        run_build(place, parse_settings(BASE | {"model": f"{yesterday}#block_model"}), workers)
