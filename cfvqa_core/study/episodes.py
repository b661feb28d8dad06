"""What a study shows: its episodes, and the panels that they are made of."""

from dataclasses import dataclass, field
from typing import Any

from pydantic import model_validator

from cfvqa_core.base.hashes import digest
from cfvqa_core.base.region import Polygon
from cfvqa_core.counterfactuals.record import EditRecord, earlier_record
from cfvqa_core.judging.judge import RULES

PRACTICE = 2
BOXES = ("min", "mid", "max")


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
    edit: EditRecord | None = None

    @property
    def box(self) -> tuple[float, float, float, float] | None:
        """The bounds of what was edited: left, top, right and bottom as shares of the image."""
        return self.edit.box if self.edit else None

    @property
    def outline(self) -> tuple[Polygon, ...]:
        return self.edit.outline if self.edit else ()

    @property
    def object_edit(self) -> EditRecord | None:
        """Its edit, unless that is one of the paper's boxes."""
        return self.edit if self.edit and not self.edit.is_box else None

    @model_validator(mode="before")
    @classmethod
    def _from_earlier_formats(cls, stored: Any) -> Any:
        if not isinstance(stored, dict) or not stored.get("box"):
            return stored
        record = earlier_record(stored.get("edit"), stored["box"], stored.get("changed"))
        return stored | {"edit": record}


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
    detected_truth: bool = False
    """Whether a detector wrote the true answer."""

    def changes(self, panel: Panel) -> bool:
        """Whether this is an edit on which the model's answer is not the original's."""
        if panel.edit and panel.edit.changed is None:
            return RULES.same(panel.question, self.original.answer, panel.answer).differs
        return bool(panel.edit and panel.edit.changed)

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
