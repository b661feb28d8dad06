import csv

import pytest
from drawn_pairs import (
    goes_by_the_mat,
    looks,
    misses_it_in_the_dark,
    pair_folder,
    takes_all_for_the_ball,
)

from cfvqa_core import UserError, add_data, evaluate, export_data
from cfvqa_core.evaluation.slices import question_slices


def never_sees(image, question):
    return "no"


RATES = {
    looks: (0, 0, 0),
    goes_by_the_mat: (1, 0, 0),
    misses_it_in_the_dark: (0.5, 0, 0),
    takes_all_for_the_ball: (0, 0, 1),
    never_sees: (None, None, 0),
}
MODELS = list(RATES)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pairs")
    add_data("pairs", pair_folder(folder / "drawn", 12), workspace=folder)
    return folder


@pytest.fixture(scope="module")
def evaluation(root):
    return evaluate("pairs", MODELS, workspace=root, out=root / "rows.csv")


@pytest.mark.parametrize(
    ("model", "rates"),
    RATES.items(),
)
def test_pairs_tell_planted_models_apart(evaluation, model, rates):
    found = evaluation.to_dict()["models"][MODELS.index(model)]["pairs"]
    assert (found["still_sees"], found["sham_changes"], found["others_change"]) == rates
    assert found["count"] == 12


def test_the_report_names_the_object_and_says_that_a_detector_wrote_the_truth(evaluation):
    assert "still sees the object in 6 of the 12 photos" in str(evaluation)
    assert "A detector wrote the true answers to 60 of" in str(evaluation)
    html = evaluation._repr_html_()
    assert "Which objects it still sees" in html and "It still sees these (6)" in html


def test_an_interval_counts_a_photo_and_its_edits_once(evaluation):
    assert 0.7 < evaluation.to_dict()["models"][0]["low"] < 0.76  # it is 0.94 for 60 of 60


def test_no_column_of_bookkeeping_is_a_slice(evaluation):
    assert not [each for each in question_slices(evaluation.report.questions) if each.column]


def test_a_models_failures_alone_are_exported(root, evaluation, tmp_path):
    label = evaluation.answers.model.unique()[2]
    export_data("pairs", tmp_path / "out", wrong_in=f"{root}/rows.csv#{label}", workspace=root)
    with (tmp_path / "out" / "metadata.csv").open() as file:
        names = {row["file_name"] for row in csv.DictReader(file)}
    assert names == {f"{number}-removed.png" for number in range(0, 12, 2)}
    assert {path.name for path in (tmp_path / "out").glob("*.png")} == names


def test_the_rows_of_several_models_need_one_named(root, evaluation, tmp_path):
    with pytest.raises(UserError, match="Name one of the models"):
        export_data("pairs", tmp_path / "out", wrong_in=root / "rows.csv", workspace=root)
