"""A report as HTML, whole or a part at a time, with its pictures inside."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from markupsafe import Markup

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.markup import data_url, render
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.datasets.dataset import open_dataset
from cfvqa_core.datasets.images import encode, load_image
from cfvqa_core.evaluation.records import Question, Report
from cfvqa_core.evaluation.store import report_folder
from cfvqa_core.views.model_report.layout import Part, Picture, Section
from cfvqa_core.views.model_report.names import report_title
from cfvqa_core.views.model_report.sections import chapters, method, notices

TEMPLATES = "views/model_report/templates"
THUMBNAIL = 420


@dataclass(frozen=True)
class Pictures:
    """Finds a report's pictures. A report outlives its data set, so any may be gone."""

    workspace: Workspace
    report: Report

    def address(self, picture: Picture) -> str | None:
        try:
            path = self._path(picture)
            return _thumbnail(path, path.stat().st_mtime_ns)
        except (UserError, OSError, KeyError):
            return None

    def _path(self, picture: Picture) -> Path:
        if picture.removal:
            folder = report_folder(self.workspace, self.report.name)
            return folder / "images" / Path(picture.removal.image).name
        dataset = open_dataset(self.workspace, self.report.request.dataset)
        return dataset.image_path(dataset.by_image[picture.question.image][0])


@lru_cache(maxsize=512)
def _thumbnail(path: Path, written: int) -> str:
    return data_url(encode(load_image(path, THUMBNAIL)))


def style() -> str:
    return str(render(f"{TEMPLATES}/report.css"))


def summary_html(sections: Sequence[Section]) -> Markup:
    return render(f"{TEMPLATES}/summary.html", sections=sections)


def part_html(
    part: Part,
    pictures: Pictures,
    link: Callable[[Question], str] | None = None,
    chart: str | None = None,
) -> Markup:
    """`link` gives the address that a picture opens, and `chart` is that of the chart's image."""
    return render(f"{TEMPLATES}/part.html", part=part, pictures=pictures, link=link, chart=chart)


def body_html(workspace: Workspace, report: Report) -> Markup:
    def draw(part: Part) -> Markup:
        chart = part.chart.wide_image if part.chart else None
        return part_html(part, Pictures(workspace, report), chart=chart)

    return render(
        f"{TEMPLATES}/body.html",
        report=report,
        title=report_title(report),
        notices=notices(report),
        chapters=chapters(report),
        method=method(report),
        draw=draw,
    )


def file_html(workspace: Workspace, report: Report) -> str:
    body = body_html(workspace, report)
    return render(
        "views/templates/page.html", title=f"Model report: {report_title(report)}", body=body
    )
