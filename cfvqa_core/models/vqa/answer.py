"""What a model says to one question."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Answer:
    answer: str
    confidence: float | None = None
    """The probability that the model gives this answer, if it says."""
