"""What a person should check first, and what a report says once they have."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from cfvqa_core.base.hashes import digest
from cfvqa_core.datasets.dataset import Dataset
from cfvqa_core.datasets.items import Item
from cfvqa_core.datasets.text.answers import agreed, normalise
from cfvqa_core.evaluation.answering import as_questions, judged
from cfvqa_core.evaluation.findings import find_all
from cfvqa_core.evaluation.gate import with_shifts
from cfvqa_core.evaluation.records import ModelResult, Question, Reply, Report
from cfvqa_core.evaluation.scores import answered
from cfvqa_core.evaluation.slices import question_slices
from cfvqa_core.judging.judge import PERSON, REFUSAL, Judge
from cfvqa_core.models.vqa.answer import Answer, Failure


@dataclass(frozen=True)
class Check:
    item: Item
    reply: str | None = None
    """The reply that needs a verdict. With none, the true answer is asked for."""


def checks_in_order(dataset: Dataset, report: Report | None) -> tuple[list[Check], list[Check]]:
    """Those that matter most, and all the others. Nothing that a person has settled is among them.

    Checking only what counts against a model could only raise its score. So each mistake comes
    with a random agreement, and nothing about a check shows which it is.
    """
    replies = _replies_by_item(dataset, report) if report else {}
    open_items = [item for item in dataset.items if item.truth_from != "person"]
    mistaken = {
        item for item, said in replies.items() if any(reply.correct is False for reply in said)
    }

    def mistakes_and_agreements(by_detector: bool) -> list[Check]:
        scored = [
            Check(item)
            for item in open_items
            if item in replies and (item.truth_from == "detector") == by_detector
        ]
        mistakes = [check for check in scored if check.item in mistaken]
        return _mixed(mistakes, [check for check in scored if check.item not in mistaken])

    verdicts = {
        Check(item, reply.answer): reply
        for item, said in replies.items()
        for reply in said
        if item.verdict_on(reply.answer) is None
    }
    unsure = [check for check, reply in verdicts.items() if not reply.sure]
    accepted = [
        check
        for check, reply in verdicts.items()
        if reply.sure and reply.correct and normalise(reply.answer) != normalise(check.item.answer)
    ]
    first = [
        *mistakes_and_agreements(by_detector=True),
        *_mixed(unsure, accepted),
        *(Check(item) for item in open_items if not item.answer),
    ]
    later = [
        *mistakes_and_agreements(by_detector=False),
        *(Check(item) for item in open_items if not agreed(item.answers)),
        *map(Check, open_items),
        *_shuffled(verdicts, "order"),
    ]
    return first, list(dict.fromkeys([*first, *later]))[len(first) :]


def _replies_by_item(dataset: Dataset, report: Report) -> dict[Item, list[Reply]]:
    """Only those that say something, to questions that count."""
    found: dict[Item, list[Reply]] = {}
    for result in report.results:
        for question, reply in answered(report.questions, result.replies):
            item = dataset.by_id.get(question.id)
            if item and item.answer and reply.correct is not None and not _lacking(reply):
                found.setdefault(item, []).append(reply)
    return found


def _lacking(reply: Reply) -> Failure | None:
    """Why there is nothing to judge. A refusal that the judge read can be judged again."""
    return None if reply.judged_by == REFUSAL else reply.failure


def _mixed(doubtful: Sequence[Check], others: Sequence[Check]) -> list[Check]:
    return _shuffled([*doubtful, *_shuffled(others, "drawn")[: len(doubtful)]], "order")


def _shuffled(checks: Iterable[Check], seed: str) -> list[Check]:
    """Each keeps its place as others are settled, so that a reload goes on where it was."""
    return sorted(checks, key=lambda check: digest(seed, check.item.id, check.reply))


def revised(report: Report, dataset: Dataset, judge: Judge) -> Report:
    """With the corrections given or taken back since it was made. No model under test is asked."""
    items = {
        row: item
        for row, question in enumerate(report.questions)
        if (item := dataset.by_id.get(question.id)) and _is_touched(report, row, item)
    }
    if not items or report.is_out_of_date:
        return report
    questions = _with_new_truths(report.questions, items, dataset)

    def judged_again(replies: Sequence[Reply]) -> tuple[Reply, ...]:
        return tuple(
            _judged_again(judge, reply, report.questions[row], items[row])
            if row in items
            else reply
            for row, reply in enumerate(replies)
        )

    slices = question_slices(questions)

    def revised_result(result: ModelResult) -> ModelResult:
        replies = judged_again(result.replies)
        return replace(
            result,
            replies=replies,
            blank_replies=judged_again(result.blank_replies),
            findings=find_all(questions, replies, slices),
        )

    now = replace(report, questions=questions, results=tuple(map(revised_result, report.results)))
    return with_shifts(now, slices) if report.finished else now


def _is_touched(report: Report, row: int, item: Item) -> bool:
    if item.verdicts or "person" in (item.truth_from, report.questions[row].truth_from):
        return True
    lists = (each for result in report.results for each in (result.replies, result.blank_replies))
    return any(row < len(replies) and replies[row].judged_by == PERSON for replies in lists)


def _with_new_truths(
    questions: Sequence[Question], items: dict[int, Item], dataset: Dataset
) -> tuple[Question, ...]:
    """A new true answer also makes that answer less rare, wherever else it is true."""
    same_truth = {
        row: item
        for row, question in enumerate(questions)
        if (item := dataset.by_id.get(question.id)) and item.answer == question.truth
    }
    known = same_truth | items
    now = dict(zip(known, as_questions(known.values(), dataset), strict=True))
    return tuple(
        replace(now[row], topics=question.topics, seen=question.seen) if row in now else question
        for row, question in enumerate(questions)
    )


def _judged_again(judge: Judge, reply: Reply, before: Question, item: Item) -> Reply:
    """A verdict on a true answer that was only confirmed stays as its judge gave it."""
    is_same_truth = (before.truth, before.agreed) == (item.answer, agreed(item.answers))
    if is_same_truth and reply.judged_by != PERSON and item.verdict_on(reply.answer) is None:
        return reply
    said = Answer(reply.answer, reply.confidence, failure=_lacking(reply))
    return replace(judged(judge, said, item), changed=reply.changed)
