"""Double clicks, reloads, blocked storage, second tabs and second people, in Chromium."""

from fakes import fake_study
from harness import wait_until
from playwright.sync_api import expect
from visit_studies import QUESTIONS
from visiting import begin, ready, take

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
    expect(page.get_by_text("The earlier reply stands")).to_be_visible()
    page.get_by_label("Anything to tell us").fill("Half a thou")
    page.reload()
    expect(page.get_by_label("Anything to tell us")).to_have_value("Half a thou")


def test_a_tab_that_was_left_open_is_told_of_a_withdrawal(server, study, page):
    made = study(**PROLIFIC)
    begin(page, server.link(made, "&PROLIFIC_PID=abc123"))
    elsewhere = Visits(made, server.log)
    elsewhere.withdraw(elsewhere.arrive(None, {"PROLIFIC_PID": "abc123"})["token"])
    ready(page, 0).click()
    expect(page.get_by_role("heading", name="You have withdrawn")).to_be_visible()


def test_a_mistyped_path_gets_our_own_page_and_a_way_to_the_study(server, study, page):
    made = study()
    for path in ("participnt", "Participant", "participant/x"):
        assert page.goto(f"{server.url}/{path}?study={made.name}").status == 404
    page.get_by_role("link", name="Open the study").click()
    expect(page.get_by_role("button", name="I agree")).to_be_visible()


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
    made, first, held = study(), new_page(guest=True), []
    # Without locks, as on plain http, both tabs ask for a token before either has one.
    first.context.add_init_script("delete Navigator.prototype.locks")
    first.context.route("**/arrive", lambda route: held.append(route))
    tabs = [first, first.context.new_page()]
    for tab in tabs:
        tab.goto(server.link(made))
    # By tab, since one that is kept waiting for a slow neighbour asks again.
    wait_until(
        lambda: first.wait_for_timeout(30) or {each.request.frame.page for each in held} == {*tabs}
    )
    first.context.route("**/arrive", lambda route: route.continue_())
    for route in held:
        route.continue_()
    for tab in tabs:
        expect(tab.get_by_role("button", name="I agree")).to_be_visible()
    for tab in tabs:
        tab.get_by_role("button", name="I agree").click()
        expect(tab.get_by_text("How it works")).to_be_visible()
    assert len(server.rows(made, schema.participants)) == 1


def test_two_ids_in_one_browser_each_keep_their_own_code(server, study, page):
    made = study(id_parameter="who", ask_comment=False)
    codes = {who: take(Visits(made, server.log), link={"who": who})[1]["code"] for who in "AB"}
    tabs = {"A": page, "B": page.context.new_page()}
    for who, tab in tabs.items():
        tab.goto(server.link(made, f"&who={who}"))
        expect(tab.locator(".code")).to_have_text(codes[who])
    for who, tab in tabs.items():
        tab.reload()
        expect(tab.locator(".code")).to_have_text(codes[who])
    stranger = page.context.new_page()
    stranger.goto(page.url)
    expect(stranger.get_by_text("This link is incomplete")).to_be_visible()
