"""The sections on how good a model is: its accuracy, weaknesses and strengths."""

from collections.abc import Sequence

from cfvqa_core.datasets.text.answers import normalise
from cfvqa_core.evaluation import scores
from cfvqa_core.evaluation.records import Finding, ModelResult, Report
from cfvqa_core.evaluation.scores import Answered
from cfvqa_core.views.model_report import charts
from cfvqa_core.views.model_report.layout import Part, Section, gallery
from cfvqa_core.views.model_report.names import (
    KINDS,
    finding_text,
    in_questions,
    likely_range,
    slice_name,
)
from cfvqa_core.views.wording import count_of, in_sentence

COMMONEST_ANSWERS = 8
FEW_QUESTIONS = 400  # under this, only a glaring weakness can be confirmed


def accuracy_section(report: Report, result: ModelResult) -> Section:
    pairs = scores.answered(report.questions, result.replies)
    parts, summary = [], "No answer so far can be judged fairly."
    if overall := scores.accuracy(pairs):
        summary = (
            f"It is right on {overall.value:.0%} of {in_questions(overall.questions)}. On more images like "
            f"these, expect {likely_range(overall)}."
        )
        by_kind = scores.accuracy_by(pairs, lambda question: KINDS[question.kind])
        by_answer = scores.accuracy_by(pairs, lambda question: normalise(question.truth))
        commonest = dict(list(by_answer.items())[:COMMONEST_ANSWERS])
        parts = [
            Part("By kind of question", "Each line is a 95% interval.", charts.shares(by_kind)),
            Part("By true answer", "The commonest answers come first.", charts.shares(commonest)),
        ]
    if (by_votes := scores.mean_vqa_accuracy(result.replies)) is not None:
        parts.append(
            Part(
                f"VQA accuracy: {by_votes:.1%}",
                "This is the score that papers quote. It counts every question with several votes, and "
                "gives part marks for an answer that only some people gave.",
            )
        )
    if unclear := [pair for pair in pairs if pair[1].correct is None]:
        summary += f" {count_of(len(unclear), 'more answer')} cannot be judged fairly."
        parts.append(_unclear_part(unclear))
    return Section("Accuracy", "How good is it?", summary, parts)


def _unclear_part(unclear: Sequence[Answered]) -> Part:
    close = [pair for pair in unclear if pair[0].agreed]
    return Part(
        f"Counted apart: {count_of(len(unclear), 'answer')}",
        f"On {len(unclear) - len(close):,}, people disagree about the true answer. On {len(close):,}, "
        "the model's answer is too close to the true one to call. None counts as right or as wrong.",
        pictures=gallery(close or unclear),
    )


def weaknesses_section(report: Report, result: ModelResult) -> Section:
    found, pairs = result.findings, scores.answered(report.questions, result.replies)
    parts = [_finding_part(finding, pairs, weak=True) for finding in found.weaknesses]
    if found.doubtful_answers:
        rows = [
            {
                "It answers": finding.slice.value,
                "Times": f"{len(finding.rows):,}",
                "Right": f"{finding.accuracy:.0%}",
                "Its other answers": f"{finding.elsewhere:.0%}",
            }
            for finding in found.doubtful_answers
        ]
        cases = (pairs[row] for finding in found.doubtful_answers for row in finding.rows)
        parts.append(
            Part(
                "Answers to distrust",
                "These are often wrong when the model gives them. They may be what it says when it does "
                "not know, so they are not counted as weaknesses.",
                table=rows,
                pictures=gallery(pair for pair in cases if not pair[1].correct),
            )
        )
    summary = _summary(found.weaknesses, "weakness", "weaknesses", pairs)
    return Section("Weaknesses", "Where does it fail?", summary, parts)


def strengths_section(report: Report, result: ModelResult) -> Section:
    found, pairs = result.findings.strengths, scores.answered(report.questions, result.replies)
    parts = [_finding_part(finding, pairs, weak=False) for finding in found]
    summary = _summary(found, "strength", "strengths", pairs)
    return Section("Strengths", "Where does it do well?", summary, parts)


def _summary(findings: Sequence[Finding], one: str, many: str, pairs: Sequence[Answered]) -> str:
    if not findings:
        count = len(scores.judged(pairs))
        few = f" With {in_questions(count)}, only a glaring one could." * (count < FEW_QUESTIONS)
        return f"No {one} held up when it was checked on other images.{few}"
    if len(findings) == 1:
        return f"One {one} held up. {finding_text(findings[0])}."
    others = "; ".join(in_sentence(slice_name(finding.slice)) for finding in findings[1:])
    return f"{len(findings)} {many} held up. {finding_text(findings[0])}. Also: {others}."


def _finding_part(finding: Finding, pairs: Sequence[Answered], weak: bool) -> Part:
    cases = [pairs[row] for row in finding.rows]
    others = [slice_name(other) for other in finding.also if other.kind != finding.slice.kind]
    return Part(
        finding_text(finding),
        f"Much the same questions: {'; '.join(others[:3])}." if others else "",
        bars={"Here": finding.accuracy, "Elsewhere": finding.elsewhere},
        pictures=gallery(pair for pair in cases if pair[1].correct != weak),
        study_items=[question.id for question, _ in cases] if weak else (),
    )
