"""Screens that tell someone why their visit cannot start or go on."""

from typing import Literal

from cfvqa_core.participation.catalogue import Words
from cfvqa_core.participation.steps.contract import Screen

Reason = Literal[
    "unknown", "draft", "closed", "full", "no-id", "not-accepted", "declined", "withdrawn"
]
# After these a person cannot finish, and must give back the place that a recruiting site holds.
_FINAL: tuple[Reason, ...] = ("draft", "closed", "full", "declined", "withdrawn")


def notice(reason: Reason, words: Words, recruitment: str = "link") -> Screen:
    return _notice(reason, words.say(f"notices.{reason}.text"), words, recruitment)


def closed_midway(words: Words, recruitment: str) -> Screen:
    """For someone who had joined, and is told what became of their answers."""
    text = words.say("notices.closed.midway")
    return _notice("closed", text, words, recruitment) | {"joined": True}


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
