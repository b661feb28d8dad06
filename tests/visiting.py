"""Take part in a study, by its calls or in a browser."""

import re

from playwright.sync_api import expect


def begin(page, link):
    """Consent, and read the instructions and any lesson."""
    page.goto(link)
    page.get_by_role("button", name="I agree").click()
    onward = page.get_by_role("button", name=re.compile("^(Continue|Try two practice rounds)$"))
    while onward.inner_text() == "Continue":
        onward.click()
    onward.click()


def ready(page, turn):
    """The first choice of a turn, once it takes an answer."""
    choice = page.locator(f'[data-turn="{turn}"] .choice').first
    expect(choice).to_be_enabled()
    return choice


def wait_for_fades(page):
    """Contrast cannot be judged meanwhile. The document does not list the component's own fades."""
    visit = "document.querySelector('[data-react-aria-top-layer]').shadowRoot"
    page.wait_for_function(f"![document, {visit}].some((root) => root.getAnimations().length)")


def play(page, turns, key="y"):
    for turn in turns:
        ready(page, turn)
        page.keyboard.press(key)
        if turn < 2:
            page.get_by_role(
                "button", name="Start the study" if turn else "Next", exact=True
            ).click()


def take(
    visits,
    guess=lambda screen: True,
    turns=10_000,
    ms=3000,
    link=None,
    confidence=lambda screen: 2,
    replies=None,
    wrong_tries=0,
):
    """Join as a real person and answer; gives the token and the last screen.

    `replies` are by question's id: a text, or the place of a choice. Others get a stock reply.
    """
    token = visits.arrive(None, link or {})["token"]
    screen = visits.join(token)
    while "name" in screen or (screen["stage"] == "step" and screen["turn"] < turns):
        if screen["stage"] == "step":
            screen = visits.answer(token, screen["turn"], guess(screen), ms, confidence(screen))
        else:
            screen = visits.reply(
                token, screen["name"], _values(screen, replies or {}, wrong_tries)
            )
    return token, screen


def understood(screen):
    """The place of the right option in a check of understanding, in any of our languages."""
    starts = (
        "Whether the AI will",
        "Ob die KI zum",
        "Ob die KI anders",
        "Si la IA dará",
        "Si la IA resp",
    )
    return next(n for n, option in enumerate(screen["options"]) if option.startswith(starts))


def _values(screen, replies, wrong_tries):
    if screen["stage"] == "understanding":
        return {"choice": (understood(screen) + (screen["tries"] < wrong_tries)) % 3}
    return {
        each["id"]: replies.get(each["id"], 0 if each["options"] else "A reply")
        for each in screen.get("questions", ())
    }
