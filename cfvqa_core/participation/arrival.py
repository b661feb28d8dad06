"""What someone is told on arriving: what they would consent to, or why they cannot go on.

Consent is not in the list of steps, since agreeing is what draws a person's plan.
"""

from typing import Literal

from cfvqa_core.participation.catalogue import Words
from cfvqa_core.participation.steps.step import Screen
from cfvqa_core.study.questions import in_language
from cfvqa_core.study.settings import CONSENT, Settings

Reason = Literal["unknown", "draft", "closed", "full", "no-id", "declined", "withdrawn"]
# After these a person cannot finish, and must give back the place that a recruiting site holds.
_FINAL: tuple[Reason, ...] = ("draft", "closed", "full", "declined", "withdrawn")
EPISODES_A_MINUTE = 5
DRILLS_A_MINUTE = 3  # with their feedback, and the repeats of missed cards
QUESTIONS_A_MINUTE = 4


def notice(reason: Reason, words: Words, recruitment: str = "link") -> Screen:
    return _notice(reason, words.say(f"notices.{reason}.text"), words, recruitment)


def closed_midway(words: Words, recruitment: str) -> Screen:
    """For someone who had joined, and is told what became of their answers."""
    text = words.say("notices.closed.midway")
    return _notice("closed", text, words, recruitment) | {"joined": True}


def gone(words: Words, recruitment: str) -> Screen:
    """For a tab that was left open while its person was erased."""
    return _notice("withdrawn", words.say("notices.withdrawn.elsewhere"), words, recruitment)


def _notice(reason: Reason, text: str, words: Words, recruitment: str) -> Screen:
    if reason in _FINAL and words.has(f"recruiting.{recruitment}"):
        advice = words.say(f"recruiting.{recruitment}")
    else:
        advice = words.say(f"notices.{reason}.advice")
    return {
        "stage": "notice",
        "reason": reason,
        "title": words.say(f"notices.{reason}.title"),
        "text": f"{text} {advice}".strip(),
    }


def minutes_for(settings: Settings) -> int:
    """The same for every group, so that it gives none away."""
    sources = {group.examples for group in settings.group_table.values()}
    introduction = 1 + ("lesson" in sources) + settings.understanding_check / 2
    questions = len(settings.questions) / QUESTIONS_A_MINUTE
    drills = settings.has_drills * settings.drills / DRILLS_A_MINUTE
    episodes = (settings.before + settings.episodes) / EPISODES_A_MINUTE
    return round(introduction + questions + drills + episodes)


def consent_screen(settings: Settings, words: Words) -> Screen:
    return {
        "stage": "consent",
        "text": _consent_text(settings, words),
        "episodes": settings.before + settings.episodes,
        "minutes": minutes_for(settings),
    }


def _consent_text(settings: Settings, words: Words) -> str:
    if settings.consent != CONSENT:
        return in_language(settings.consent, words.language, settings.languages[0])
    parts = {"text": True, "id": settings.id_in_link, "questions": settings.questions}
    return "\n\n".join(words.say(f"consent.{part}") for part, applies in parts.items() if applies)
