import base64
import io
import json
import re
import socket
import zipfile
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs, urlencode, urlsplit

import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe
from fakes import block_image, mute_model
from harness import CFVQA, Server, serving, wait_until
from PIL import Image
from playwright.sync_api import expect
from visiting import begin, play

from cfvqa_core.api.data import add_dataset
from cfvqa_core.datasets.dataset import open_dataset

SLOW = {"timeout": 300_000}
RED = block_image(0)[0].resize((480, 360))
AROUND_THE_BLOCK = [
    ((x + margin) / 120, (y + margin) / 90)
    for x, y, margin in ((*block_image(0)[2][:2], -4), (*block_image(0)[2][2:], 5))
]
ON_THE_BLOCK = tuple(np.mean(AROUND_THE_BLOCK, axis=0))


@pytest.fixture(scope="module")
def calls():
    return []


@pytest.fixture(scope="module")
def endpoint(calls):
    """The block model, behind an OpenAI-style endpoint."""

    class Model(BaseHTTPRequestHandler):
        def do_POST(self):
            calls.append(body := self.rfile.read(int(self.headers["Content-Length"])).decode())
            image = Image.open(io.BytesIO(base64.b64decode(re.search('base64,([^"]+)', body)[1])))
            message = {"role": "assistant", "content": mute_model(image, "")}
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            choice = {"message": message, "finish_reason": "stop"}
            self.wfile.write(json.dumps({"choices": [choice]}).encode())

    with serving(Model) as url:
        yield f"{url}/v1#blocks"


@pytest.fixture(scope="module")
def toys(server, tmp_path_factory):
    """Ten pictures of a block. The first, which is red, has a map of the block and a blank one."""
    folder = tmp_path_factory.mktemp("toys")
    rows = ["image,question,answer,attention"]
    for number in range(10):
        image, colour, _ = block_image(number)
        image.resize(RED.size).save(folder / f"{number}.png")
        rows.append(f"{number}.png,What color is it?,{colour},{'' if number else 'map.png'}")
    vivid = np.ptp(np.asarray(RED), axis=2) > 120
    Image.fromarray(vivid).save(folder / "map.png")
    Image.new("L", RED.size).save(folder / "blank.png")
    (folder / "questions.csv").write_text("\n".join([*rows, "0.png,Which paint?,red,blank.png"]))
    add_dataset(server.workspace, "toys", folder)
    return open_dataset(server.workspace, "toys")


@pytest.fixture
def visit(server, new_page, endpoint, toys):
    """Opens a page on the red block, with the endpoint as its model."""

    def open_page(path="generator", **given):
        page = new_page(height=1000)
        asked = {} if path == "attention" else {"model": endpoint}
        query = {"dataset": "toys", "item": toys.items[0].id} | asked | given
        page.goto(f"{server.url}/{path}?{urlencode(query)}")
        if asked:
            page.get_by_role("button", name="Use this model").click()
        return page

    yield open_page
    for item in toys.items:
        toys.clear_painted(item)


def at(page, point):
    expect(page.locator(".surface img")).to_be_visible(**SLOW)
    box = page.locator(".surface").bounding_box()
    return box["x"] + point[0] * box["width"], box["y"] + point[1] * box["height"]


def drag(page, start, end):
    page.mouse.move(*at(page, start))
    page.mouse.down()
    page.mouse.move(*at(page, end), steps=4)
    page.mouse.up()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def answer(page, which):
    return page.locator(".cf-said", has_text=which).locator("b")


def query(page):
    return {name: values[0] for name, values in parse_qs(urlsplit(page.url).query).items()}


def downloaded(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the images").click()
    return zipfile.ZipFile(download.value.path())


def test_a_click_removes_the_object_and_a_second_click_puts_it_back(visit):
    page = visit()
    expect(answer(page, "Before")).to_have_text("red", **SLOW)
    page.mouse.click(*at(page, ON_THE_BLOCK))
    expect(answer(page, "After")).to_have_text("white", **SLOW)
    expect(page.locator(".cf-flag")).to_have_text("changed")
    page.mouse.click(*at(page, ON_THE_BLOCK))
    expect(page.get_by_text("Click an object in the picture")).to_be_visible()


def test_edits_add_up_with_undo_and_earlier_ones_stay_and_are_downloaded(visit):
    page = visit(edit="recolour")
    page.mouse.click(*at(page, ON_THE_BLOCK))
    expect(answer(page, "After")).to_have_text("blue", **SLOW)
    expect(page.get_by_text("What was edited mattered")).to_be_visible()
    page.get_by_role("combobox", name="Recolour to").click()
    page.get_by_role("option", name="Orange").click()
    expect(answer(page, "After")).to_have_text("red")
    page.get_by_role("radio", name="Remove").click()
    expect(page.get_by_role("combobox", name="Recolour to")).to_be_hidden()
    drag(page, (0.1, 0.1), (0.2, 0.15))
    expect(page.get_by_text("Recolour: a part \u00b7 Remove: a part")).to_be_visible()
    expect(page.locator(".cf-card", has_text="Edit ")).to_have_count(2)
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
    assert {"own.jpg", "own-1.jpg", "own-2-mask.png"} < set(downloaded(page).namelist())
    press(page, "Undo")
    expect(page.locator(".cf-said", has_text="After")).to_contain_text("Recoloured")


def test_a_click_offers_the_part_and_the_whole_and_the_offer_keeps_the_focus(visit, server):
    (item, *_) = open_dataset(server.workspace, "sample").by_image["table-080.jpg"]
    page = visit(dataset="sample", item=item.id, marks="o220.599")  # a click on the coffee
    expect(page.locator(".cf-said", has_text="After")).to_contain_text("Removed: cup", **SLOW)
    page.get_by_role("button", name="Take only the part").press("Enter")
    expect(page.locator(".cf-said", has_text="After")).to_contain_text(
        re.compile("Removed: [1-4]%")
    )
    expect(page.get_by_role("button", name="Take the whole object")).to_be_focused()


def test_an_empty_question_is_asked_for_and_not_replaced(visit):
    page = visit()
    expect(answer(page, "Before")).to_have_text("red", **SLOW)
    page.get_by_label("Question", exact=True).fill("")
    press(page, "Ask")
    expect(page.get_by_text("Type a question above")).to_be_visible()
    expect(page.get_by_label("Question", exact=True)).to_have_value("")


def test_the_keyboard_alone_recolours_an_object(visit):
    page = visit(edit="recolour")
    page.locator(".surface").focus()
    for keys, share in zip((("Left", "Right"), ("Up", "Down")), ON_THE_BLOCK, strict=True):
        for _ in range(round(abs(share - 0.5) / 0.025)):
            page.keyboard.press(f"Arrow{keys[int(share > 0.5)]}")
    page.keyboard.press("Space")
    expect(answer(page, "After")).to_have_text("blue", **SLOW)
    assert not Axe().run(page, ".stColumn:has(.cf-said)").response["violations"]


def test_one_button_finds_a_change_that_flips_the_answer(visit):
    page = visit(marks="r0.0.100.100")
    expect(answer(page, "After")).to_have_text("red", **SLOW)
    page.get_by_role("button", name="Find the smallest change").click()
    expect(page.get_by_text("The smallest of the edits tried")).to_be_visible(**SLOW)
    expect(answer(page, "After")).to_have_text("white")


def test_the_picture_question_and_model_survive_leaving_the_page(visit, endpoint):
    page = visit()
    page.get_by_label("Question", exact=True).fill("Is it round?")
    press(page, "Ask")
    press(page, "Box")
    drag(page, *AROUND_THE_BLOCK)
    expect(answer(page, "After")).to_have_text("white", **SLOW)
    left = query(page)
    page.get_by_role("link", name="Attention").click()
    expect(page.get_by_text("painted so far")).to_be_visible()
    page.get_by_role("link", name="Generator", exact=True).click()
    expect(answer(page, "After")).to_have_text("white")
    expect(page.get_by_role("button", name="Ask", exact=True)).to_be_visible()
    assert query(page) == left and (left["question"], left["model"]) == ("Is it round?", endpoint)


def test_an_upload_is_named_and_gives_way_to_the_next_picture_chosen(visit, toys):
    page, file = visit(), toys.image_path(toys.items[0])
    page.get_by_role("button", name="Upload").click()
    page.locator("input[type=file]").set_input_files(file)
    expect(page.get_by_text("Picture: your upload")).to_be_visible(**SLOW)
    page.get_by_role("button", name="Pictures").click()
    page.get_by_role("button", name="What color is it?").first.click()
    expect(page.get_by_text("from toys")).to_be_visible()
    assert "upload" not in query(page)


def test_a_data_sets_map_chooses_the_edits(visit):
    page = visit(regions="boxes")
    page.get_by_text("The data set's human map").click()
    expect(page.locator(".cf-card", has_text="Most attended")).to_contain_text("white", **SLOW)
    expect(page.locator(".cf-card", has_text="Least attended")).to_contain_text("red")


def test_a_blank_map_gets_no_edits(visit, toys):
    page = visit(item=toys.items[-1].id, attention="human", regions="boxes")
    expect(page.get_by_text("This map has no signal")).to_be_visible(**SLOW)
    expect(page.locator(".cf-card")).to_have_count(1)


def test_a_model_in_a_link_is_not_asked_until_it_is_accepted(server, new_page, endpoint, calls):
    page, before = new_page(), len(calls)
    given = {"model": endpoint, "dataset": "sample", "question": "Is it new?"}
    page.goto(f"{server.url}/generator?{urlencode(given)}")
    expect(page.get_by_role("button", name="Use this model")).to_be_visible()
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
    assert len(calls) == before


def test_a_damaged_link_says_so_and_leaves_the_page_working(visit):
    page = visit(marks="o5", edit="none")
    expect(page.get_by_text("the edit 'none', which is not on offer")).to_be_visible()
    page.get_by_role("button", name="Use remove").click()
    expect(page.get_by_text("marks in this address are damaged")).to_be_visible()
    expect(answer(page, "Before")).to_have_text("red", **SLOW)


def test_blip_answers_for_boxes_and_the_zip_holds_the_result(server, new_page, toys):
    page = new_page(height=1000)
    given = {"dataset": "toys", "item": toys.items[0].id, "regions": "boxes"}
    page.goto(f"{server.url}/generator?{urlencode(given | {'attention': 'gradient'})}")
    expect(page.get_by_text("Confidence in")).to_have_count(3, **SLOW)
    drag(page, (0.3, 0.3), (0.7, 0.8))
    expect(page.get_by_text("Confidence in")).to_have_count(4, **SLOW)
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
    archive = downloaded(page)
    result = json.loads(archive.read("result.json"))
    assert {"own.jpg", "own-mask.png", "gradient-max.jpg"} < set(archive.namelist())
    assert result["edits"]["own"]["answer"] == answer(page, "After").inner_text()
    assert result["model"]["name"] == "Salesforce/blip-vqa-base" and result["segmenter"]


def test_searching_from_a_result_replaces_the_results(visit):
    page = visit("retrieval")
    titles = page.locator(".cf-title", has_text="True answer")
    expect(page.get_by_text("Same question, similarity 1.00")).to_have_count(6, **SLOW)
    assert set(titles.all_inner_texts()) == {"True answer: green", "True answer: blue"}
    page.get_by_role("button", name="Search from it").first.click()
    expect(titles.filter(has_text="green")).to_have_count(0)
    expect(titles.filter(has_text="red").first).to_be_visible()


def test_retrieval_counts_what_it_shows_and_says_why_that_is_nothing(visit):
    page = visit("retrieval", wrong="True", only="blue")
    expect(page.get_by_text("Alternatives that the model gets wrong: 0")).to_be_visible(**SLOW)
    expect(page.get_by_text("The model gets none of the 3 wrong")).to_be_visible()
    expect(page.locator(".cf-card", has_text="Starting from")).to_contain_text("What color is it?")


def test_retrieval_takes_its_question_and_model_to_the_generator(visit, toys, endpoint):
    page = visit("retrieval", item=toys.items[1].id)
    page.get_by_role("button", name="To generator").first.click(**SLOW)
    expect(page.get_by_label("Question", exact=True)).to_have_value("What color is it?")
    expect(answer(page, "Before")).to_have_text("red", **SLOW)
    assert query(page)["model"] == endpoint


def test_no_stroke_is_lost_to_an_arrow_key_or_an_early_enter(visit, toys):
    page = visit("attention", item=toys.items[1].id)
    drag(page, (0.75, 0.2), (0.85, 0.25))
    page.keyboard.press("ArrowRight")
    expect(page.get_by_text("This paint is not saved")).to_be_visible()
    page.mouse.move(*at(page, (0.15, 0.8)))
    page.mouse.down()
    page.mouse.move(*at(page, (0.25, 0.85)), steps=4)
    page.keyboard.press("Enter")  # before the server can have this stroke
    page.mouse.up()
    expect(page.get_by_text("1 painted so far")).to_be_visible()
    painted = toys.attention(toys.items[1], (100, 100))
    assert [painted[:50, 50:].sum(), painted[50:, :50].sum()] == pytest.approx([0.5, 0.5], abs=0.05)


def test_a_click_paints_the_object(visit, toys):
    page = visit("attention")
    page.mouse.click(*at(page, ON_THE_BLOCK))
    press(page, "Save and next")
    expect(page.get_by_text("1 painted so far")).to_be_visible(**SLOW)
    (painted,) = (Image.open(path).resize(RED.size) for path in toys.painted(toys.items[0]))
    inside, block = np.asarray(painted) > 127, np.ptp(np.asarray(RED), axis=2) > 120
    assert (inside & block).sum() > 0.75 * (inside | block).sum()


def test_next_unpainted_passes_over_a_painted_question(visit, toys):
    map_file = toys.folder / "attention" / toys.items[0].maps[0]
    toys.add_painted(toys.items[1], map_file.read_bytes())
    page = visit("attention")
    press(page, "Next unpainted")
    expect(page.get_by_role("spinbutton")).to_have_value("3")


def test_erasing_asks_first(visit, toys):
    toys.add_painted(
        toys.items[0], (toys.folder / "attention" / toys.items[0].maps[0]).read_bytes()
    )
    page = visit("attention")
    page.get_by_role("button", name="Erase its painted maps").click()
    expect(page.get_by_role("dialog")).to_contain_text("cannot be undone")
    assert toys.painted(toys.items[0])
    press(page, "Erase")
    wait_until(lambda: not toys.painted(toys.items[0]))


def test_what_was_painted_while_the_server_was_away_can_be_saved(visit, server, toys):
    page = visit("attention", item=toys.items[1].id)
    at(page, (0, 0))
    server.kill()
    save = page.get_by_role("button", name="Save and next")
    expect(save).to_be_disabled()
    drag(page, (0.75, 0.2), (0.85, 0.25))
    server.start()
    save.click()
    expect(page.get_by_text("1 painted so far")).to_be_visible()
    assert toys.attention(toys.items[1], (100, 100))[:50, 50:].sum() > 0.99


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
