"""The participant's page in Chromium."""

import sys
from http.server import BaseHTTPRequestHandler

import psutil
import pytest
from axe_playwright_python.sync_playwright import Axe
from harness import Server, serving, wait_until
from playwright.sync_api import expect
from visiting import begin, play, ready, wait_for_fades

from cfvqa_core.base.workspace import SHIPPED
from cfvqa_core.participation.log import schema
from cfvqa_core.participation.log.identity import open_study

# In the page, since on a busy machine a call can slip past a route that was only just set.
HOLD_CALLS = """() => {
    const send = fetch, released = new Promise((release) => (window.releaseCalls = release));
    window.fetch = (...given) => released.then(() => send(...given));
}"""
FAIL_CALLS = "() => void (window.fetch = () => Promise.reject(new TypeError()))"


def test_the_demo_from_consent_to_results_without_torch_or_a_model(workspace, new_page, tmp_path):
    command = (
        sys.executable,
        "-m",
        "streamlit",
        "run",
        str(SHIPPED / "app.py"),
        "--server.headless=true",
        "--server.port",
    )
    with Server(
        workspace,
        command=command,
        environment={"HF_HOME": str(tmp_path / "empty"), "HF_HUB_OFFLINE": "1"},
    ) as server:
        study, page = open_study(workspace, "demo-correctness"), new_page()
        page.goto(server.url)
        begin(
            page,
            server.url + page.get_by_role("link", name="Take the demo study").get_attribute("href"),
        )
        play(page, range(3))
        ready(page, 3)
        token = page.evaluate("JSON.parse(localStorage['cfvqa:demo-correctness']).token")
        for turn in range(3, 21):
            server.post(study, "answer", token=token, turn=turn, guess=True, ms=500)
        play(page, [3, 21])
        page.get_by_label("Anything to tell us").fill("<b>y n</b> r c")
        page.get_by_role("button", name="Finish").click()
        expect(page.locator(".score")).to_have_text("10 of 20")
        page.reload()
        expect(page.locator(".code")).to_have_text(server.rows(study, schema.participants)[0].code)

        page.goto(f"{server.url}/results?study={study.name}")
        expect(page.get_by_text("1 of 120 planned people have finished")).to_be_visible()
        page.get_by_role("button", name="Being too fast").click()
        expect(page.locator(".vega-embed, [data-testid=stVegaLiteChart]").first).to_contain_text(
            "50.0%"
        )
        expect(page.locator(".cf-table").last).to_contain_text("100.0% of 10")
        page.get_by_role("radio", name="Simulated").click()
        expect(page.get_by_text("120 of 120 planned")).to_be_visible()
        expect(page.get_by_text("They say nothing about people")).to_be_visible()
        process = psutil.Process(server.process.pid)
        if sys.platform == "linux":
            libraries = " ".join(each.path for each in process.memory_maps())
            assert "duckdb" in libraries and "torch" not in libraries
        assert not (tmp_path / "empty").exists()


def test_choices_stand_on_their_own_lines_and_leave_room_for_the_buttons(server, study, new_page):
    question, page = "Which?\nA. red\nB. blue\nC. green\nD. pink", new_page()
    begin(page, server.link(study(question=question)))
    ready(page, 0)
    assert page.get_by_role("heading", level=1).inner_text() == question
    expect(page.get_by_role("button", name="Yes, correct")).to_be_in_viewport(ratio=1)


@pytest.mark.parametrize(("width", "height", "theme"), [(1366, 650, "light"), (375, 667, "dark")])
def test_every_screen_fits_and_is_accessible(server, study, page, width, height, theme):
    text = "<img src=x onerror=alert(1)> **Agree?**"
    made = study(episodes=2, consent=text, attention_checks=1)
    page.set_viewport_size({"width": width, "height": height})
    page.emulate_media(color_scheme=theme)

    def check():
        wait_for_fades(page)
        violations = Axe().run(page).response["violations"]
        assert not [
            (v["id"], v["nodes"][0]["html"])
            for v in violations
            if v["impact"] in ("serious", "critical")
        ]
        area = page.locator("[data-testid=stMain]")
        assert area.evaluate(
            "e => e.scrollWidth <= e.clientWidth && e.scrollHeight <= e.clientHeight + 1"
        ) or (width == 375 and page.locator(".introduction").count())

    page.goto(server.link(made))
    expect(page.get_by_text(text)).to_be_visible()
    check()
    page.get_by_role("button", name="I agree").click()
    expect(page.get_by_text("How it works")).to_be_visible()
    check()
    page.get_by_role("button", name="Try two").click()
    play(page, range(2))
    ready(page, 2)
    check()
    page.get_by_role("button", name="Enlarge: Test").click()
    page.locator("dialog img").evaluate("image => image.decode()")
    assert (
        page.locator("dialog img").bounding_box()["width"]
        > page.locator(".test img").bounding_box()["width"]
    )
    page.keyboard.press("y")
    page.keyboard.press("Escape")
    play(page, [2], "n")
    expect(page.get_by_text("Attention check: please choose")).to_be_visible()
    play(page, [3, 4])
    page.get_by_role("button", name="Finish").click()
    expect(page.get_by_text("Thank you")).to_be_visible()
    check()
    assert [row.guess for row in server.rows(made)] == [True, True, False, True, True]


def test_a_reload_and_back_keep_the_round(server, study, page):
    made = study()
    begin(page, server.link(made))
    play(page, range(3))
    ready(page, 3)
    shown = page.locator(".test img").get_attribute("src")
    for interrupt in (page.reload, lambda: (page.goto("about:blank"), page.go_back())):
        interrupt()
        ready(page, 3)
        expect(page.get_by_text("Round 2 of 4")).to_be_visible()
        assert page.locator(".test img").get_attribute("src") == shown
    assert len(server.rows(made, schema.participants)) == 1


def test_double_clicks_both_keys_and_a_stale_tab_answer_once(server, study, page):
    made = study()
    begin(page, server.link(made))
    play(page, range(2))
    ready(page, 2).dblclick(delay=70)
    ready(page, 3)
    assert len(server.rows(made)) == 3
    page.evaluate(HOLD_CALLS)  # or a slow machine shows the next round between the two keys
    page.keyboard.down("y")
    page.keyboard.down("n")
    page.evaluate("releaseCalls()")
    ready(page, 4)
    page.keyboard.down("n")  # still held, so it repeats
    page.keyboard.up("y")
    page.keyboard.up("n")
    stale = page.context.new_page()
    stale.goto(server.link(made))
    ready(stale, 4)
    assert len(server.rows(made)) == 4
    page.bring_to_front()
    play(page, [4])
    ready(page, 5)
    stale.bring_to_front()
    play(stale, [4], "n")
    expect(stale.get_by_text("already answered")).to_be_visible()
    ready(stale, 5)
    assert [row.guess for row in server.rows(made)] == [True] * 5


def test_answers_given_offline_or_while_the_server_is_down_are_stored(server, study, new_page):
    made, page = study(), new_page()
    begin(page, server.link(made))
    play(page, range(2))
    dialog = page.get_by_test_id("stDialog")
    faults = (
        (lambda: page.context.set_offline(True), lambda: page.context.set_offline(False)),
        # Streamlit notices, and raises a dialog of its own.
        (lambda: (server.kill(), expect(dialog).to_be_attached()), server.start),
        (
            lambda: page.evaluate(FAIL_CALLS),
            lambda: (page.goto("about:blank"), page.goto(server.link(made))),
        ),
    )
    for turn, (fail, recover) in enumerate(faults, 2):
        ready(page, turn)
        fail()
        ready(page, turn).click()
        expect(page.get_by_text("Your answer is not saved yet")).to_be_visible()
        assert len(server.rows(made)) == turn
        recover()
        ready(page, turn + 1)
    assert [row.turn for row in server.rows(made)] == [0, 1, 2, 3, 4]


def test_no_answer_is_taken_and_no_time_counted_before_the_images_show(server, study, new_page):
    made, page, held = study(), new_page(), []
    page.route("**/api/images/**", lambda route: held.append(route))
    begin(page, server.link(made))
    expect(page.locator(".choice").first).to_be_visible()
    expect(page.get_by_text("The pictures are still loading")).to_be_visible()
    page.keyboard.press("y")
    expect(page.locator(".choice").first).to_be_disabled()
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    start = page.evaluate("performance.now()")
    page.route("**/api/images/**", lambda route: route.continue_())
    for route in held:
        route.continue_()
    ready(page, 0)
    assert len(set(fetched) - {route.request.url for route in held}) == 4  # the next episode's
    page.keyboard.press("n")
    (row,) = wait_until(lambda: server.rows(made))
    assert not row.guess and 400 <= row.ms <= page.evaluate("performance.now()") - start


def test_a_forwarded_address_hands_over_nothing_and_the_return_link_works(
    server, study, page, new_page
):
    class Site(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(self.path.encode())

    with serving(Site) as url:
        made = study(
            recruitment="prolific",
            return_url=url + "/back?cc={code}&p={id}",
            completion_code="OK1",
            episodes=2,
            ask_comment=False,
        )
        friend = new_page(guest=True)
        begin(page, server.link(made, "&PROLIFIC_PID=abc123&STUDY_ID=s"))
        play(page, range(3))
        assert "abc123" not in page.url
        friend.goto(page.url)
        expect(friend.get_by_text("This link is incomplete")).to_be_visible()
        friend.goto(server.link(made, "&PROLIFIC_PID=abc123"))
        play(friend, [3])
        friend.get_by_role("link", name="Return").click()
        expect(friend.get_by_text("/back?cc=OK1&p=abc123")).to_be_visible()


def test_declining_withdrawing_and_the_next_person_on_a_shared_computer(
    server, study, page, new_page
):
    made = study(shared_computer=True)
    page.goto(server.link(made))
    page.get_by_role("button", name="No thanks").click()
    expect(page.get_by_text("nothing else about you has been stored")).to_be_visible()
    begin(page, server.link(made))
    play(page, [0])
    friend = new_page(guest=True)
    friend.goto(page.url)
    expect(friend.get_by_role("button", name="I agree")).to_be_visible()
    page.get_by_role("button", name="Next person").click()
    page.get_by_role("button", name="Start", exact=True).click()
    page.get_by_role("button", name="I agree").click()
    page.get_by_role("button", name="Withdraw").click()
    assert len(server.rows(made, schema.participants)) == 2
    page.get_by_role("button", name="Erase my answers").click()
    expect(page.get_by_text("You have withdrawn")).to_be_visible()
    assert [person.turn for person in server.rows(made, schema.participants)] == [1]
    page.goto(f"{server.url}/participant?study=nonsense")
    expect(page.get_by_text("We can't find this study")).to_be_visible()
