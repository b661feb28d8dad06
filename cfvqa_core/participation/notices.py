"""Screens that tell someone why their visit cannot start or go on."""

from typing import Literal

from cfvqa_core.participation.catalogue import Words
from cfvqa_core.participation.steps.contract import Screen

Reason = Literal[
    "unknown", "draft", "closed", "full", "no-id", "not-accepted", "declined", "withdrawn"
]


def notice(reason: Reason, words: Words) -> Screen:
    return {
        "stage": "notice",
        "reason": reason,
        "title": words.say(f"notices.{reason}.title"),
        "text": words.say(f"notices.{reason}.text"),
    }
