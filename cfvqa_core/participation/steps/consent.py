"""Consent. It comes before the list of steps, since agreeing is what draws a person's plan."""

from cfvqa_core.participation.catalogue import Words
from cfvqa_core.participation.duration import minutes_for
from cfvqa_core.participation.steps.contract import Screen
from cfvqa_core.study.settings import Settings
from cfvqa_core.study.texts import in_language
from cfvqa_core.study.visit_settings import CONSENT


def consent_screen(settings: Settings, words: Words) -> Screen:
    return {
        "stage": "consent",
        "text": _text(settings, words),
        "episodes": settings.episodes,
        "minutes": minutes_for(settings),
    }


def _text(settings: Settings, words: Words) -> str:
    if settings.consent != CONSENT:
        return in_language(settings.consent, words.language, settings.languages[0])
    if settings.questions:
        return f"{words.say('consent.text')}\n\n{words.say('consent.questions')}"
    return words.say("consent.text")
