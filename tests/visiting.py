"""Take part in a study, by its calls or in a browser."""

from playwright.sync_api import expect


def begin(page, link):
    """Consent and read the instructions."""
    page.goto(link)
    page.get_by_role("button", name="I agree").click()
    page.get_by_role("button", name="Try two practice rounds").click()


def ready(page, turn):
    """The first choice of a turn, once it takes an answer."""
    choice = page.locator(f'[data-turn="{turn}"] .choice').first
    expect(choice).to_be_enabled()
    return choice


def play(page, turns, key="y"):
    for turn in turns:
        ready(page, turn)
        page.keyboard.press(key)
        if turn < 2:
            page.get_by_role(
                "button", name="Start the study" if turn else "Next", exact=True
            ).click()


def take(visits, guess=lambda screen: True, turns=10_000, ms=3000, link=None):
    """Join as a real person and answer; gives the token and the last screen."""
    token = visits.arrive(None, link or {})["token"]
    screen = visits.join(token)
    while screen["stage"] == "step" and screen["turn"] < turns:
        screen = visits.answer(token, screen["turn"], guess(screen), ms)
    return token, screen
