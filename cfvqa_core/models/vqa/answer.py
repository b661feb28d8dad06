"""What a model says to one question."""

from dataclasses import dataclass
from typing import Literal

Failure = Literal["empty", "refused", "filtered", "too-long", "missing"]


@dataclass(frozen=True)
class Answer:
    answer: str
    """The whole reply."""
    confidence: float | None = None
    """The probability that the model gives this answer, if it says."""
    failure: Failure | None = None
    """Why there is no reply to judge, if there is none."""
