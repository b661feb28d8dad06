"""Taking part by keyboard, on a small screen, and in another language, in Chromium."""

import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect
from training import LONG_REPLY, training_study
from visit_studies import EVERYTHING, varied_study
from visiting import begin, play, ready, wait_for_fades

from cfvqa_core.participation.log import schema

WCAG = {"runOnly": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]}
# What the focused element is called, and whether a ring shows around it.
FOCUS = """() => {
    const node = document.querySelector('[data-react-aria-top-layer]').shadowRoot.activeElement;
    const name = node?.ariaLabel ?? (node?.labels?.[0] ?? node)?.textContent ?? '';
    return { name, ringed: !!node && getComputedStyle(node).outlineStyle === 'solid' };
}"""


def tab_to(page, name):
    for _ in range(12):
        page.keyboard.press("Tab")
        if (focus := page.evaluate(FOCUS))["name"].startswith(name):
            assert focus["ringed"]
            return
    pytest.fail(f"Tab does not reach {name!r}")


def use(page, name, key="Enter"):
    tab_to(page, name)
    page.keyboard.press(key)


def arrive_at(page, heading):
    expect(page.get_by_role("heading", name=heading, level=1)).to_be_focused()


def assert_accessible(page):
    wait_for_fades(page)
    violations = Axe().run(page, options=WCAG).response["violations"]
    assert not [(each["id"], each["nodes"][0]["html"]) for each in violations]
    assert page.locator("[data-testid=stMain]").evaluate("e => e.scrollWidth <= e.clientWidth")


def choose_option(page, text):
    """Arrow keys move among radio buttons, and choose as they go."""
    page.keyboard.press("Tab")
    page.keyboard.press("Space")
    for _ in range(3):
        if page.evaluate(FOCUS)["name"].startswith(text):
            return
        page.keyboard.press("ArrowDown")
    pytest.fail(f"No option starts with {text!r}")


# 683 by 325 is a laptop's window at 200% zoom.
@pytest.mark.parametrize(("width", "height", "theme"), [(683, 325, "light"), (320, 568, "dark")])
def test_every_kind_of_step_works_by_keyboard_and_passes_axe(server, page, width, height, theme):
    given = EVERYTHING | {"groups": ["EX-Lesson"], "own_groups": [], "attention_checks": 1}
    study = varied_study(server.workspace, server.log, f"keys-{theme}", **given)
    page.set_viewport_size({"width": width, "height": height})
    page.emulate_media(color_scheme=theme)

    def check(heading):
        arrive_at(page, heading)
        assert_accessible(page)

    def answer(turn):
        ready(page, turn)
        tab_to(page, "Enlarge: Test")
        use(page, "No, wrong: Fairly sure", "Space")

    page.goto(server.link(study))
    check("Can you predict an AI?")
    expect(page.locator(".stApp")).to_have_css("color-scheme", theme)
    use(page, "I agree")
    arrive_at(page, "Before you start")
    use(page, "Continue")
    expect(page.get_by_role("radio", name="Design")).to_be_focused()
    expect(page.get_by_role("radio", name="Design")).to_have_accessible_description(
        "This question needs a reply."
    )
    assert_accessible(page)
    page.keyboard.press("ArrowDown")
    use(page, "Continue", "Space")
    check("About this study")
    use(page, "Continue")
    check("How it works")
    use(page, "Continue")
    arrive_at(page, "A quick check")
    choose_option(page, "What my own answer")
    use(page, "Continue")
    expect(page.get_by_text("Not quite")).to_be_focused()
    assert_accessible(page)
    choose_option(page, "Whether the AI will")
    use(page, "Continue")
    check("What we know")
    use(page, "Try two practice rounds")
    for turn, onward in enumerate(("Next", "Start the study")):
        answer(turn)
        expect(page.get_by_role("button", name=onward)).to_be_focused()
        if turn:
            assert_accessible(page)
        page.keyboard.press("Enter")
    ready(page, 2)
    use(page, "Enlarge: Original")
    assert_accessible(page)
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="Enlarge: Original")).to_be_focused()
    answer(2)
    expect(page.get_by_text("choose any of the three buttons for")).to_be_visible()
    ready(page, 3)
    assert_accessible(page)
    answer(3)
    answer(4)
    arrive_at(page, "Before you finish")
    tab_to(page, "How did you decide?")
    page.keyboard.type("r c 1")
    use(page, "Continue")
    check("That was the last round")
    use(page, "Finish")
    check("Thank you")
    assert [(row.guess, row.confidence) for row in server.rows(study)] == [(False, 2)] * 5
    assert [row.value for row in server.rows(study, schema.replies)] == ["<b>Other</b>", "r c 1"]
    use(page, "Withdraw")
    expect(page.get_by_role("button", name="Go back")).to_be_focused()
    assert_accessible(page)
    use(page, "Erase my answers")
    check("You have withdrawn")


def test_training_works_by_keyboard_on_a_phone_and_no_reload_skips_feedback(server, page):
    study = training_study(server.workspace, server.log, "drilled", before=2, episodes=2)
    page.set_viewport_size({"width": 375, "height": 553})

    def read(heading):
        arrive_at(page, heading)
        use(page, "Continue")

    def answer(turn):
        ready(page, turn)
        tab_to(page, "Enlarge: Test")
        use(page, "Yes, correct")

    def go_on():
        expect(page.get_by_role("button", name="Next")).to_be_focused()
        page.keyboard.press("Enter")

    begin(page, server.link(study))
    answer(0)
    expect(page.locator("#verdict")).to_be_visible()
    page.reload()
    expect(page.get_by_text("Practice 1 of 2")).to_be_visible()
    go_on()
    answer(1)
    go_on()
    read("First, on your own")
    answer(2)
    answer(3)
    read("What we know")
    read("Now practise")
    for turn in range(4, 12):  # both cards are missed each time
        answer(turn)
        onward = page.get_by_role("button", name="Next")
        expect(onward).to_be_in_viewport(ratio=1)
        if page.get_by_text(LONG_REPLY.strip()).count():
            expect(onward).to_have_accessible_description(re.compile("was wrong.*Looking.*Card 1"))
            expect(page.get_by_role("button", name="Enlarge: Edited")).to_be_visible()
            assert_accessible(page)
        go_on()
    read("The last part")
    answer(12)
    answer(13)
    arrive_at(page, "That was the last round")
    use(page, "Finish")
    expect(page.locator(".score")).to_have_text(["Before 1 of 2", "After 1 of 2"])
    assert_accessible(page)
    with page.context.expect_page() as opened:
        use(page, "Open your guide")
    guide = opened.value
    expect(guide.get_by_role("heading", name="When to trust this model")).to_be_visible()
    assert not Axe().run(guide, options=WCAG).response["violations"]
    assert guide.pdf(format="Letter").count(b"/Type /Page\n") == 1


def test_on_a_small_phone_pictures_fill_their_column_and_no_scale_wraps(server, study, page):
    worded = ["Strongly disagree", "Disagree", "Neither", "Agree", "Strongly agree"]
    scales = [
        {"id": name, "kind": "scale", "text": name, "options": options}
        for name, options in (("worded", worded), ("numbered", list("1234567")))
    ]
    page.set_viewport_size({"width": 375, "height": 553})
    page.goto(server.link(study(questions=scales)))
    page.get_by_role("button", name="I agree").click()
    for name, same in (("worded", "x"), ("numbered", "y")):
        options = page.get_by_role("group", name=name).locator(".option")
        options.first.click()
        assert len({option.bounding_box()[same] for option in options.all()}) == 1
    page.get_by_role("button", name="Continue").click()
    page.get_by_role("button", name="Try two").click()
    ready(page, 0)
    assert page.locator(".test img").bounding_box()["width"] > 150


def test_on_a_short_screen_nobody_answers_without_having_seen_the_test(server, page):
    study = varied_study(server.workspace, server.log, "short", groups=["CF-Grad"], own_groups=[])
    page.set_viewport_size({"width": 320, "height": 300})
    begin(page, server.link(study))
    expect(ready(page, 0)).not_to_be_in_viewport()
    page.keyboard.press("y")
    expect(page.get_by_text("Look at the test first")).to_be_visible()
    expect(page.locator(".test .truth")).to_be_in_viewport()
    assert not server.rows(study)
    play(page, [0])
    ready(page, 1)
    expect(page.get_by_text("Practice 2 of 2")).to_be_in_viewport()


def test_arrow_keys_never_answer_and_answer_keys_can_be_turned_off(server, page):
    study = varied_study(server.workspace, server.log, "arrows", groups=["CF-Grad"], own_groups=[])
    begin(page, server.link(study))
    ready(page, 0)
    for key in ("ArrowLeft", "ArrowRight"):
        page.keyboard.press(key)
    page.get_by_role("button", name="Turn off answer keys").click()
    page.keyboard.press("y")
    page.get_by_role("button", name="No, wrong").click()
    expect(page.get_by_role("button", name="Next")).to_be_visible()
    assert [row.guess for row in server.rows(study)] == [False]


def test_the_browser_picks_a_language_and_a_switch_is_kept(server, new_page):
    given = {"groups": ["CF-Grad"], "own_groups": [], "label_examples": True}
    study = varied_study(server.workspace, server.log, "tongues", languages=["es", "de"], **given)
    page = new_page(locale="de-AT")
    page.goto(server.link(study))
    page.get_by_role("button", name="Ich stimme zu").click()
    expect(page.get_by_text("Eine gestrichelte Linie markiert")).to_be_visible()
    expect(page.locator(".picture svg path").first).to_have_attribute(
        "d", "M0.1,0.2L0.35,0.05L0.5,0.4L0.3,0.7L0.15,0.5Z"
    )
    page.get_by_role("button", name="Español").click()
    expect(page.get_by_text("Se eliminó: perro").first).to_be_visible()
    page.reload()
    expect(page.get_by_role("heading", name="Cómo funciona")).to_be_visible()
    expect(page.locator("html")).to_have_attribute("lang", "es")
    expect(page).to_have_title("Predice a la IA")
    assert [person.language for person in server.rows(study, schema.participants)] == ["es"]
