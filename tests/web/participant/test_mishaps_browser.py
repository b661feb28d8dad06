"""Double clicks, reloads, blocked storage, second tabs and recruiting sites' frames, in Chromium."""

from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs

import pytest
from fakes import fake_study
from harness import serving, wait_until
from playwright.sync_api import expect
from visit_studies import QUESTIONS
from visiting import take

from cfvqa_core.participation.log import schema
from cfvqa_core.participation.visits import Visits

BLOCK_STORAGE = """for (const name of ["localStorage", "sessionStorage"])
    Object.defineProperty(window, name, { get() { throw new DOMException("", "SecurityError") } })"""
# Whether a second tap would reach the button. One script, so a slow machine cannot part the two.
TAP_THEN_AIM_AT_CONFIRM = """button => {
    button.click();
    const root = button.getRootNode(), confirm = root.querySelector("dialog .primary");
    const { x, y } = confirm.getBoundingClientRect();
    return root.elementFromPoint(x + 20, y + 20) === confirm;
}"""
PROLIFIC = {"recruitment": "prolific", "completion_code": "C1"}


@pytest.fixture
def study(server, request):
    name = f"{request.node.originalname[-40:].strip('_')}-{id(request)}"
    small = {"groups": ["CF-Grad"], "pool": 2}
    return lambda **given: fake_study(server.workspace, server.log, name, **small | given)


def test_a_second_click_does_not_confirm_a_withdrawal(server, study, page):
    made = study()
    page.goto(server.link(made))
    page.get_by_role("button", name="I agree").click()
    expect(page.get_by_text("How it works")).to_be_visible()
    assert not page.get_by_role("button", name="Withdraw").evaluate(TAP_THEN_AIM_AT_CONFIRM)
    erase = page.get_by_role("button", name="Erase my answers")
    erase.hover()
    page.mouse.down(click_count=2)  # the end of a slow double click
    page.mouse.up(click_count=2)
    expect(erase).to_be_visible()
    assert len(server.rows(made, schema.participants)) == 1


def test_half_typed_replies_and_comments_outlast_a_reload(server, study, page):
    made = study(questions=QUESTIONS[:1], **PROLIFIC)
    page.goto(server.link(made, "&PROLIFIC_PID=abc123"))
    page.get_by_role("button", name="I agree").click()
    page.get_by_role("radio", name="Design").check()
    page.reload()
    expect(page.get_by_role("radio", name="Design")).to_be_checked()
    take(Visits(made, server.log), link={"PROLIFIC_PID": "abc123"})
    page.get_by_role("button", name="Continue").click()
    page.get_by_label("Anything to tell us").fill("Half a thou")
    page.reload()
    expect(page.get_by_label("Anything to tell us")).to_have_value("Half a thou")


def test_with_storage_blocked_back_finds_the_same_person(server, new_page):
    page = new_page()
    page.add_init_script(BLOCK_STORAGE)
    for name, given, more in (("anonymous", {}, ""), ("named", PROLIFIC, "&PROLIFIC_PID=abc123")):
        made = fake_study(server.workspace, server.log, name, pool=2, **given)
        page.goto(server.link(made, more))
        page.get_by_role("button", name="I agree").click()
        expect(page.get_by_text("How it works")).to_be_visible()
        page.goto("about:blank")
        page.go_back()
        expect(page.get_by_text("How it works")).to_be_visible()


def test_declining_and_reloading_asks_again(server, study, page):
    made = study(**PROLIFIC)
    page.goto(server.link(made, "&PROLIFIC_PID=abc123"))
    page.get_by_role("button", name="No thanks").click()
    expect(page.get_by_text("return your submission")).to_be_visible()
    page.reload()
    expect(page.get_by_role("button", name="I agree")).to_be_visible()


def test_two_tabs_opened_together_are_one_person(server, study, new_page):
    made, first, held = study(), new_page(), []
    # Without locks, as on plain http, both tabs ask for a token before either has one.
    first.context.add_init_script("delete Navigator.prototype.locks")
    first.context.route(
        "**/arrive", lambda route: held.append(route) if len(held) < 2 else route.continue_()
    )
    tabs = [first, first.context.new_page()]
    for tab in tabs:
        tab.goto(server.link(made))
    wait_until(lambda: first.wait_for_timeout(30) or len(held) == 2)
    for route in held:
        route.continue_()
    for tab in tabs:
        expect(tab.get_by_role("button", name="I agree")).to_be_visible()
    for tab in tabs:
        tab.get_by_role("button", name="I agree").click()
        expect(tab.get_by_text("How it works")).to_be_visible()
    assert len(server.rows(made, schema.participants)) == 1


def test_an_external_question_is_submitted_from_its_frame(server, study, page):
    made, posted = study(recruitment="mturk", ask_comment=False), []
    link = {"workerId": "W1", "assignmentId": "A1", "turkSubmitTo": "https://www.mturk.com"}
    address = server.link(made, "".join(f"&{name}={value}" for name, value in link.items()))
    _, done = take(Visits(made, server.log), link={"workerId": "W1"})

    class Frame(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(f'<iframe width="900" height="600" src="{address}"></iframe>'.encode())

    # The browser is answered here, so the form never leaves the machine.
    page.route(
        lambda url: not url.startswith("http://127.0.0.1:"),
        lambda route: (posted.append(route.request), route.fulfill(body="Sent")),
    )
    with serving(Frame) as url:
        page.goto(url)
        frame = page.frame_locator("iframe")
        frame.get_by_role("button", name="Submit the HIT").click()
        expect(frame.get_by_text("Sent")).to_be_visible()
    (request,) = posted
    assert (request.method, request.url) == ("POST", "https://www.mturk.com/mturk/externalSubmit")
    assert parse_qs(request.post_data) == {"assignmentId": ["A1"], "code": [done["code"]]}
