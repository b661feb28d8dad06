"""The organiser's pages in Chromium, with BLIP."""

import csv
import shutil

from fakes import fake_study
from harness import wait_until
from playwright.sync_api import expect
from visiting import begin, play

from cfvqa_core.api import jobs
from cfvqa_core.datasets.dataset import open_dataset
from cfvqa_core.jobs.builds import start_build
from cfvqa_core.participation.log.identity import open_study
from cfvqa_core.study.frozen import study_names
from cfvqa_core.study.settings import parse_settings

SLOW = {"timeout": 300_000}


def fill(page, label, text):
    page.get_by_label(label, exact=True).fill(str(text))
    page.keyboard.press("Enter")
    page.wait_for_timeout(400)


def test_from_a_zip_to_a_stakeholders_view(server, new_page, tmp_path):
    sample, folder = open_dataset(server.workspace, "sample"), tmp_path / "My photos"
    folder.mkdir()
    with (folder / "questions.csv").open("w", newline="") as file:
        table = csv.writer(file, delimiter=";")
        table.writerows([["Image", "Question", "Answer"], ["*gone*.jpg", "Why?", "no"]])
        for item in sample.by_question["how many oranges are there"][:20]:
            shutil.copy(sample.image_path(item), folder)
            table.writerow([item.image, item.question, item.answer])
    archive = shutil.make_archive(tmp_path / "photos", "zip", tmp_path, folder.name)

    page = new_page(height=1000)
    page.goto(f"{server.url}/studies")
    page.get_by_role("tab", name="Data sets").click()
    page.get_by_label("Name for the data set").fill("mine")
    page.locator("input[type=file]").set_input_files(archive)
    expect(page.get_by_text("photos.zip")).to_be_visible()
    page.wait_for_timeout(1000)
    page.get_by_role("button", name="Add data set").click()
    page.get_by_role("button", name="Review it").click()
    expect(page.get_by_text("*gone*.jpg was not found")).to_be_visible()
    page.get_by_role("button", name="Make a study from it").click()
    expect(page.get_by_text("compare objects removed with no examples")).to_be_visible()
    page.get_by_text("More settings", exact=True).click()
    fill(page, "Episodes to build", 40)
    expect(page.get_by_text("needs at least 45 images, and mine has 20")).to_be_visible()
    page.get_by_text("Objects removed", exact=True).click()
    page.get_by_text("A heatmap", exact=True).click()
    expect(page.get_by_text("compare a heatmap with no examples")).to_be_visible()
    page.get_by_text("One group", exact=True).click()
    for label, value in (("Episodes each", 2), ("Episodes to build", 2), ("People", 11)):
        fill(page, label, value)
    expect(page.get_by_text("11 people are too few")).to_be_visible()
    fill(page, "Study name", "no good")
    expect(page.get_by_text("name: use up to 60 letters")).to_be_visible()
    page.get_by_role("tab", name="Your studies").click()
    expect(page.get_by_text("A study appears here")).to_be_visible()
    page.get_by_role("tab", name="New study").click()
    expect(page.get_by_label("People", exact=True)).to_have_value("11")
    expect(page.get_by_label("Study name")).to_have_value("no good")
    fill(page, "Study name", "pilot")
    page.get_by_role("button", name="Build the study").click()
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()
    page.close()

    page = new_page(height=1000)
    page.goto(f"{server.url}/studies")
    expect(page.get_by_text("of 4 episodes, the newest first")).to_be_visible(**SLOW)
    page.get_by_role("button", name="Review it").click(**SLOW)
    first = open_study(server.workspace, "pilot")
    assert first.settings.groups == ["CG-NoExp", "EX-Heatmap"]
    page.get_by_text("Drop this episode").first.click()
    expect(page.get_by_text("This replaces the draft pilot")).to_be_in_viewport()
    page.reload()
    page.get_by_role("button", name="Replace 1 dropped").click()
    page.get_by_role("button", name="Review it").click(**SLOW)
    study = open_study(server.workspace, "pilot")
    assert first.episodes.pool[0].id not in study.by_id and len(study.episodes.pool) == 2

    page.get_by_role("button", name="Open the study").click()
    expect(page.get_by_text("These links work on this machine only")).to_be_visible()
    expect(page.get_by_alt_text("QR code")).to_be_visible()
    page.get_by_role("button", name="Make a stakeholders' link").click()
    participant, stakeholder = new_page(), new_page()
    begin(participant, page.get_by_text("/participant?study=").inner_text())
    play(participant, range(4))
    stakeholder.goto(page.get_by_text("/results?view=").inner_text())
    expect(stakeholder.get_by_text("1 of 11 planned people have finished")).to_be_visible()
    expect(stakeholder.get_by_text("Model: Salesforce")).to_be_visible()


def test_a_build_can_be_cancelled(workspace):
    start_build(
        workspace, parse_settings({"name": "long", "dataset": "sample", "groups": ["CG-NoExp"]})
    )
    jobs.cancel(workspace, *jobs.list_jobs(workspace))
    wait_until(lambda: jobs.list_jobs(workspace)[0].state != "running")
    assert jobs.list_jobs(workspace)[0].state == "cancelled" and not study_names(workspace)


def test_users_text_stays_text_and_empty_results_are_calm(server, new_page):
    text = "<img src=x> :smile: **b** [a](http://127.0.0.1/) $x$"
    fake_study(server.workspace, server.log, "a_b_c", question=text)
    page = new_page(height=1000)
    page.goto(f"{server.url}/studies")
    expect(page.get_by_text(text).first).to_be_visible()
    page.get_by_role("button", name="Results").click()
    for tab in ("Insight", "Patterns", "Episodes", "People", "Differences"):
        page.get_by_role("tab", name=tab).click()
        expect(page.get_by_role("tabpanel", name=tab).locator(".cf-heading").first).to_be_visible()
        assert (
            "NaN" not in page.inner_text("body") and not page.get_by_test_id("stException").count()
        )
