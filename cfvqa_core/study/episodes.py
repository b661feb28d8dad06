"""What a study shows: its episodes, and the panels that they are made of."""

from dataclasses import dataclass, field

from cfvqa_core.base.box import Polygon
from cfvqa_core.base.hashes import digest
from cfvqa_core.judging.judge import RULES

PRACTICE = 2
BOXES = ("min", "mid", "max")


@dataclass(frozen=True)
class Edit:
    """What was done to an object, as facts that are worded when they are shown."""

    kind: str
    """Either "remove" or "recolour"."""
    subject: str
    """The object's English name, or nothing if it has none."""
    area: float
    """As a share of the image."""
    outline: tuple[Polygon, ...]
    still_detected: bool = False


@dataclass(frozen=True)
class Note:
    """An example from the organiser's own explanation: a picture, a text, or both."""

    image: str | None
    text: str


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
    edit: Edit | None = None
    """More about an edit that is not the plain removal of a box. `box` then bounds it."""
    changed: bool | None = field(default=None, compare=False)
    """For an edit, whether the answer is another than the original's. Stored since format 3."""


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
    notes: dict[str, tuple[Note, ...]] = field(default_factory=dict)
    """By group, for those whose examples come from the organiser's function."""

    def changes(self, panel: Panel) -> bool:
        """Whether this is an edit on which the model's answer is not the original's."""
        if panel.box and panel.changed is None:
            return RULES.same(panel.question, self.original.answer, panel.answer).differs
        return bool(panel.changed)

    @property
    def images(self) -> set[str]:
        noted = {note.image for notes in self.notes.values() for note in notes if note.image}
        return noted | {panel.image for panel in self.panels}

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
