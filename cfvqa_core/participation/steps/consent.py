"""Consent. It comes before the list of steps, since agreeing is what draws a person's plan."""

from cfvqa_core.participation.catalogue import Words
from cfvqa_core.participation.duration import minutes_for
from cfvqa_core.participation.steps.contract import Screen
from cfvqa_core.study.settings import Settings
from cfvqa_core.study.visit_settings import CONSENT


def consent_screen(settings: Settings, words: Words) -> Screen:
    return {
        "stage": "consent",
        "text": words.say("consent.text") if settings.consent == CONSENT else settings.consent,
        "episodes": settings.episodes,
        "minutes": minutes_for(settings),
    }
