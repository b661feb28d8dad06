"""What a model report holds: the questions, each model's replies, and what was found in them."""

from dataclasses import dataclass, field
from typing import Any, Literal

from cfvqa_core.base.box import Polygon
from cfvqa_core.study.lesson import RuleKind

FORMAT = 1
SliceKind = RuleKind | Literal["topic", "own-answer", "column", "column-at-most", "column-at-least"]


@dataclass(frozen=True, slots=True)
class Question:
    id: str
    image: str
    text: str
    truth: str
    kind: str
    rarity: int
    """How many times its true answer is true in the data set, up to a power of two. 0 if that is often."""
    agreed: bool
    """Those who gave its true answer agree on it."""
    extra: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Reply:
    answer: str
    confidence: float | None
    correct: bool | None
    """None where it cannot be judged fairly."""
    vqa_accuracy: float | None = None
    """Only where the question has several votes."""


@dataclass(frozen=True)
class Slice:
    """Questions that have something in common."""

    kind: SliceKind
    value: str = ""
    """As in a lesson's rule, or a topic's most typical question, an answer, or a cell."""
    column: str = ""


@dataclass(frozen=True)
class Finding:
    """A slice on which accuracy differs from the rest, found on some images and confirmed on others."""

    slice: Slice
    accuracy: float
    elsewhere: float
    rows: tuple[int, ...]
    """Its judged questions, as places in the report's list."""
    also: tuple[Slice, ...] = ()
    """Other slices with much the same questions."""

    @property
    def gap(self) -> float:
        return abs(self.accuracy - self.elsewhere)


@dataclass(frozen=True)
class Findings:
    """Each list has the largest gap first."""

    weaknesses: tuple[Finding, ...] = ()
    strengths: tuple[Finding, ...] = ()
    doubtful_answers: tuple[Finding, ...] = ()
    """Answers that are often wrong when the model gives them. Even a model that errs evenly has some."""
    tried: int = 0


@dataclass(frozen=True)
class Removal:
    image: str
    """The edited picture's file, in the report's folder."""
    subject: str
    answer: str
    confidence: float | None
    changed: bool | None
    """None where the wording changed and the meaning may not have."""
    outline: tuple[Polygon, ...]


@dataclass(frozen=True)
class Probe:
    """One question's image, without the object that matters most and without the one that matters least."""

    row: int
    most: Removal
    least: Removal
    signal: bool
    """False if the attention map had none, so that the two objects are as good as random."""


@dataclass(frozen=True)
class ModelResult:
    model: dict[str, Any]
    replies: tuple[Reply, ...] = ()
    """To the report's questions in order, as far as the model has come."""
    blank_replies: tuple[Reply, ...] = ()
    """The same with a blank image."""
    findings: Findings = Findings()
    probes: tuple[Probe, ...] = ()
    attention: str = ""
    """The method that chose the objects."""
    blank_error: str = ""


@dataclass(frozen=True)
class Request:
    """What was asked for: enough to run it again."""

    dataset: str
    models: tuple[str, ...]
    questions: int | None = None
    edits: int = 0
    precision: str = "exact"
    revision: str = ""
    inpainter: str = "auto"


@dataclass(frozen=True)
class Report:
    name: str
    request: Request
    made_on: str
    dataset_size: int
    questions: tuple[Question, ...]
    results: tuple[ModelResult, ...]
    finished: bool = False
    inpainter: dict[str, Any] | None = None
    segmenter: dict[str, Any] | None = None
    topics_error: str = ""
    """Why questions could not be grouped by topic, if they could not."""
    format: int = FORMAT
