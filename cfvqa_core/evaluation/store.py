"""Keep model reports in the workspace: a folder each, with report.json and the edited pictures."""

import shutil
from contextlib import AbstractContextManager
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.files import Version, lock, version_of, write_file
from cfvqa_core.base.formats import read_manifest, reading
from cfvqa_core.base.workspace import SAMPLE, Workspace, is_name
from cfvqa_core.counterfactuals.record import earlier_record
from cfvqa_core.evaluation.records import FORMAT, Report

_REPORT = TypeAdapter(Report)
_SHIPPED = SAMPLE / "reports"


def own_folder(workspace: Workspace, name: str) -> Path:
    return workspace.reports / name


def is_own(workspace: Workspace, name: str) -> bool:
    return (own_folder(workspace, name) / "report.json").is_file()


def report_folder(workspace: Workspace, name: str) -> Path:
    """The workspace's report of that name, or else the one that ships with the sample."""
    return own_folder(workspace, name) if is_own(workspace, name) else _SHIPPED / name


def report_version(workspace: Workspace, name: str) -> Version:
    """Differs each time that the report is written. Empty if there is none."""
    return version_of(report_folder(workspace, name) / "report.json")


def report_names(workspace: Workspace) -> list[str]:
    """The workspace's reports, the newest first, and then the sample's."""
    own = sorted(workspace.reports.glob("*/report.json"), key=lambda path: -path.stat().st_mtime)
    names = (path.parent.name for path in [*own, *_SHIPPED.glob("*/report.json")])
    return list(dict.fromkeys(filter(is_name, names)))


def writing(workspace: Workspace, name: str, wait: bool = True) -> AbstractContextManager[object]:
    """Held by whoever is making that report."""
    return lock(workspace.cache / "reports" / f"{name}.lock", wait)


def is_being_written(workspace: Workspace, name: str) -> bool:
    try:
        with writing(workspace, name, wait=False):
            return False
    except TimeoutError:
        return True


def save_report(workspace: Workspace, report: Report) -> None:
    data = _REPORT.dump_json(report)
    write_file(own_folder(workspace, report.name) / "report.json", data)


def open_report(workspace: Workspace, name: str) -> Report:
    if name not in report_names(workspace):
        raise UserError(
            f"There is no model report called {name!r}. Choose another, or test a model."
        )
    return _read(report_folder(workspace, name) / "report.json", report_version(workspace, name))


def stored_report(workspace: Workspace, name: str) -> Report | None:
    """If a readable one of that name is kept."""
    try:
        return open_report(workspace, name)
    except UserError:
        return None


def remove_report(workspace: Workspace, name: str) -> None:
    """The answers stay in the cache, so that making it again is quick."""
    if name in report_names(workspace):
        shutil.rmtree(own_folder(workspace, name), ignore_errors=True)


@lru_cache(maxsize=16)
def _read(path: Path, version: Version) -> Report:
    stored = read_manifest(path, FORMAT)
    with reading(path):
        for probe in (probe for each in stored["results"] for probe in each.get("probes", ())):
            _with_panels(probe, stored["questions"][probe["row"]])
        return _REPORT.validate_python(stored | {"name": path.parent.name})


def _with_panels(probe: dict[str, Any], question: dict[str, Any]) -> None:
    """Format 1 told of an edited picture in a way of its own."""
    for told in (probe["most"], probe["least"]):
        if "edit" not in told:
            edit = earlier_record(told, None, told["changed"])
            told |= {"question": question["text"], "source": question["image"], "edit": edit}
