import re
import socket
import zipfile

from harness import CFVQA, Server
from playwright.sync_api import expect
from visiting import begin, play

from cfvqa_core.datasets.dataset import open_dataset

SLOW = {"timeout": 300_000}


def fill(page, label, text):
    page.get_by_label(label, exact=True).fill(str(text))
    page.keyboard.press("Enter")
    page.wait_for_timeout(400)


def drag(page, surface, start, end):
    box = surface.bounding_box()
    (x, y), (u, v) = (
        (box["x"] + a * box["width"], box["y"] + b * box["height"]) for a, b in (start, end)
    )
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(u, v, steps=4)
    page.mouse.up()


def test_from_retrieval_to_the_generator_and_a_dragged_box(server, new_page):
    page = new_page(height=1000)
    page.goto(f"{server.url}/retrieval")
    expect(page.get_by_text("Same question, similarity 1.00").first).to_be_visible(**SLOW)
    question = page.locator(".cf-note").first.inner_text()
    page.get_by_role("button", name="To generator").first.click()
    expect(page.get_by_label("Question", exact=True)).to_have_value(question)
    expect(page.get_by_text("Confidence in")).to_have_count(3, **SLOW)
    drag(page, page.locator(".surface"), (0.3, 0.3), (0.7, 0.8))
    expect(page.get_by_text("Confidence in")).to_have_count(4, **SLOW)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the images").click()
    assert {"own-box.jpg", "gradient-max.jpg"} < set(
        zipfile.ZipFile(download.value.path()).namelist()
    )


def test_painted_attention_is_stored_where_it_was_painted(server, new_page):
    page, dataset = new_page(height=1000), open_dataset(server.workspace, "sample")
    page.goto(f"{server.url}/attention")
    if "mine" in page.get_by_test_id("stSelectbox").inner_html():
        page.get_by_label("Data set").first.fill("sample")
        page.keyboard.press("Enter")
    expect(page.get_by_text("Its renderer map")).to_be_visible()
    page.wait_for_timeout(500)
    drag(page, page.locator(".surface"), (0.75, 0.2), (0.85, 0.25))
    page.get_by_role("button", name="Save and next").click()
    expect(page.get_by_text("1 painted so far")).to_be_visible()
    (item,) = (item for item in dataset.items if dataset.painted(item))
    assert dataset.attention(item, (100, 100))[:50, 50:].sum() > 0.99


def test_offline_the_demo_works_and_the_other_pages_say_what_they_need(
    workspace, new_page, tmp_path
):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        hub = f"http://127.0.0.1:{closed.getsockname()[1]}"
        offline = {"HF_ENDPOINT": hub, "HF_HUB_CACHE": str(tmp_path / "empty")}
        command = (*CFVQA, "demo", "--no-browser", "--port")
        with Server(workspace, command=command, environment=offline) as server:
            page = new_page()
            for path, model in (("generator", "blip-vqa-base"), ("retrieval", "MiniLM")):
                page.goto(f"{server.url}/{path}")
                expect(page.get_by_role("alert")).to_contain_text(
                    re.compile(f"{model}.*cannot be reached")
                )
            begin(page, f"{server.url}/participant?study=demo-answer-change")
            play(page, range(3))
            page.goto(f"{server.url}/results")
            expect(page.get_by_text("planned people have finished")).to_be_visible()
