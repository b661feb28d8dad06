"""What a model report holds: the questions, each model's replies, and what was found in them."""

from dataclasses import dataclass, field
from typing import Any, Literal

from cfvqa_core.datasets.items import NOTHING_KNOWN, About, TruthFrom
from cfvqa_core.models.vqa.answer import Failure
from cfvqa_core.models.vqa.spec import NamedModel
from cfvqa_core.study.episodes import Panel
from cfvqa_core.study.lesson import RuleKind

FORMAT = 2  # format 1 left replies that were hard to judge out of the score
SliceKind = RuleKind | Literal["topic", "own-answer", "column", "column-at-most", "column-at-least"]


@dataclass(frozen=True, slots=True)
class Seen:
    """What is in a question's picture. The measures are in 0..1, and None where they are unknown."""

    brightness: float | None = None
    blur: float | None = None
    """The share of its detail that further blurring leaves."""
    clutter: float | None = None
    """The share of its pixels that lie on an edge."""
    scenes: tuple[str, ...] = ()
    object: str = ""
    """The one that is asked about."""
    size: float | None = None
    """The share of the picture within that object's largest box."""


@dataclass(frozen=True)
class Looked:
    """How far the pictures were looked at, and why a model could not, if it could not."""

    photos: int
    large: int
    """Those of them that are large enough for SigLIP and the detector."""
    with_scenes: int = 0
    with_sizes: int = 0
    """Questions whose object the detector sized."""
    scenes_error: str = ""
    sizes_error: str = ""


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
    """Those who gave its true answer agree on it. If not, or with none, it is set apart."""
    extra: dict[str, str] = field(default_factory=dict)
    truth_from: TruthFrom = "table"
    about: About = NOTHING_KNOWN
    topics: tuple[str, ...] = ()
    """Each by its most central question."""
    seen: Seen = Seen()

    @property
    def photo(self) -> str:
        """The same for an image and all its edits, which count as one image."""
        return self.about.pair or self.image


@dataclass(frozen=True, slots=True)
class Reply:
    answer: str
    """The whole reply."""
    confidence: float | None
    correct: bool | None
    """None if its question is set apart."""
    vqa_accuracy: float | None = None
    """Only where the question has several votes."""
    read: str = ""
    """The answer that the judge read from it, if any."""
    sure: bool = True
    judged_by: str = ""
    failure: Failure | None = None
    changed: bool = False
    """For a check such as a blank image: it is another answer than the real picture got."""

    @property
    def gist(self) -> str:
        return self.read or self.answer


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
    """How many slices were large enough to test."""


@dataclass(frozen=True)
class Probe:
    """One question's image, without its likeliest object that passes, and without its least attended."""

    row: int
    most: Panel
    least: Panel
    """Each one's image is in the report's folder."""
    signal: bool
    """False if the attention map had none, so that the two objects are as good as random."""
    at_random: Panel | None = None
    """What the search for `most` gives on objects in a random order. None in format 1."""


@dataclass(frozen=True)
class Shift:
    """Questions on which a model is clearly worse or better than the report's first."""

    slice: Slice | None
    """None for all of them."""
    difference: float
    questions: int


@dataclass(frozen=True)
class ModelResult:
    model: dict[str, Any]
    replies: tuple[Reply, ...] = ()
    """To the report's questions in order, as far as the model has come."""
    blank_replies: tuple[Reply, ...] = ()
    """To the first of them, with a blank image."""
    findings: Findings = Findings()
    probes: tuple[Probe, ...] = ()
    attention: str = ""
    """The method that chose the objects."""
    passed_over: int = 0
    """How many photos were not probed, because their edits would show."""
    blank_error: str = ""
    repeats: tuple[Reply, ...] = ()
    """To the first questions, asked again about the same picture, if the model's answers may vary."""
    shifts: tuple[Shift, ...] = ()
    requests: int = 0
    tokens: int = 0
    """Those that were really sent, in this run and any that it resumed."""
    unknown_rows: tuple[str, ...] = ()
    """The places of the rows in a table of predictions that fit no question."""


@dataclass(frozen=True)
class Request:
    """What was asked for: enough to run it again."""

    dataset: str
    models: tuple[NamedModel, ...]
    questions: int | None = None
    edits: int = 0
    precision: str = "exact"
    revision: str = ""
    inpainter: str = "auto"
    judge: NamedModel = ""
    """A model, or nothing for the local judge."""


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
    looked: Looked | None = None
    judge: str = ""
    """The model that decided what the rules left open."""
    judge_requests: int = 0
    unreadable: int = 0
    """How many questions that count are in a language that the judge cannot read."""
    format: int = FORMAT

    @property
    def is_out_of_date(self) -> bool:
        return self.format == 1
