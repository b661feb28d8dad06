"""Give true answers and verdicts, list what is left to check, and open reports as they now stand."""

from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Literal

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.files import Version
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.datasets.dataset import Dataset, open_dataset, uncorrected_dataset
from cfvqa_core.datasets.items import Item
from cfvqa_core.datasets.stored_format import change_correction, read_corrections
from cfvqa_core.datasets.storing import MAX_ANSWER
from cfvqa_core.evaluation import store
from cfvqa_core.evaluation.checking import Check, checks_in_order, revised
from cfvqa_core.evaluation.records import Report
from cfvqa_core.judging.entailment import local_judge
from cfvqa_core.judging.judge import RULES
from cfvqa_core.models.workers import Workers

Wanted = Literal["first", "answers", "verdicts", "done"]


def give_answer(workspace: Workspace, dataset: str, item: str, answer: str | None) -> None:
    """An empty answer says that the picture does not tell, and None takes an earlier one back."""
    if answer and len(answer) > MAX_ANSWER:
        raise UserError(f"Keep the answer to {MAX_ANSWER:,} characters.")
    stored = uncorrected_dataset(workspace, dataset)
    given = answer and answer.strip()
    change_correction(
        stored.own_folder, find_item(stored, item).id, lambda now: replace(now, answer=given)
    )


def give_verdict(
    workspace: Workspace, dataset: str, item: str, truth: str, reply: str, right: bool | None
) -> None:
    """`truth` is the true answer that the person saw. None takes an earlier verdict back."""
    stored = uncorrected_dataset(workspace, dataset)
    change_correction(
        stored.own_folder,
        find_item(stored, item).id,
        lambda now: now.with_verdict(truth, reply, right),
    )


def find_item(dataset: Dataset, item: str) -> Item:
    if item not in dataset.by_id:
        raise UserError(f"{dataset.name} no longer has this question. Reload the page.")
    return dataset.by_id[item]


def list_checks(
    dataset: Dataset, report: Report | None, wanted: Wanted, containing: str = ""
) -> list[Check]:
    """In the order to offer them. `containing` is part of a question or of an image's name."""
    if wanted == "done":
        checks = _done(dataset)
    else:
        checks, later = checks_in_order(dataset, report)
        if wanted != "first":
            asks_answer = wanted == "answers"
            checks = [each for each in checks + later if (each.reply is None) == asks_answer]
    part = containing.strip().casefold()
    return [
        each for each in checks if part in f"{each.item.question}\n{each.item.image}".casefold()
    ]


def _done(dataset: Dataset) -> list[Check]:
    """The latest first."""
    checks = []
    for name, correction in reversed(read_corrections(dataset.own_folder).items()):
        if item := dataset.by_id.get(name):
            holding = (each for each in correction.verdicts if each.truth == item.answer)
            checks += [Check(item, verdict.reply) for verdict in holding]
            checks += [Check(item)] * (correction.answer is not None)
    return checks


def current_report(workspace: Workspace, name: str, workers: Workers) -> Report:
    """The stored report with its data set's corrections. The local judge may need the `workers`."""
    report = store.open_report(workspace, name)
    try:
        uncorrected_dataset(workspace, report.request.dataset)
    except UserError:  # a report outlives its data set
        return report
    dataset = open_dataset(workspace, report.request.dataset)
    return _revised(workspace, name, store.report_version(workspace, name), dataset, workers)


@lru_cache(maxsize=4)
def _revised(
    workspace: Workspace, name: str, version: Version, dataset: Dataset, workers: Workers
) -> Report:
    """What the rules leave open is left unsure, unless the local judge made the report and can run.

    A judge that was named may cost money or be code, so opening a report never asks it.
    """
    report = store.open_report(workspace, name)
    if not report.request.judge:
        with suppress(UserError):
            return revised(report, dataset, local_judge(workspace, workers))
    return revised(report, dataset, RULES)
