"""Run models over a data set, and keep the stored report up to date as answers arrive."""

import datetime
import time
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.hashes import digest
from cfvqa_core.base.progress import Progress, silent
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.counterfactuals.editor import Editor
from cfvqa_core.counterfactuals.question_index import QuestionIndex
from cfvqa_core.datasets.dataset import Dataset, open_dataset
from cfvqa_core.datasets.items import Item
from cfvqa_core.evaluation.answering import (
    as_questions,
    ask,
    ask_again,
    ask_with_blank_image,
    draw_items,
)
from cfvqa_core.evaluation.findings import find_all
from cfvqa_core.evaluation.gate import with_shifts
from cfvqa_core.evaluation.pictures import Looker
from cfvqa_core.evaluation.probing import MOST_LOOKS, probe, rows_to_probe
from cfvqa_core.evaluation.records import ModelResult, Question, Report, Request
from cfvqa_core.evaluation.slices import question_slices, with_topics
from cfvqa_core.evaluation.store import own_folder, save_report, stored_report, writing
from cfvqa_core.judging.chat import open_judge
from cfvqa_core.judging.entailment import can_read
from cfvqa_core.judging.judge import Judge
from cfvqa_core.models.cache import forget_work
from cfvqa_core.models.inpainting.catalogue import CachedInpainter
from cfvqa_core.models.segmenting.cached import CachedSegmenter
from cfvqa_core.models.siglip import CachedSiglip
from cfvqa_core.models.vqa.answer import ModelError
from cfvqa_core.models.vqa.cached import CachedModel
from cfvqa_core.models.vqa.catalogue import check_distinct
from cfvqa_core.models.vqa.kinds import is_endpoint, is_predictions
from cfvqa_core.models.vqa.meter import Budget
from cfvqa_core.models.vqa.spec import ModelSpec
from cfvqa_core.models.workers import Workers

MOST_QUESTIONS = 100_000
MOST_EDITS = 1_000
MOST_MODELS = 8
OPTION_TRIALS = 20  # requests that may go to learning which options a server refuses
SECONDS_BETWEEN_SAVES = 4
SAVING_SHARE = 0.02  # of the time, however large the report grows

Arrival = TypeVar("Arrival")


def check_request(request: Request) -> None:
    limits = {
        "models": (len(request.models), 1, MOST_MODELS),
        "questions": (1 if request.questions is None else request.questions, 1, MOST_QUESTIONS),
        "edits": (request.edits, 0, MOST_EDITS),
    }
    for name, (given, least, most) in limits.items():
        if not isinstance(given, int | np.integer) or not least <= given <= most:
            raise UserError(f"A report takes from {least} to {most:,} {name}, not {given!r}.")


def blank_checks(questions: int) -> int:
    """How many of the questions, which come in a shuffled order, are asked with a blank image too."""
    return min(questions, max(40, min(questions // 12, 500)))


def repeat_checks(questions: int) -> int:
    """How many are asked twice, of a model whose answers may vary."""
    return blank_checks(questions) // 2


def most_requests(questions: int, edits: int, model: str) -> int:
    """An upper bound from a model's name, apart from requests that a server has us send again."""
    if is_predictions(model):
        return 0
    checks = blank_checks(questions) + repeat_checks(questions)
    trials = OPTION_TRIALS * is_endpoint(model)
    return questions + checks + trials + min(edits, questions) * MOST_LOOKS


def make_report(
    workspace: Workspace,
    workers: Workers,
    request: Request,
    models: Sequence[ModelSpec],
    progress: Progress = silent,
    name: str | None = None,
    *,
    judge_model: ModelSpec | None = None,
    fresh: bool = False,
    max_requests: int | None = None,
) -> Report:
    """Stopping keeps the report so far, and the cache lets the same call go on from there.

    Without a `name`, the same request of the same revisions replaces its earlier report.
    """
    check_request(request)
    check_distinct(models)
    dataset = open_dataset(workspace, request.dataset)
    items = draw_items(dataset.items, request.questions or MOST_QUESTIONS)
    # By the models' keys, so that a run that was stopped can go on with fewer requests at once.
    asked = digest(replace(request, models=()), *(each.key for each in models), length=8)
    name = name or f"{dataset.name[:50]}-{asked}"
    works = [f"report {name} {number}" for number in range(len(models) + 1)]
    asker = partial(
        CachedModel, workspace, workers, fresh=fresh, budget=Budget(max_requests), progress=progress
    )
    askers = [asker(spec, work=work) for spec, work in zip(models, works, strict=False)]
    referee = asker(judge_model, work=works[-1]) if judge_model else None
    judge, questions = open_judge(workspace, workers, referee), as_questions(items, dataset)
    unreadable = sum(each.agreed and not can_read(each.text, each.truth) for each in questions)
    report = Report(
        name,
        request,
        datetime.date.today().isoformat(),
        len(dataset.items),
        questions,
        tuple(_before_asking(model, dataset) for model in askers),
        judge=judge.name,
        unreadable=0 if referee else unreadable,
    )
    with writing(workspace, name):
        if fresh:
            forget_work(workspace, *works)
        run = _Run(workspace, workers, askers, referee, judge, dataset, items, report, progress)
        try:
            run.add_topics()
            for number, model in enumerate(askers):
                run.examine(number, model)
            run.look_at_pictures()
            run.finish()
        finally:
            run.save()
        forget_work(workspace, *works)
    return run.report


def _before_asking(model: CachedModel, dataset: Dataset) -> ModelResult:
    """Reads a table now, so that a fault in it is told before any other model is paid for."""
    unknown = () if model.spec.can_be_asked else model.predictions(dataset).unknown
    return ModelResult(model.spec.record(), unknown_rows=tuple(unknown))


class _Run:
    """The report so far, and the steps that add to it."""

    def __init__(
        self,
        workspace: Workspace,
        workers: Workers,
        models: Sequence[CachedModel],
        referee: CachedModel | None,
        judge: Judge,
        dataset: Dataset,
        items: Sequence[Item],
        report: Report,
        progress: Progress,
    ) -> None:
        self._workspace, self._workers, self._progress = workspace, workers, progress
        self._judge, self._dataset, self._items, self.report = judge, dataset, items, report
        self._set_questions(report.questions)
        self._next_save = time.monotonic() + SECONDS_BETWEEN_SAVES
        self._models, self._referee = models, referee
        earlier = stored_report(workspace, report.name)
        self._replaces_finished = bool(earlier and earlier.finished)
        resumes = earlier and not earlier.finished and len(earlier.results) == len(models)
        self._resumed = earlier if earlier and resumes else report

    def add_topics(self) -> None:
        def embed(texts: list[str]) -> np.ndarray:
            return QuestionIndex(self._workspace, self._workers, texts, self._progress).vectors(
                texts
            )

        try:
            self._set_questions(with_topics(self.report.questions, embed))
        except UserError as error:  # the embedder needs a download, which the model itself may not
            self.report = replace(self.report, topics_error=str(error))

    def examine(self, number: int, model: CachedModel) -> None:
        items, name = self._items, model.spec.name
        self._change(number, model=model.record())
        replies = ask(model, self._judge, self._dataset, items)
        self._collect(number, "replies", replies, f"Asking {name}", len(items))
        if model.spec.can_be_asked:
            self._check(number, model)
        self._change(number, model=model.record() | {"resumed": model.resumed})

    def look_at_pictures(self) -> None:
        """After the replies, so that the first figures do not wait for it."""
        self.save()
        siglip = CachedSiglip(self._workspace, self._workers)
        segmenter = CachedSegmenter.of(self._workspace, self._workers)
        looker = Looker(self._dataset, siglip, segmenter, self._progress)
        questions, looked = looker.look(self.report.questions)
        self.report = replace(self.report, looked=looked)
        self._set_questions(questions)

    def finish(self) -> None:
        self.report = replace(with_shifts(self.report, self._slices), finished=True)

    def _set_questions(self, questions: tuple[Question, ...]) -> None:
        self.report = replace(self.report, questions=questions)
        self._slices = question_slices(questions)
        self._searched = [0] * len(self.report.results)  # the replies behind each model's findings

    def _check(self, number: int, model: CachedModel) -> None:
        """Whether it repeats itself, looks at the image, and looks at the right thing."""
        items, name = self._items, model.spec.name
        if model.spec.may_vary:
            some = items[: repeat_checks(len(items))]
            repeats = ask_again(model, self._judge, self._dataset, some)
            self._collect(number, "repeats", repeats, f"Asking {name} the same again", len(some))
        try:
            some, real = items[: blank_checks(len(items))], self.report.results[number].replies
            blanks = ask_with_blank_image(model, self._judge, some, real)
            self._collect(
                number, "blank_replies", blanks, f"Asking {name} with a blank image", len(some)
            )
        except ModelError as error:  # a model may fairly refuse a picture of nothing
            self._change(number, blank_replies=(), blank_error=str(error))
        if self.report.request.edits:
            self._remove_objects(number, model)

    def _remove_objects(self, number: int, model: CachedModel) -> None:
        self._progress("Preparing to remove objects", 0, 0)
        self.save()
        inpainter = CachedInpainter.named(
            self._workspace, self._workers, self.report.request.inpainter
        )
        editor = Editor.of(inpainter)
        self.report = replace(
            self.report, inpainter=asdict(inpainter.info), segmenter=asdict(editor.segmenter.info)
        )
        dataset, items, wanted = self._dataset, self._items, self.report.request.edits
        rows, passed_over = rows_to_probe(editor, items, dataset.image_path, wanted, self._progress)
        self._change(number, attention=model.spec.methods[0], passed_over=passed_over)
        folder = own_folder(self._workspace, self.report.name) / "images"
        probes = probe(editor, model, self._judge, dataset, items, rows, folder)
        self._collect(number, "probes", probes, "Removing objects", len(rows))

    def _collect(
        self, number: int, field: str, arriving: Iterable[Arrival], doing: str, total: int
    ) -> None:
        """Fill a field of one model's result, saving now and then."""
        arrived: list[Arrival] = []
        try:
            self._progress(doing, 0, total)
            for each in arriving:
                arrived.append(each)
                self._progress(doing, len(arrived), total)
                if time.monotonic() > self._next_save:
                    self._change(number, **{field: tuple(arrived)})
                    self.save()
        finally:
            self._change(number, **{field: tuple(arrived)})

    def _change(self, number: int, **changes: Any) -> None:
        results = list(self.report.results)
        results[number] = replace(results[number], **changes)
        self.report = replace(self.report, results=tuple(results))

    def _count_costs(self) -> None:
        for number, (model, before) in enumerate(
            zip(self._models, self._resumed.results, strict=True)
        ):
            self._change(
                number,
                requests=before.requests + model.requests,
                tokens=before.tokens + model.tokens,
            )
        if self._referee:
            judge_requests = self._resumed.judge_requests + self._referee.requests
            self.report = replace(self.report, judge_requests=judge_requests)

    def save(self) -> None:
        """Part of a report never takes the place of a whole one."""
        self._count_costs()
        started, has_answers = time.monotonic(), bool(self.report.results[0].replies)
        if self.report.finished or (has_answers and not self._replaces_finished):
            for number, result in enumerate(self.report.results):
                if len(result.replies) > self._searched[number]:
                    findings = find_all(self.report.questions, result.replies, self._slices)
                    self._change(number, findings=findings)
                    self._searched[number] = len(result.replies)
            save_report(self._workspace, self.report)
        spent = time.monotonic() - started
        self._next_save = time.monotonic() + max(SECONDS_BETWEEN_SAVES, spent / SAVING_SHARE)
