"""What a model says to one question, and what is said when it cannot be asked."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

from cfvqa_core.base.errors import UserError

Failure = Literal["empty", "refused", "filtered", "too-long", "missing"]
LONGEST_REPLY = 200_000  # characters
LONGEST_QUOTE = 300
THOUGHT_MARKS = (
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<|channel|>analysis<|message|>", "<|channel|>final<|message|>"),
)
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")

TIME_VARIABLE = "CFVQA_MODEL_TIMEOUT"
DEFAULT_SECONDS, MOST_SECONDS = 120, 86_400
LOADING_FACTOR = 5
HOW_TO_RAISE = f"If it is only slow, set {TIME_VARIABLE} to the seconds that an answer may take."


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
    failure = failure or (None if after_thought(text) else "empty")
    return Answer(text, None if failure else confidence, failure)


def after_thought(text: str) -> str:
    """Some templates open the thought themselves, so its end may come without its start."""
    for start, end in THOUGHT_MARKS:
        text = text.rpartition(end)[2].partition(start)[0]
    return text.strip()


class ModelError(UserError):
    """The model could be loaded, but one question about one image made it stop."""


def model_error(model: str, question: str, what: str) -> ModelError:
    """`what` is one or more whole sentences."""
    return ModelError(f"{model} failed on {quote(question)!r}. {what}")


@contextmanager
def about_image(name: str) -> Iterator[None]:
    """Name the image in a ModelError from this block: a model is given only its pixels."""
    try:
        yield
    except ModelError as error:
        raise ModelError(f"On the image {name}, {error}") from error


def quote(text: str) -> str:
    """Another program's words, on one line and cut to fit in a message."""
    line = " ".join(text[: 10 * LONGEST_QUOTE].split()).encode(errors="replace").decode()
    return line if len(line) <= LONGEST_QUOTE else f"{line[:LONGEST_QUOTE]}..."


def seconds_an_answer() -> float:
    """How long a function or an endpoint may take."""
    given = os.environ.get(TIME_VARIABLE) or DEFAULT_SECONDS
    try:
        if 0 < float(given) <= MOST_SECONDS:
            return float(given)
    except ValueError:
        pass
    raise UserError(
        f"{TIME_VARIABLE} is {given!r}. Set it to a number of seconds, up to {MOST_SECONDS}."
    )
