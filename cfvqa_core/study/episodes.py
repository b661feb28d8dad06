"""What a study shows: its episodes, and the panels that they are made of."""

from dataclasses import dataclass

from cfvqa_core.base.hashes import digest
from cfvqa_core.datasets.text.answers import normalise

PRACTICE = 2
BOXES = ("min", "mid", "max")


@dataclass(frozen=True)
class Panel:
    """An image with a question and the model's answer."""

    image: str
    question: str
    answer: str
    confidence: float | None
    source: str
    """The data set's image that this one shows or was made from."""
    box: tuple[float, float, float, float] | None = None
    """What was filled in: left, top, right and bottom as shares of the image."""


@dataclass(frozen=True)
class Episode:
    id: str
    question_type: str
    original: Panel
    examples: dict[str, tuple[Panel, ...]]
    test: Panel
    outcome: bool
    """The model was correct on the test, or its answer changed."""
    truth: str | None = None
    tested_box: str | None = None
    original_correct: bool | None = None

    def changes(self, panel: Panel) -> bool:
        """Whether this is an edit on which the model's answer is not the original's."""
        return bool(panel.box) and normalise(panel.answer) != normalise(self.original.answer)

    @property
    def panels(self) -> list[Panel]:
        return [
            self.original,
            *(panel for pair in self.examples.values() for panel in pair),
            self.test,
        ]


@dataclass(frozen=True)
class Episodes:
    practice: tuple[Episode, ...]
    pool: tuple[Episode, ...]


def image_name(data: bytes) -> str:
    return f"{digest(data)}.jpg"
