"""The cards and charts that a model report's sections are made of."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from cfvqa_core.evaluation.records import Question, Reply
from cfvqa_core.evaluation.scores import Answered, Band, Estimate
from cfvqa_core.study.episodes import Panel
from cfvqa_core.views import charts
from cfvqa_core.views.cards import Card, Said
from cfvqa_core.views.charts import Chart
from cfvqa_core.views.model_report.names import failure_name, in_questions

GALLERY = 4  # cards in a row
Shown = TypeVar("Shown", bound=tuple[Any, ...])


@dataclass(frozen=True, kw_only=True)
class ReportCard(Card):
    """Its picture is fetched only when it is drawn, since a page shows few of a report's cards."""

    about: Question
    edited: str = ""
    """The file in the report's folder, if it shows an edit."""


def reply_card(question: Question, replies: Mapping[str, Reply], title: str = "") -> ReportCard:
    """`replies` are by who gave them, such as "Model"."""
    said = [
        Said(reply.answer, reply.confidence, _flag(reply), who, reply.read)
        for who, reply in replies.items()
    ]
    return ReportCard(
        title=title,
        question=question.text,
        replies=said,
        truth=question.truth,
        about=question,
        notes=["The true answer is the detector's."] * (question.truth_from == "detector"),
    )


def _flag(reply: Reply) -> str:
    if reply.failure:
        return failure_name(reply.failure)
    return {True: "right", False: "wrong", None: ""}[reply.correct]


def removal_card(question: Question, removal: Panel) -> ReportCard:
    """It has no true answer, which an edit may have changed."""
    assert removal.edit
    said = Said(removal.answer, removal.confidence, "changed" * bool(removal.edit.changed), "Model")
    return ReportCard(
        title="After",
        replies=[said],
        notes=removal.edit.notes,
        outline=removal.outline,
        about=question,
        edited=removal.image,
    )


def varied(candidates: Iterable[Shown], count: int = GALLERY) -> list[Shown]:
    """The first few on different images, with different questions where there are enough."""
    by_image: dict[str, Shown] = {}
    for candidate in candidates:
        by_image.setdefault(candidate[0].photo, candidate)
    by_text: dict[str, Shown] = {}
    for candidate in by_image.values():
        by_text.setdefault(candidate[0].text, candidate)
    unlike = list(by_text.values())[:count]
    repeats = [each for each in by_image.values() if each not in unlike]
    return (unlike + repeats)[:count]


def gallery(pairs: Iterable[Answered], count: int = GALLERY) -> list[ReportCard]:
    return [reply_card(question, {"Model": reply}) for question, reply in varied(pairs, count)]


def _row(label: str, estimate: Estimate, **more: object) -> dict[str, Any]:
    return {
        "label": label,
        "value": estimate.value,
        "low": estimate.low,
        "high": estimate.high,
    } | more


def shares_chart(groups: Mapping[str, Estimate], title: str = "Accuracy") -> Chart:
    """A dot with its interval for each group."""
    rows = [_row(f"{name}\n{in_questions(each.questions)}", each) for name, each in groups.items()]
    chart = charts.intervals(tuple(row["label"] for row in rows), title, ".0%", None)
    return chart.of(rows)


def models_chart(models: Mapping[str, Mapping[str, Estimate]]) -> Chart:
    rows = [
        _row(name, each, series=model)
        for model, groups in models.items()
        for name, each in groups.items()
    ]
    labels = tuple(dict.fromkeys(row["label"] for row in rows))
    chart = charts.intervals(labels, "Accuracy", ".0%", None, tuple(models))
    return chart.of(rows)


def calibration_chart(bands: Sequence[Band]) -> Chart:
    rows = [
        _row(
            f"{band.confidence:.0%} sure, on {in_questions(band.accuracy.questions)}",
            band.accuracy,
            confidence=band.confidence,
        )
        for band in bands
    ]
    return charts.calibration().of(rows)
