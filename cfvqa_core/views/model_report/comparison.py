"""The section that sets models side by side: each against the first, on the same questions."""

from collections.abc import Sequence

from cfvqa_core.evaluation import scores
from cfvqa_core.evaluation.records import ModelResult, Report, Shift
from cfvqa_core.evaluation.scores import Estimate
from cfvqa_core.views.document import Figure, Section
from cfvqa_core.views.model_report.figures import (
    models_chart,
    reply_card,
    varied,
)
from cfvqa_core.views.model_report.names import KINDS, by_label, in_questions, slice_name

SIDE_BY_SIDE = "Side by side"


def difference_from_first(report: Report, result: ModelResult) -> Estimate | None:
    return scores.difference(report.questions, report.results[0].replies, result.replies)


def comparison_section(report: Report) -> Section:
    (first_label, first), *others = named = by_label(report).items()
    sentences = [
        _verdict(label, first_label, difference_from_first(report, result))
        for label, result in others
    ]
    for label, result in others:
        sentences += _shift_sentences(label, result.shifts)
    started = [(label, result) for label, result in named if result.replies]
    rows = [
        row
        for row in range(min((len(result.replies) for _, result in started), default=0))
        if all(result.replies[row].correct is not None for _, result in started)
    ]
    by_model = {}
    for label, result in started:
        pairs = [(report.questions[row], result.replies[row]) for row in rows]
        by_kind = scores.accuracy_by(pairs, lambda question: KINDS[question.kind])
        by_model[label] = scores.accuracy_by(pairs, lambda _: "All questions") | by_kind
    figures = []
    if rows:
        text = f"On the {in_questions(len(rows))} that count, and that every model has answered."
        figures.append(Figure("Accuracy by kind of question", text, models_chart(by_model)))
    for label, result in others:
        figures += _disagreements(report, {label: result, first_label: first})
        figures += _disagreements(report, {first_label: first, label: result})
    return Section(SIDE_BY_SIDE, "Which model is better?", " ".join(sentences), figures)


def _verdict(label: str, first_label: str, gain: Estimate | None) -> str:
    if not gain:
        return f"{label} and {first_label} have no scored question in common yet."
    if gain.low <= 0 <= gain.high:
        return (
            f"Neither {label} nor {first_label} is clearly better on the same "
            f"{in_questions(gain.questions)}: {label} is likely to be between "
            f"{abs(gain.low) * 100:.1f} points behind and {gain.high * 100:.1f} ahead."
        )
    better, worse = (label, first_label) if gain.value > 0 else (first_label, label)
    least, most = sorted((abs(gain.low), abs(gain.high)))
    return (
        f"{better} beats {worse} by {abs(gain.value) * 100:.1f} points on the same "
        f"{in_questions(gain.questions)}, and likely by {least * 100:.1f} to {most * 100:.1f} "
        "on more like them."
    )


def shift_text(shift: Shift) -> str:
    where = slice_name(shift.slice) if shift.slice else "Overall"
    return (
        f"{where}, by {abs(shift.difference) * 100:.1f} points on {in_questions(shift.questions)}"
    )


def _shift_sentences(label: str, shifts: Sequence[Shift]) -> list[str]:
    worse = [shift_text(shift) for shift in shifts if shift.difference < 0]
    better = [shift_text(shift) for shift in shifts if shift.difference > 0]
    return [
        f"Where {label} is clearly {how}: {'; '.join(found)}."
        for how, found in (("worse", worse), ("better", better))
        if found
    ]


def _disagreements(report: Report, two: dict[str, ModelResult]) -> list[Figure]:
    """Where the first of the two is right and the second is wrong."""
    (winner, right), (loser, wrong) = two.items()
    cases = [
        (question, {winner: one, loser: other})
        for question, one, other in zip(
            report.questions, right.replies, wrong.replies, strict=False
        )
        if one.correct is True and other.correct is False
    ]
    title = f"{winner} is right and {loser} is wrong on {in_questions(len(cases))}"
    return [Figure(title, cards=[reply_card(*case) for case in varied(cases)])] if cases else []
