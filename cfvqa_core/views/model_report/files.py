"""Save a report as one offline HTML file, or its rows as CSV."""

import tempfile
from pathlib import Path

from cfvqa_core.base.csv_files import csv_bytes
from cfvqa_core.base.errors import UserError
from cfvqa_core.base.files import write_file
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.evaluation.records import Report
from cfvqa_core.views.model_report.drawing import file_html
from cfvqa_core.views.model_report.tables import answer_rows


def check_destination(path: Path) -> None:
    if path.suffix.lower() not in (".html", ".csv"):
        raise UserError(f"{path.name} must end in .html for the report, or .csv for its rows.")
    if path.is_dir():
        raise UserError(f"{path} is a folder. Name a file.")


def save_as(workspace: Workspace, report: Report, path: Path) -> None:
    check_destination(path)
    if path.suffix.lower() == ".html":
        write_file(path, file_html(workspace, report).encode())
        return
    rows = answer_rows(report)
    write_file(path, csv_bytes([*map(list, rows[:1]), *(row.values() for row in rows)]))


def file_bytes(workspace: Workspace, report: Report, name: str) -> bytes:
    """What `save_as` writes under that file name."""
    with tempfile.TemporaryDirectory() as folder:
        save_as(workspace, report, path := Path(folder, name))
        return path.read_bytes()
