"""Keep model reports in the workspace: a folder each, with report.json and the edited pictures."""

import shutil
from functools import lru_cache
from pathlib import Path

from pydantic import TypeAdapter

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.files import write_file
from cfvqa_core.base.formats import read_manifest, reading
from cfvqa_core.base.workspace import SAMPLE, Workspace, is_name
from cfvqa_core.evaluation.records import FORMAT, Report

_REPORT = TypeAdapter(Report)
_SHIPPED = SAMPLE / "reports"


def own_folder(workspace: Workspace, name: str) -> Path:
    return workspace.data / "reports" / name


def report_folder(workspace: Workspace, name: str) -> Path:
    """The workspace's report of that name, or else the one that ships with the sample."""
    own = own_folder(workspace, name)
    return own if (own / "report.json").is_file() else _SHIPPED / name


def report_names(workspace: Workspace) -> list[str]:
    """The workspace's reports, the newest first, and then the sample's."""
    own = sorted(
        own_folder(workspace, "").glob("*/report.json"), key=lambda path: -path.stat().st_mtime
    )
    names = (path.parent.name for path in [*own, *_SHIPPED.glob("*/report.json")])
    return list(dict.fromkeys(filter(is_name, names)))


def save_report(workspace: Workspace, report: Report) -> None:
    data = _REPORT.dump_json(report)
    write_file(own_folder(workspace, report.name) / "report.json", data)


def open_report(workspace: Workspace, name: str) -> Report:
    if name not in report_names(workspace):
        raise UserError(
            f"There is no model report called {name!r}. Make one with `cfvqa evaluate`."
        )
    path = report_folder(workspace, name) / "report.json"
    written = path.stat()
    return _read(path, written.st_mtime_ns, written.st_ino)


def is_finished(workspace: Workspace, name: str) -> bool:
    """Whether a whole, readable report of that name is kept."""
    try:
        return open_report(workspace, name).finished
    except UserError:
        return False


def remove_report(workspace: Workspace, name: str) -> None:
    """The answers stay in the cache, so that making it again is quick."""
    if name in report_names(workspace):
        shutil.rmtree(own_folder(workspace, name), ignore_errors=True)


@lru_cache(maxsize=16)
def _read(path: Path, *written: int) -> Report:
    stored = read_manifest(path, FORMAT)
    with reading(path):
        return _REPORT.validate_python(stored | {"name": path.parent.name})
