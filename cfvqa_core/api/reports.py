"""Make a model report, here or as a job, and say beforehand what it may cost."""

import os
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import TypeAdapter

from cfvqa_core.api.guides import report_guide
from cfvqa_core.api.jobs import Job, dismiss_all, list_jobs, start
from cfvqa_core.base.errors import UserError
from cfvqa_core.base.files import write_file
from cfvqa_core.base.progress import Progress, silent
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.datasets.dataset import open_dataset
from cfvqa_core.evaluation import store
from cfvqa_core.evaluation.records import Report, Request
from cfvqa_core.evaluation.running import (
    MOST_QUESTIONS,
    blank_checks,
    check_request,
    make_report,
    most_requests,
)
from cfvqa_core.models.vqa.catalogue import AnyModel, describe_model
from cfvqa_core.models.vqa.kinds import DEFAULT_MODEL
from cfvqa_core.models.vqa.spec import (
    ModelFile,
    ModelSpec,
    NamedModel,
    declared,
    names_code,
    read_model,
)
from cfvqa_core.models.workers import start_workers
from cfvqa_core.views.model_report import tables
from cfvqa_core.views.model_report.files import check_destination, report_document, save_as
from cfvqa_core.views.model_report.sections import as_text

ENOUGH_TO_GO_BY = 100  # replies
_REQUEST = TypeAdapter(Request)


@dataclass(frozen=True, repr=False)
class Evaluation:
    """A model report. It shows whole in a notebook, and prints as a summary."""

    workspace: Workspace
    report: Report

    def to_dict(self) -> dict[str, Any]:
        """What `cfvqa evaluate --json` prints."""
        return tables.summary(self.report)

    @property
    def models(self) -> pd.DataFrame:
        """A row for each model, with its accuracy and the other headline figures."""
        return pd.DataFrame(self.to_dict()["models"]).drop(columns=list(tables.FINDING_LISTS))

    @property
    def weaknesses(self) -> pd.DataFrame:
        return self._findings("weaknesses")

    @property
    def strengths(self) -> pd.DataFrame:
        return self._findings("strengths")

    @property
    def comparisons(self) -> pd.DataFrame:
        """Each later model's paired difference from the first."""
        return pd.DataFrame(self.to_dict()["comparisons"])

    @cached_property
    def answers(self) -> pd.DataFrame:
        """A row for each model and question, as in the CSV file."""
        return pd.DataFrame(tables.answer_rows(self.report)).astype({"correct": "boolean"})

    @property
    def is_worse(self) -> bool:
        """Whether a later model is clearly worse than the first, overall or in a slice."""
        return any(
            shift.difference < 0 for result in self.report.results for shift in result.shifts
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """As .html for the report, or .csv for its rows."""
        save_as(self.workspace, self.report, Path(path))

    def save_guide(self, path: str | os.PathLike[str]) -> None:
        """The one-page guide "When to trust this model", as a web page."""
        check_guide_file(Path(path))
        write_file(Path(path), report_guide(self.workspace, self.report).encode())

    def _findings(self, key: str) -> pd.DataFrame:
        rows = [
            row | {"model": each["model"], "label": each["label"]}
            for each in self.to_dict()["models"]
            for row in each[key]
        ]
        columns = ["model", "text", "accuracy", "questions", "elsewhere", "label"]
        return pd.DataFrame(rows, columns=columns)

    def __repr__(self) -> str:
        return as_text(self.report)

    def _repr_html_(self) -> str:
        return report_document(self.workspace, self.report).html


def evaluate(
    dataset: str,
    model: AnyModel | Sequence[AnyModel] = DEFAULT_MODEL,
    *,
    judge: AnyModel | None = None,
    questions: int | None = None,
    edits: int = 0,
    out: str | os.PathLike[str] | None = None,
    precision: str = "exact",
    revision: str = "",
    inpainter: str = "auto",
    fresh: bool = False,
    max_requests: int | None = None,
    workspace: str | Path | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Progress = silent,
) -> Evaluation:
    """Find where a model fails on a data set, as `cfvqa evaluate` does, and keep the report.

    `model` is a name, a model file, a table of predictions, a loaded model or a callable
    (image, question), or a list of them to compare.
    `judge` is such a model too, and takes the local judge's place.
    """
    place = Workspace.find(workspace)
    open_dataset(place, dataset)  # a wrong name is told before any model is fetched
    if out:
        check_destination(Path(out))
    given = [model] if isinstance(model, str) or not isinstance(model, Sequence) else model
    models = [describe_model(each, revision, precision) for each in given]
    referee = describe_model(judge) if judge else None
    names = tuple(map(_as_named, given, models))
    judge_name = _as_named(judge, referee) if referee else ""
    request = Request(dataset, names, questions, edits, precision, revision, inpainter, judge_name)
    with start_workers(cluster, workers) as started:
        report = make_report(
            place,
            started,
            request,
            models,
            progress,
            judge_model=referee,
            fresh=fresh,
            max_requests=max_requests,
        )
    evaluation = Evaluation(place, report)
    if out:
        evaluation.save(out)
    return evaluation


def check_guide_file(path: Path) -> None:
    if path.suffix.lower() != ".html":
        raise UserError(f"The guide is a web page, so {path.name} must end in .html.")
    check_destination(path)


def _as_named(given: object, spec: ModelSpec) -> NamedModel:
    if isinstance(given, str | Path):
        return read_model(str(given))
    if isinstance(given, ModelFile):
        return given
    if spec.versioned and not spec.is_local:
        return declared(spec.named).model_copy(update={"revision": spec.revision})
    return spec.named


def count_requests(workspace: Workspace, request: Request) -> int:
    """The most that the report can take of its models and of a judge, were nothing cached."""
    check_request(request)
    size = len(open_dataset(workspace, request.dataset).items)
    questions = min(size, request.questions or MOST_QUESTIONS)
    each = [
        most_requests(questions, request.edits, declared(model).model) for model in request.models
    ]
    # A judge is asked of each reply, and a blank image's reply is also compared with the real one.
    judged = sum(max(count, questions) + blank_checks(questions) for count in each)
    return sum(each) + (judged if request.judge else 0)


def describe_requests(most: int) -> str:
    return f"This takes at most {most:,} requests, apart from retries."


def photos_with_mistakes(workspace: Workspace, dataset: str, model: NamedModel) -> int | None:
    """About how many of a data set's photos a model surely gets wrong, if a report of ours has shown it."""
    for name in store.report_names(workspace):
        report = store.stored_report(workspace, name) if store.is_own(workspace, name) else None
        if not report or report.request.dataset != dataset or model not in report.request.models:
            continue
        replies = report.results[report.request.models.index(model)].replies
        if len(replies) >= ENOUGH_TO_GO_BY and not report.is_out_of_date:
            pairs = zip(report.questions, replies, strict=False)
            photos = {
                asked.photo for asked, reply in pairs if reply.correct is False and reply.sure
            }
            return len(photos) * report.dataset_size // len(replies)
    return None


def needs_command_line(request: Request) -> bool:
    """A page may not run Python code, and cannot reach a notebook's."""
    return any(map(names_code, (*request.models, request.judge, request.inpainter)))


def start_report(
    workspace: Workspace, request: Request, name: str | None = None, fresh: bool = False
) -> str:
    """Start a report as a job, or go on with the one called `name`. Gives its name."""
    if needs_command_line(request):
        raise UserError(
            "A model that is Python code can only be tested from the command line, with `cfvqa evaluate`."
        )
    check_request(request)
    name = name or f"{request.dataset[:50]}-{secrets.token_hex(4)}"
    labels = (file.label or file.model for file in map(declared, request.models))
    given = {"name": name, "request": _REQUEST.dump_python(request, mode="json")}
    title = f"Testing {' and '.join(labels)} on {request.dataset}"
    start(workspace, Job(f"report-{name}", title, "evaluate", given), fresh)
    return name


def remove_report(workspace: Workspace, name: str) -> None:
    store.remove_report(workspace, name)
    dismiss_all(workspace, lambda job: job.kind == "evaluate" and job.arguments["name"] == name)


def report_jobs(workspace: Workspace) -> dict[str, Job]:
    """By the name of their report."""
    return {job.arguments["name"]: job for job in list_jobs(workspace) if job.kind == "evaluate"}


def requested(job: Job) -> Request:
    return _REQUEST.validate_python(job.arguments["request"])


def run_report_job(workspace: Workspace, job: Job, progress: Progress) -> str:
    request, name = requested(job), job.arguments["name"]
    progress("Finding the model", 0, 0)
    models = [describe_model(each, request.revision, request.precision) for each in request.models]
    referee = describe_model(request.judge) if request.judge else None
    with start_workers() as workers:
        return make_report(
            workspace,
            workers,
            request,
            models,
            progress,
            name,
            judge_model=referee,
            fresh=job.fresh,
        ).name
