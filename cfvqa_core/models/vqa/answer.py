"""What a model says to one question."""

import re
from dataclasses import dataclass
from typing import Literal

Failure = Literal["empty", "refused", "filtered", "too-long", "missing"]
LONGEST_REPLY = 200_000  # characters
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


@dataclass(frozen=True)
class Answer:
    answer: str
    """The whole reply."""
    confidence: float | None = None
    """The probability that the model gives this answer, if it says."""
    failure: Failure | None = None
    """Why there is no reply to judge, if there is none."""


def whole_reply(
    text: str, confidence: float | None = None, failure: Failure | None = None
) -> Answer:
    """A reply as it was given, marked if there is nothing in it to judge."""
    text = _UNSTORABLE.sub("\N{REPLACEMENT CHARACTER}", text.strip())
    if len(text) > LONGEST_REPLY:
        return Answer(text[:LONGEST_REPLY], None, "too-long")
    failure = failure or (None if text else "empty")
    return Answer(text, None if failure else confidence, failure)
