"""The organiser's pages in Chromium."""

import threading

import pytest
from blocks import with_blocks
from fakes import BlockEndpoint, fake_study
from harness import serving
from playwright.sync_api import expect
from visiting import begin, play

from cfvqa_core.api import jobs
from cfvqa_core.api.studies import Review
from cfvqa_core.jobs.builds import made_so_far
from cfvqa_core.participation.log.identity import open_study

SLOW = {"timeout": 300_000}


def fill(page, label, text):
    page.get_by_label(label, exact=True).fill(str(text))
    page.keyboard.press("Enter")


@pytest.fixture
def previewed():
    return threading.Event()


@pytest.fixture
def endpoint(server, previewed):
    """It holds a build at its first episode, which could else be over before a page has loaded."""

    class Holding(BlockEndpoint):
        def do_POST(self):
            building = () if previewed.is_set() else jobs.list_jobs(server.workspace)
            if any(made_so_far(server.workspace, job) for job in building):
                previewed.wait(100)
            super().do_POST()

    with serving(Holding) as address:
        yield f"{address}/v1#blocks"


def test_from_a_data_set_to_a_stakeholders_view(server, endpoint, previewed, new_page):
    with_blocks(server.workspace.root)
    page = new_page(height=1000)
    page.goto(f"{server.url}/data?dataset=blocks")
    page.get_by_role("button", name="Make a study from it").click()
    page.get_by_role("radio", name="Compare explanations").click()
    expect(page.get_by_text("compare objects removed with no examples")).to_be_visible()
    page.get_by_role("combobox", name="Model").fill(endpoint)
    page.get_by_role("option", name="Add").click()
    page.get_by_text("More settings", exact=True).click()
    fill(page, "Episodes to build", 60)
    expect(page.get_by_text("needs at least 65 images, and blocks has 48")).to_be_visible()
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
    previewed.set()
    page.get_by_text("Drop this episode").first.click(**SLOW)
    first = open_study(server.workspace, "pilot")
    assert first.settings.groups == ["CG-NoExp", "EX-Heatmap"]
    expect(page.get_by_text("This replaces the draft pilot")).to_be_in_viewport()
    assert Review.of(first).to_drop == {first.episodes.pool[0].id}  # on disk, for a restart
    page.reload()
    page.get_by_role("button", name="Replace 1 dropped").click()
    expect(page.get_by_text("is being built again")).to_be_in_viewport()
    expect(page.get_by_text("New since the last build", exact=True)).to_have_count(1, **SLOW)
    study = open_study(server.workspace, "pilot")
    assert set(first.by_id) - set(study.by_id) == {first.episodes.pool[0].id}
    assert not jobs.list_jobs(server.workspace)

    page.get_by_role("button", name="Open the study").dblclick(delay=300)
    expect(page.get_by_text("These links work on this machine only")).to_be_visible()
    expect(page.get_by_alt_text("QR code")).to_be_visible()
    page.get_by_role("button", name="Make a stakeholders' link").click()
    participant, stakeholder = new_page(), new_page()
    begin(participant, page.get_by_text("/participant?study=").inner_text())
    play(participant, range(4))
    stakeholder.goto(page.get_by_text("/results?view=").inner_text())
    expect(stakeholder.get_by_text("1 of 11 planned people have finished")).to_be_visible()
    expect(stakeholder.get_by_text("#blocks").first).to_be_visible()
    expect(page.get_by_text("1 joined, 1 of 11 finished")).to_be_visible()


def test_users_text_stays_text_and_empty_results_are_calm(server, new_page):
    text = "<img src=x> :smile: **b** [a](http://127.0.0.1/) $x$"
    fake_study(server.workspace, server.log, "a_b_c", pool=4, question=text)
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
