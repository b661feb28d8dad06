import csv
import re
import shutil

import pytest
from blocks import with_blocks
from fakes import block_model, block_table
from harness import cfvqa
from planted import never_looks, sharp_eyed

from cfvqa_core import UserError, evaluate
from cfvqa_core.api.data import add_dataset
from cfvqa_core.evaluation.store import open_report
from cfvqa_core.views.model_report.files import with_pictures
from cfvqa_core.views.model_report.looking import objects_section

GREEN = (
    "When the true answer is \u201cgreen\u201d: right on 0% of 48 questions, against 100% elsewhere"
)


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    return with_blocks(tmp_path_factory.mktemp("evaluated"))


@pytest.fixture(scope="module")
def three(place):
    return evaluate("blocks", [block_model, sharp_eyed, never_looks], workspace=place.root)


@pytest.fixture(scope="module")
def html(three):
    return three._repr_html_()


def test_the_command_prints_each_models_figures_and_writes_its_rows(place, tmp_path):
    out = tmp_path / "rows.csv"
    printed = cfvqa(place, "evaluate", "blocks", "--model", "fakes:block_model", "--out", out)
    (model,) = printed["models"]
    assert model["model"] == "fakes:block_model"
    assert model["low"] < model["accuracy"] == pytest.approx(2 / 3)
    assert model["accuracy"] < model["high"] and model["blank_accuracy"] == 0
    assert model["weaknesses"] == [{"text": GREEN, "accuracy": 0, "questions": 48, "elsewhere": 1}]
    rows = list(csv.DictReader(out.read_text(encoding="utf-8-sig").splitlines()))
    assert len(rows) == 144
    assert {row["true_answer"] for row in rows if row["correct"] == "false"} == {"green"}


def test_a_wrong_kind_of_file_is_refused_before_any_question(place):
    with pytest.raises(UserError, match=r"must end in \.html"):
        evaluate("blocks", lambda *_: pytest.fail("asked"), out="report.pdf", workspace=place.root)


def test_tables_come_as_data_frames(three):
    assert list(three.models.accuracy) == pytest.approx([2 / 3, 1, 1 / 3])
    assert list(three.answers.groupby("model", sort=False).correct.sum()) == [96, 144, 48]
    assert three.weaknesses.text[0] == GREEN


def test_each_model_is_compared_with_the_first(three, html):
    assert list(three.comparisons.difference) == pytest.approx([1 / 3, -1 / 3])
    assert "sharp_eyed beats block_model by 33.3 points" in html
    assert "sharp_eyed is right and block_model is wrong on 48 questions" in html


def test_an_unclear_comparison_says_whose_lead_its_interval_is(place):
    def mostly_blue(image, question):
        return sharp_eyed(image, question) if image.getpixel((0, 0))[0] < 105 else "blue"

    report = evaluate("blocks", [never_looks, mostly_blue], workspace=place.root)
    (row,) = report.comparisons.itertuples()
    assert row.low < 0 < row.high
    assert row.high > -row.low + 0.02  # lopsided, so that behind and ahead cannot be swapped unseen
    between = f"between {-row.low * 100:.1f} points behind and {row.high * 100:.1f} ahead"
    assert f"mostly_blue is likely to be {between}" in report._repr_html_()


def test_a_model_that_never_looks_is_found_out(three):
    said = str(three).split("\n\n")[3]
    assert "There is no clear sign that the image helps it" in said
    assert "It is too sure of itself: 99% sure, and right 33%" in said


def test_questions_answered_alike_are_shown(html):
    assert "It says \u201cred\u201d all 48 times, and is wrong on 32." in html


def test_a_faultless_model_is_told_that_nothing_held_up(three):
    assert "No weakness held up" in str(three).split("\n\n")[2]


def test_the_html_needs_nothing_from_elsewhere(html):
    addresses = re.findall(r'(?:src|href)="([^"]{0,20})', html)
    assert len(addresses) > 20 and all(each.startswith("data:image/") for each in addresses)


@pytest.fixture(scope="module")
def awkward(place):
    folder = block_table(place.root / "awkward", images=6)
    table = "image,question,answer,=own,model\n" + "".join(
        f"{n}.png,<script>alert({n})</script>?,=1+{n},@a,b\n" for n in range(6)
    )
    (folder / "questions.csv").write_text(table)
    add_dataset(place, "awkward", folder)
    return evaluate(
        "awkward", lambda *_: ("<img src=x>", 0.5), judge=lambda *_: "no", workspace=place.root
    )


def test_users_text_stays_text_in_the_html(awkward, tmp_path):
    awkward.save(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;" in page and "<script" not in page and "<img src=x" not in page


def test_users_text_stays_text_in_the_csv(awkward, tmp_path):
    awkward.save(tmp_path / "rows.csv")
    header, *rows = csv.reader((tmp_path / "rows.csv").read_text(encoding="utf-8-sig").splitlines())
    assert header[-2:] == ["'=own", "model (yours)"]
    assert not any(cell.startswith(("=", "@")) for row in rows for cell in row)


def test_a_report_outlives_its_data_set(place):
    add_dataset(place, "gone", block_table(place.root / "gone", images=6))
    evaluation = evaluate("gone", block_model, workspace=place.root)
    shutil.rmtree(place.datasets / "gone")
    assert "no longer in the workspace" in evaluation._repr_html_()


def test_an_edit_is_shown_beside_its_original_and_without_the_true_answer(workspace):
    report = open_report(workspace, "sample-blip")
    figure = objects_section(report, report.results[0]).figures[-1]
    before, after, *_ = (card.html for card in with_pictures(figure, workspace, report).cards)
    assert "True answer" in before and "data:image/jpeg" in before
    assert "True answer" not in after and "data:image/jpeg" in after
