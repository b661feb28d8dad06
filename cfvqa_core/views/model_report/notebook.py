"""`evaluate()`, and the report that it gives in Python."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from cfvqa_core.base.progress import Progress, silent
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.datasets.dataset import open_dataset
from cfvqa_core.evaluation.records import Report, Request
from cfvqa_core.evaluation.running import make_report
from cfvqa_core.models.vqa.catalogue import AnyModel, describe_model
from cfvqa_core.models.vqa.names import DEFAULT_MODEL
from cfvqa_core.models.workers import start_workers
from cfvqa_core.views.model_report import tables
from cfvqa_core.views.model_report.drawing import body_html
from cfvqa_core.views.model_report.files import check_destination, save_as
from cfvqa_core.views.model_report.sections import as_text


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

    def save(self, path: str | os.PathLike[str]) -> None:
        """As .html for the report, or .csv for its rows."""
        save_as(self.workspace, self.report, Path(path))

    def _findings(self, key: str) -> pd.DataFrame:
        rows = [
            {"model": each["model"]} | row for each in self.to_dict()["models"] for row in each[key]
        ]
        return pd.DataFrame(rows, columns=["model", "text", "accuracy", "questions", "elsewhere"])

    def __repr__(self) -> str:
        return as_text(self.report)

    def _repr_html_(self) -> str:
        return str(body_html(self.workspace, self.report))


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
    workspace: str | Path | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Progress = silent,
) -> Evaluation:
    """Find where a model fails on a data set, as `cfvqa evaluate` does, and keep the report.

    `model` is a name, a loaded model or a callable (image, question), or a list of them to compare.
    `judge` is such a model too, and takes the local judge's place.
    """
    place = Workspace.find(workspace)
    open_dataset(place, dataset)  # a wrong name is told before any model is fetched
    if out:
        check_destination(Path(out))
    given = [model] if isinstance(model, str) or not isinstance(model, Sequence) else model
    models = [describe_model(each, revision, precision) for each in given]
    names = tuple(
        each if isinstance(each, str) else info.name
        for each, info in zip(given, models, strict=True)
    )
    referee = describe_model(judge) if judge else None
    judge_name = judge if isinstance(judge, str) else referee.name if referee else ""
    request = Request(dataset, names, questions, edits, precision, revision, inpainter, judge_name)
    with start_workers(cluster, workers) as started:
        evaluation = Evaluation(
            place,
            make_report(
                place, started, request, models, progress, fresh=fresh, judge_model=referee
            ),
        )
    if out:
        evaluation.save(out)
    return evaluation
