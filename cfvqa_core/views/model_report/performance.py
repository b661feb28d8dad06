"""The sections on how good a model is: its accuracy, weaknesses, strengths and confidence."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import fmean

from cfvqa_core.datasets.text.answers import normalise
from cfvqa_core.evaluation import scores
from cfvqa_core.evaluation.findings import LEAST_IMAGES, LEAST_QUESTIONS
from cfvqa_core.evaluation.records import Finding, ModelResult, Report
from cfvqa_core.evaluation.scores import Answered
from cfvqa_core.views.document import Figure, Section
from cfvqa_core.views.model_report.figures import (
    GALLERY,
    calibration_chart,
    gallery,
    shares_chart,
)
from cfvqa_core.views.model_report.names import (
    KINDS,
    failure_name,
    finding_text,
    in_questions,
    likely_range,
    slice_name,
)
from cfvqa_core.views.wording import count_of, shortened

COMMONEST_ANSWERS = 8
FEW_QUESTIONS = 400  # under this, only a glaring weakness can be confirmed
CLOSE = 0.05  # between mean confidence and accuracy


def accuracy_section(report: Report, result: ModelResult) -> Section:
    pairs = scores.answered(report.questions, result.replies)
    counts = scores.count_outcomes(pairs)
    figures, summary = (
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
        figures = [
            Figure("By kind of question", "Each line is a 95% interval.", shares_chart(by_kind)),
            Figure("By true answer", "The commonest answers come first.", shares_chart(commonest)),
        ]
    if by_votes := scores.vqa_scores(result.replies):
        figures.append(
            Figure(
                f"VQA accuracy: {fmean(by_votes):.1%} on {in_questions(len(by_votes))}",
                "This is the score that papers quote. It counts only questions with several votes, gives "
                "part marks for an answer that some people gave, and none for a sentence.",
            )
        )
    return Section(
        "Accuracy", "How good is it?", summary, [*figures, *_outcome_figures(pairs, counts)]
    )


def _outcome_figures(pairs: Sequence[Answered], counts: scores.Counts) -> Iterator[Figure]:
    scored = scores.judged(pairs)
    if counts.failures:
        causes = ", ".join(
            f"{count:,} {failure_name(cause)}" for cause, count in counts.failures.most_common()
        )
        yield Figure(
            f"Failed: {count_of(counts.failures.total(), 'reply', 'replies')}",
            f"These count as not right: {causes}.",
            cards=gallery(pair for pair in scored if pair[1].failure),
        )
    if counts.unsure:
        yield Figure(
            f"To check: {count_of(counts.unsure, 'unsure verdict')}",
            "These count as they were judged, but a person might disagree, so no study tests them. "
            "Settle them on the Checking page.",
            cards=gallery((pair for pair in scored if not pair[1].sure), 2 * GALLERY),
        )
    if counts.set_apart:
        yield Figure(
            f"Set apart: {in_questions(counts.set_apart)}",
            "These have no true answer, or people disagree about it, so they count for no model.",
            cards=gallery(pair for pair in pairs if pair[1].correct is None),
        )


def to_check(report: Report) -> str:
    """What in a report waits for a person, such as "3 unsure verdicts". Empty if nothing does."""
    unsure = {
        (question.id, reply.answer)
        for result in report.results
        for question, reply in scores.answered(report.questions, result.replies)
        if not reply.sure
    }
    sources = Counter(question.truth_from for question in report.questions)
    parts = {
        count_of(len(unsure), "unsure verdict"): len(unsure),
        f"{count_of(sources['detector'], 'true answer')} by the detector": sources["detector"],
        f"{in_questions(sources[''])} with no true answer": sources[""],
    }
    return ", ".join(text for text, count in parts.items() if count)


def weaknesses_section(report: Report, result: ModelResult) -> Section:
    found, pairs = result.findings, scores.answered(report.questions, result.replies)
    figures = [_finding_figure(finding, pairs, weak=True) for finding in found.weaknesses]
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
        figures.append(
            Figure(
                "Answers to distrust",
                "These are often wrong when the model gives them. They may be what it says when it does "
                "not know, so they are not counted as weaknesses.",
                table=rows,
                cards=gallery(pair for pair in cases if not pair[1].correct),
            )
        )
    summary = _summary(found.weaknesses, "weakness", "weaknesses", pairs, found.tried)
    return Section("Weaknesses", "Where does it fail?", summary, figures, opens_first=True)


def strengths_section(report: Report, result: ModelResult) -> Section:
    found, pairs = result.findings.strengths, scores.answered(report.questions, result.replies)
    figures = [_finding_figure(finding, pairs, weak=False) for finding in found]
    summary = _summary(found, "strength", "strengths", pairs, result.findings.tried)
    return Section("Strengths", "Where does it do well?", summary, figures)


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
    names = (slice_name(finding.slice) for finding in findings[1:])
    others = "; ".join(name[0].lower() + name[1:] for name in names)
    return f"{len(findings)} {many} held up. {finding_text(findings[0])}. Also: {others}."


def _finding_figure(finding: Finding, pairs: Sequence[Answered], weak: bool) -> Figure:
    cases = [pairs[row] for row in finding.rows]
    others = [slice_name(other) for other in finding.also if other.kind != finding.slice.kind]
    return Figure(
        finding_text(finding),
        f"Much the same questions: {'; '.join(others[:3])}." if others else "",
        bars={"Here": finding.accuracy, "Elsewhere": finding.elsewhere},
        cards=gallery(pair for pair in cases if pair[1].correct != weak),
        study_items=[question.id for question, _ in cases] if weak else (),
    )


def confidence_section(report: Report, result: ModelResult) -> Section:
    tab, title = "Confidence", "Can its confidence be trusted?"
    pairs = scores.answered(report.questions, result.replies)
    rated = [pair for pair in scores.judged(pairs) if pair[1].confidence is not None]
    if not (right := scores.accuracy(rated)):
        return Section(tab, title, "It gives no confidence with any reply that counts.")
    sure = fmean(reply.confidence or 0 for _, reply in rated)
    if abs(sure - right.value) <= CLOSE:
        level = "Its confidence is about right on average"
    elif sure > right.high:
        level = "It is too sure of itself"
    elif sure < right.low:
        level = "It is less sure than it could be"
    else:
        level = "There are too few answers to tell"
    summary = f"{level}: {sure:.0%} sure, and right {right.value:.0%} of the time. "
    if halves := scores.by_sureness(rated):
        less, more = halves
        use = "is a useful warning" if more.low > less.high else "is no clear warning"
        summary += (
            f"Low confidence {use}: it is right on {less.value:.0%} of its less sure answers, and on "
            f"{more.value:.0%} of the rest."
        )
    else:
        summary += "Its confidence never varies, so it warns of nothing."
    figures = [
        Figure(
            "How sure it is, and how often it is right",
            "On the dashed line, a model that is 70% sure is right 70% of the time. Below the line it is "
            "too sure.",
            calibration_chart(scores.calibration(rated)),
        )
    ]
    mistakes = [pair for pair in rated if not pair[1].correct]
    if surest_first := sorted(mistakes, key=lambda pair: -(pair[1].confidence or 0)):
        figures.append(
            Figure(
                "Its most confident mistakes",
                "Check the true answers too: this is where a data set's own mistakes turn up.",
                cards=gallery(surest_first, 2 * GALLERY),
            )
        )
    return Section(tab, title, summary, figures)
