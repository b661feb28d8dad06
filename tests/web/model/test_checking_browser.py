import csv
import io

import pytest
from blocks import with_blocks
from harness import settled
from planted import sharp_eyed
from playwright.sync_api import expect

from cfvqa_core import add_data, evaluate
from cfvqa_core.datasets.dataset import open_dataset


def vague_about_green(image, question):
    colour = sharp_eyed(image, question)
    return "It is red, with a green side." if colour == "green" else colour


@pytest.fixture(scope="module")
def place(server):
    return with_blocks(server.workspace.root)


def test_a_report_leads_to_its_verdicts_and_follows_them(server, place, new_page):
    name = evaluate("blocks", vague_about_green, workspace=place.root).report.name
    page = new_page()
    page.goto(f"{server.url}/model?report={name}")
    settled(page, page.get_by_text("Browse all 48")).click()
    expect(page.locator(".cf-card")).to_have_count(8 + 4)  # a page of them, and the other gallery
    page.get_by_role("link", name="Check 48 unsure verdicts").click()
    for left, key in ((48, "y"), (47, "n"), (46, "ArrowLeft"), (47, "ArrowRight"), (46, "y")):
        expect(page.get_by_text(f"{left} left")).to_be_visible()
        page.keyboard.press(key)
    expect(page.get_by_text("45 left")).to_be_visible()
    rows = csv.DictReader(
        io.StringIO(server.get(f"/api/reports/{name}/rows.csv").data.decode("utf-8-sig"))
    )
    assert [row["correct"].lower() for row in rows if row["judged_by"] == "person"] == ["true"] * 2
    page.get_by_role("link", name="See the report").click()
    expect(page.get_by_role("link", name="Check 46 unsure verdicts")).to_be_visible()


def test_true_answers_are_given_by_keyboard_and_can_be_taken_back(server, place, new_page):
    table = place.root / "in" / "open.csv"
    image = open_dataset(place, "blocks").items[0].image
    asked = ["Is it <b>new</b>?", "How many blocks are there?", "Who made it?"]
    table.write_text("image,question,answer\n" + "".join(f"{image},{each},\n" for each in asked))
    add_data("open", table, workspace=place.root)

    def truths():
        return [(item.answer, item.truth_from) for item in open_dataset(place, "open").items]

    page = new_page()
    page.goto(f"{server.url}/checking?dataset=open")
    for question, keys in zip(asked, ("n", "12\n", "?"), strict=True):
        expect(page.get_by_role("heading", name=question)).to_be_visible()
        page.keyboard.type(keys)
    expect(page.get_by_text("Nothing urgent is left")).to_be_visible()
    assert truths() == [("no", "person"), ("12", "person"), ("", "person")]
    page.goto(f"{server.url}/checking?dataset=open&list=Checked&find=many")
    expect(page.get_by_text("You said: \u201c12\u201d")).to_be_visible()
    page.keyboard.press("Delete")
    expect(page.get_by_text("Taken back.")).to_be_visible()
    assert truths()[1] == ("", "")


def test_a_stranger_can_neither_see_nor_correct(server, place):
    item = open_dataset(place, "blocks").items[0]
    route = f"/api/checking/blocks/{item.id}"
    assert server.get("/api/checking/blocks?wanted=first", guest=True).status == 403
    assert server.get(f"{route}/picture", guest=True).status == 403
    assert server.http.request("PUT", server.url + route, json={"answer": "x"}).status == 403
    assert open_dataset(place, "blocks").items[0].answer == item.answer
