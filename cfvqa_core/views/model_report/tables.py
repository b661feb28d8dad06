"""A report as plain data: a summary for JSON, and a row for each answer."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any

from cfvqa_core.evaluation import scores
from cfvqa_core.evaluation.records import Finding, ModelResult, Report
from cfvqa_core.evaluation.scores import Estimate
from cfvqa_core.views.model_report.comparison import difference_from_first, shift_text
from cfvqa_core.views.model_report.looking import blank_accuracy, change_rates, variation
from cfvqa_core.views.model_report.names import by_label, finding_text, slice_name
from cfvqa_core.views.model_report.pairs import has_pairs, pair_figures
from cfvqa_core.views.model_report.sections import notices

Row = dict[str, Any]
FINDING_LISTS = ("weaknesses", "strengths", "doubtful_answers")


def summary(report: Report) -> Row:
    return {
        "report": report.name,
        "dataset": report.request.dataset,
        "questions": len(report.questions),
        "models": [
            _model_summary(report, label, result) for label, result in by_label(report).items()
        ],
        "comparisons": [
            {"model": result.model["name"], "against": report.results[0].model["name"]}
            | _with_interval("difference", difference_from_first(report, result))
            | {
                "worse": [shift_text(each) for each in result.shifts if each.difference < 0],
                "better": [shift_text(each) for each in result.shifts if each.difference > 0],
            }
            for result in report.results[1:]
        ],
        "inpainter": report.inpainter,
        "judge": report.judge,
        "notices": notices(report),
    }


def _value(estimate: Estimate | None) -> float | None:
    return estimate.value if estimate else None


def _with_interval(name: str, estimate: Estimate | None) -> Row:
    low, high = (estimate.low, estimate.high) if estimate else (None, None)
    judged = estimate.questions if estimate else 0
    return {name: _value(estimate), "low": low, "high": high, "judged": judged}


def _model_summary(report: Report, label: str, result: ModelResult) -> Row:
    pairs = scores.answered(report.questions, result.replies)
    accuracy, counts = scores.accuracy(pairs), scores.count_outcomes(pairs)
    by_votes = scores.vqa_scores(result.replies)
    most, at_random, least = change_rates(report, result)
    return {
        "model": result.model["name"],
        "label": label,
        "revision": result.model["revision"],
        "precision": result.model["precision"],
        **_with_interval("accuracy", accuracy),
        "scored": counts.scored,
        "right": counts.right,
        "wrong": counts.wrong,
        "failed": counts.failures.total(),
        "set_apart": counts.set_apart,
        "unclear": counts.set_apart,
        "unsure": counts.unsure,
        "vqa_accuracy": fmean(by_votes) if by_votes else None,
        "vqa_questions": len(by_votes),
        "blank_accuracy": _value(blank_accuracy(report, result)),
        "requests": result.requests,
        "tokens": result.tokens,
        "changed_unedited": _value(variation(report, result)),
        "unknown_rows": list(result.unknown_rows),
        "edits": len(result.probes),
        "changed_by_max": _value(most),
        "changed_by_min": _value(least),
        "changed_by_random": _value(at_random),
        "passed_over": result.passed_over,
        **({"pairs": pair_figures(report, result)} if has_pairs(report) else {}),
        **{name: _findings(getattr(result.findings, name)) for name in FINDING_LISTS},
    }


def _findings(findings: Sequence[Finding]) -> list[Row]:
    return [
        {
            "text": finding_text(finding),
            "accuracy": finding.accuracy,
            "questions": len(finding.rows),
            "elsewhere": finding.elsewhere,
        }
        for finding in findings
    ]


def answer_rows(report: Report) -> list[Row]:
    """A row for each model and question. The user's own columns come last."""
    own_columns = list(
        dict.fromkeys(name for question in report.questions for name in question.extra)
    )
    rows = []
    for label, result in by_label(report).items():
        for question, row in zip(report.questions, _model_rows(report, result), strict=False):
            row = {"model": label} | row
            for name in own_columns:
                row[f"{name} (yours)" if name in row else name] = question.extra.get(name)
            rows.append(row)
    return rows


def _model_rows(report: Report, result: ModelResult) -> Iterator[Row]:
    weak_in, of_pairs = defaultdict(list), has_pairs(report)
    for finding in result.findings.weaknesses:
        for row in finding.rows:
            weak_in[row].append(slice_name(finding.slice))
    blanks, probes = (
        dict(enumerate(result.blank_replies)),
        {each.row: each for each in result.probes},
    )
    for row, (question, reply) in enumerate(scores.answered(report.questions, result.replies)):
        blank, probe = blanks.get(row), probes.get(row)
        yield {
            "item": question.id,
            "image": question.image,
            "question": question.text,
            "question_type": question.kind,
            "true_answer": question.truth,
            "truth_from": question.truth_from,
            **({"pair": question.about.pair, "role": question.about.role} if of_pairs else {}),
            "model_reply": reply.answer,
            "model_answer": "" if reply.failure else reply.gist,
            "model_confidence": reply.confidence,
            "correct": reply.correct,
            "sure": None if reply.correct is None else reply.sure,
            "judged_by": reply.judged_by,
            "failure": reply.failure,
            "vqa_accuracy": reply.vqa_accuracy,
            "blank_answer": blank and blank.answer,
            "blank_correct": blank and blank.correct,
            "answer_without_max": probe and probe.most.answer,
            "answer_without_min": probe and probe.least.answer,
            "weaknesses": "; ".join(weak_in[row]),
        }
