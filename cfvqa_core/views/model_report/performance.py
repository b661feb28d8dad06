"""The sections on how good a model is: its accuracy, weaknesses and strengths."""

from collections.abc import Iterator, Sequence
from statistics import fmean

from cfvqa_core.datasets.text.answers import normalise
from cfvqa_core.evaluation import scores
from cfvqa_core.evaluation.findings import LEAST_IMAGES, LEAST_QUESTIONS
from cfvqa_core.evaluation.records import Finding, ModelResult, Report
from cfvqa_core.evaluation.scores import Answered
from cfvqa_core.views.model_report import charts
from cfvqa_core.views.model_report.layout import GALLERY, Part, Section, gallery
from cfvqa_core.views.model_report.names import (
    FAILURES,
    KINDS,
    finding_text,
    in_questions,
    likely_range,
    shortened,
    slice_name,
)
from cfvqa_core.views.wording import count_of, in_sentence

COMMONEST_ANSWERS = 8
FEW_QUESTIONS = 400  # under this, only a glaring weakness can be confirmed


def accuracy_section(report: Report, result: ModelResult) -> Section:
    pairs = scores.answered(report.questions, result.replies)
    counts = scores.count_outcomes(pairs)
    parts, summary = (
        [],
        f"All {in_questions(len(pairs))} so far are set apart, so there is no score.",
    )
    if overall := scores.accuracy(pairs):
        summary = (
            f"{counts.right:,} right, {counts.wrong:,} wrong, {counts.failures.total():,} failed and "
            f"{counts.set_apart:,} set apart. It is right on {overall.value:.0%} of "
            f"{in_questions(overall.questions)}. On more images like these, expect {likely_range(overall)}."
        )
        by_kind = scores.accuracy_by(pairs, lambda question: KINDS[question.kind])
        by_answer = scores.accuracy_by(pairs, lambda question: shortened(normalise(question.truth)))
        commonest = dict(list(by_answer.items())[:COMMONEST_ANSWERS])
        parts = [
            Part("By kind of question", "Each line is a 95% interval.", charts.shares(by_kind)),
            Part("By true answer", "The commonest answers come first.", charts.shares(commonest)),
        ]
    if by_votes := scores.vqa_scores(result.replies):
        parts.append(
            Part(
                f"VQA accuracy: {fmean(by_votes):.1%} on {in_questions(len(by_votes))}",
                "This is the score that papers quote. It counts only questions with several votes, gives "
                "part marks for an answer that some people gave, and none for a sentence.",
            )
        )
    return Section("Accuracy", "How good is it?", summary, [*parts, *_outcome_parts(pairs, counts)])


def _outcome_parts(pairs: Sequence[Answered], counts: scores.Counts) -> Iterator[Part]:
    scored = scores.judged(pairs)
    if counts.failures:
        causes = ", ".join(
            f"{count:,} {FAILURES[cause]}" for cause, count in counts.failures.most_common()
        )
        yield Part(
            f"Failed: {count_of(counts.failures.total(), 'reply', 'replies')}",
            f"These count as not right: {causes}.",
            pictures=gallery(pair for pair in scored if pair[1].failure),
        )
    if counts.unsure:
        yield Part(
            f"To check: {count_of(counts.unsure, 'unsure verdict')}",
            "These count as they were judged, but a person might disagree, so no study tests them. "
            "In the report's rows they have \u201csure\u201d set to false.",
            pictures=gallery((pair for pair in scored if not pair[1].sure), 2 * GALLERY),
        )
    if counts.set_apart:
        yield Part(
            f"Set apart: {in_questions(counts.set_apart)}",
            "These have no true answer, or people disagree about it, so they count for no model.",
            pictures=gallery(pair for pair in pairs if pair[1].correct is None),
        )


def weaknesses_section(report: Report, result: ModelResult) -> Section:
    found, pairs = result.findings, scores.answered(report.questions, result.replies)
    parts = [_finding_part(finding, pairs, weak=True) for finding in found.weaknesses]
    if found.doubtful_answers:
        rows = [
            {
                "It answers": shortened(finding.slice.value),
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
    summary = _summary(found.weaknesses, "weakness", "weaknesses", pairs, found.tried)
    return Section("Weaknesses", "Where does it fail?", summary, parts)


def strengths_section(report: Report, result: ModelResult) -> Section:
    found, pairs = result.findings.strengths, scores.answered(report.questions, result.replies)
    parts = [_finding_part(finding, pairs, weak=False) for finding in found]
    summary = _summary(found, "strength", "strengths", pairs, result.findings.tried)
    return Section("Strengths", "Where does it do well?", summary, parts)


def _summary(
    findings: Sequence[Finding], one: str, many: str, pairs: Sequence[Answered], tried: int
) -> str:
    if not tried:
        return (
            f"This was not tested: no group of questions was large enough. A group needs {LEAST_QUESTIONS} "
            f"questions on {LEAST_IMAGES} images, and as many outside it."
        )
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
