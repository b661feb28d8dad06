"""The Data page in Chromium."""

import re
import shutil
import zipfile

from drawn_pairs import labelled_photos
from fakes import block_table
from playwright.sync_api import expect

from cfvqa_core.api.data import add_dataset
from cfvqa_core.datasets.dataset import dataset_names, open_dataset


def test_a_zip_of_photos_and_a_table_with_its_own_headers_are_added(server, new_page, tmp_path):
    folder = block_table(tmp_path / "photos", images=3)
    (folder / "questions.csv").unlink()
    archive = shutil.make_archive(tmp_path / "photos", "zip", folder)
    (tmp_path / "t.csv").write_text(
        "photo,question,verdict\n0.png,Is it <b>red</b>?,yes|it is\ngone.png,Why?,no\n"
    )

    page = new_page(height=1000)
    page.goto(f"{server.url}/data")
    page.get_by_label("Name for the data set").fill("Our photos")
    page.locator("input[type=file]").set_input_files([archive, tmp_path / "t.csv"])
    expect(page.get_by_text("has no column for: answer")).to_be_visible()
    page.get_by_role("combobox", name="True answers are in").click()
    page.get_by_role("option", name="verdict").click()
    expect(page.get_by_text("Is it <b>red</b>?")).to_be_visible()
    page.keyboard.press("Escape")
    page.get_by_text("Each of them right").click()
    expect(page.get_by_text("Answer: yes or it is")).to_be_visible()
    page.get_by_role("button", name="Add data set").click()
    page.get_by_role("button", name="Review it").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Everything that was skipped").click()
    assert "gone.png was not found" in download.value.path().read_text()
    assert [item.accepted for item in open_dataset(server.workspace, "Our-photos").items] == [
        ("yes", "it is")
    ]


def test_photos_dropped_on_home_become_questions_then_pairs_then_a_download(
    server, new_page, tmp_path
):
    page = new_page(height=1000)
    page.goto(server.url)
    page.locator("input[type=file]").set_input_files(
        sorted(labelled_photos(tmp_path / "in").iterdir())
    )
    expect(page.get_by_text("Questions for 2 photos")).to_be_visible(timeout=60_000)
    page.get_by_label("Name for the data set").fill("balls")
    page.get_by_text("My own labels").click()
    expect(page.get_by_text("How many balls are in the picture?").first).to_be_visible()
    page.get_by_label("Questions of your own").fill("Is it tidy?")
    page.keyboard.press("Tab")
    page.get_by_role("button", name="Add data set").click()
    expect(page).to_have_url(f"{server.url}/data?dataset=balls", timeout=60_000)
    expect(page.get_by_text("files uploaded")).to_have_count(0)
    assert "is it tidy" in open_dataset(server.workspace, "balls").by_question
    page.get_by_role("button", name="Make pairs").click()
    expect(page.get_by_text("Without the object")).to_be_visible(timeout=180_000)
    with page.expect_download() as download:
        page.get_by_role("button", name="Export").click()
    assert "balls-pairs/0-removed.jpg" in zipfile.ZipFile(download.value.path()).namelist()


def test_choices_are_shown_on_lines_of_their_own(server, new_page, tmp_path):
    folder = block_table(tmp_path, images=1)
    (folder / "questions.csv").write_text("image,question,A,B,answer\n0.png,Which?,red,blue,B\n")
    add_dataset(server.workspace, "choices", folder)
    page = new_page()
    page.goto(f"{server.url}/data?dataset=choices")
    assert page.get_by_text("Which?").inner_text() == "Which?\nA. red\nB. blue"


def test_the_next_step_leads_to_the_data_set_just_added(server, new_page, tmp_path):
    page = new_page(height=1000)
    page.goto(f"{server.url}/data?dataset=sample")
    page.get_by_label("Or a folder on the server").fill(str(block_table(tmp_path, images=2)))
    page.keyboard.press("Enter")
    expect(page.get_by_text("Is this read correctly?")).to_be_visible()
    page.get_by_role("button", name="Add data set").click()
    expect(page).to_have_url(f"{server.url}/data?dataset=my-photos")
    page.get_by_role("button", name="See where a model fails on it").click()
    expect(page).to_have_url(re.compile("/model.*dataset=my-photos"))


def test_removing_says_what_is_lost_and_asks(server, new_page, tmp_path):
    add_dataset(server.workspace, "old", block_table(tmp_path, images=2))
    page = new_page(height=1000)
    page.goto(f"{server.url}/data?dataset=old")
    page.get_by_role("button", name="Remove").click()
    expect(page.get_by_text("erases its 6 questions")).to_be_visible()
    assert "old" in dataset_names(server.workspace)
    page.get_by_role("button", name="Remove old").click()
    expect(page.get_by_role("dialog")).to_be_hidden()
    assert "old" not in dataset_names(server.workspace)
