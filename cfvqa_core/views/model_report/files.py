"""A report as a document with its pictures inside, and as an HTML or a CSV file."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from cfvqa_core.base.csv_files import csv_bytes
from cfvqa_core.base.errors import UserError
from cfvqa_core.base.files import write_file
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.datasets.dataset import open_dataset
from cfvqa_core.datasets.images import light_copy
from cfvqa_core.evaluation.records import Question, Report
from cfvqa_core.evaluation.store import report_folder
from cfvqa_core.views.cards import Card
from cfvqa_core.views.document import Document, Figure, Section
from cfvqa_core.views.model_report.figures import ReportCard
from cfvqa_core.views.model_report.names import report_title
from cfvqa_core.views.model_report.sections import chapters, method, notices
from cfvqa_core.views.model_report.tables import answer_rows

THUMBNAIL = 420  # pixels; a report has some fifty pictures for each model


def with_pictures(
    figure: Figure,
    workspace: Workspace,
    report: Report,
    link: Callable[[Question], str] = lambda _: "",
) -> Figure:
    """`link` gives the address that a picture opens."""

    def completed(card: Card) -> Card:
        assert isinstance(card, ReportCard)
        try:
            image = light_copy(_picture_path(card, workspace, report), THUMBNAIL)
        except (UserError, OSError, KeyError):  # a report outlives its data set
            return replace(card, text="This picture is no longer in the workspace.")
        return replace(card, image=image, link=link(card.about))

    return replace(figure, cards=[completed(card) for card in figure.cards])


def _picture_path(card: ReportCard, workspace: Workspace, report: Report) -> Path:
    if card.edited:
        return report_folder(workspace, report.name) / "images" / Path(card.edited).name
    dataset = open_dataset(workspace, report.request.dataset)
    return dataset.image_path(dataset.by_image[card.about.image][0])


def report_document(workspace: Workspace, report: Report) -> Document:
    found, overviews, sections = chapters(report), [], []
    for chapter in found:
        label = chapter.label if len(found) > 1 else ""
        overviews.append(replace(chapter.overview, title=label))
        for section in chapter.sections:
            if figures := [with_pictures(each, workspace, report) for each in section.figures]:
                title = f"{label}: {section.title}" if label else section.title
                sections.append(replace(section, title=title, figures=figures))
    return Document(
        "Where does the model fail?",
        f"{report_title(report)} \u00b7 {report.made_on}",
        notices(report),
        overviews,
        [*sections, Section(title="Method", summary=method(report))],
    )


def check_destination(path: Path) -> None:
    if path.suffix.lower() not in (".html", ".csv"):
        raise UserError(f"{path.name} must end in .html for the report, or .csv for its rows.")
    if path.is_dir():
        raise UserError(f"{path} is a folder. Name a file.")


def save_as(workspace: Workspace, report: Report, path: Path) -> None:
    check_destination(path)
    write_file(path, file_bytes(workspace, report, path.name))


def file_bytes(workspace: Workspace, report: Report, name: str) -> bytes:
    """The report if the file's name ends in .html, and otherwise its rows."""
    if Path(name).suffix.lower() == ".html":
        document = report_document(workspace, report)
        return document.as_file(f"Model report: {report_title(report)}").encode()
    rows = answer_rows(report)
    return csv_bytes([*map(list, rows[:1]), *(row.values() for row in rows)])
