import re

import pytest
from blocks import BASE, with_blocks
from fakes import BlockEndpoint, block_model
from harness import serving, settled
from playwright.sync_api import expect

from cfvqa_core import evaluate
from cfvqa_core.api.builds import run_build
from cfvqa_core.evaluation.store import open_report, report_names
from cfvqa_core.participation.log.identity import open_study
from cfvqa_core.study.settings import parse_settings

GREEN = "When the true answer is \u201cgreen\u201d: right on 0% of 48 questions"


@pytest.fixture(scope="module")
def place(server):
    return with_blocks(server.workspace.root)


@pytest.fixture(scope="module")
def endpoint():
    BlockEndpoint.hurry.clear()
    with serving(BlockEndpoint) as address:
        yield f"{address}/v1#blocks"
    BlockEndpoint.hurry.set()


def test_a_report_fills_in_stops_resumes_and_leads_to_a_study(server, place, endpoint, new_page):
    page = new_page()
    page.goto(f"{server.url}/model?dataset=blocks")
    models = page.get_by_label(re.compile("Model, or several to compare")).last
    models.click()
    models.press("Backspace")
    models.fill(endpoint)
    page.get_by_role("option", name=re.compile("Add")).click()
    page.keyboard.press("Escape")
    page.get_by_role("spinbutton", name="Edits").fill("0")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Test the model").click()
    expect(page.get_by_text(re.compile(r"not finished. It has \d+ of 144 answers"))).to_be_visible()
    page.get_by_role("button", name="Stop", exact=True).click()
    expect(page.get_by_role("button", name="Resume")).to_be_visible()
    name = report_names(place)[0]
    assert 0 < len(open_report(place, name).results[0].replies) < 144

    BlockEndpoint.hurry.set()
    page.get_by_role("button", name="Resume").click()
    expect(page.get_by_text("With a blank image it is right on 0%")).to_be_visible()
    expect(page.get_by_role("button", name="Stop", exact=True)).to_be_hidden()
    assert open_report(place, name).finished
    page.get_by_role("tab", name="Weaknesses").click()
    page.get_by_role("button", name="Study these questions").click()
    page.wait_for_url(re.compile("/studies"))
    expect(page.get_by_text(re.compile(r"\b48\b.*questions")).first).to_be_visible()


@pytest.fixture
def report_page(server, place, new_page):
    name = evaluate("blocks", block_model, workspace=place.root).report.name
    page = new_page()
    page.goto(f"{server.url}/model?report={name}")
    expect(page.get_by_role("heading", name=GREEN)).to_be_visible()
    return page


def test_a_picture_opens_in_the_generator(report_page):
    question = report_page.locator(".cf-asked").first.inner_text()
    with report_page.context.expect_page() as opened:
        report_page.locator("a.cf-frame").first.click()
    expect(opened.value.get_by_role("textbox", name="Question")).to_have_value(question)
    assert "dataset=blocks" in opened.value.url


def test_the_report_downloads_as_one_file(report_page):
    report_page.get_by_role("button", name="Download").first.click()
    with report_page.expect_download() as download:
        report_page.get_by_role("link", name="Report (HTML)").click()
    assert GREEN in download.value.path().read_text(encoding="utf-8")


def test_a_stranger_sees_no_report(server, new_page):
    page = new_page(guest=True)
    page.goto(f"{server.url}/model")
    expect(page.get_by_role("heading", name="You need a link")).to_be_visible()
    expect(page.get_by_text("How good is it?")).to_be_hidden()


def test_a_stranger_cannot_download_a_report(server, place):
    name = evaluate("blocks", block_model, questions=3, workspace=place.root).report.name
    path = f"/api/reports/{name}/rows.csv"
    assert server.get(path).data.startswith(b"model,item,")
    assert server.get(path, guest=True).status == 403


def test_a_lessons_card_is_reworded_and_then_dropped(server, place, workers, new_page):
    settings = parse_settings(BASE | {"groups": ["CG-NoExp", "EX-Lesson"], "pool": 4})
    assert run_build(place, settings, workers).study.manifest.references["lesson"] == 1
    page = new_page()
    page.goto(f"{server.url}/studies?study=s")
    page.get_by_role("button", name="Reword").click()
    page.get_by_role("textbox", name="English").fill("It takes *green* for blue.")
    page.get_by_role("button", name="Save the card").click()
    expect(page.get_by_text("Card 1. It takes *green* for blue.")).to_be_visible()
    assert open_study(place, "s").manifest.lesson.cards[0].text == {
        "en": "It takes *green* for blue."
    }

    page.get_by_role("button", name=re.compile(r"^Drop( expand_more)?$")).click()
    page.get_by_role("button", name="Drop card 1").click()
    expect(page.get_by_text("could confirm none")).to_be_visible()
    assert open_study(place, "s").manifest.references["lesson"] is None


def test_a_double_click_removes_only_the_report_that_it_names(server, place, new_page):
    for limit in (3, 4):
        evaluate("blocks", block_model, workspace=place.root, questions=limit, edits=0)
    page, before = new_page(), report_names(place)
    page.goto(f"{server.url}/model?report={before[0]}")
    settled(page, page.get_by_test_id("stPopoverButton").filter(has_text="Remove")).click()
    page.get_by_role("button", name=f"Remove {before[0]}").dblclick(delay=200)
    expect(page.get_by_text("There is no report called")).to_be_visible()
    assert report_names(place) == before[1:]
