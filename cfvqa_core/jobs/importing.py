"""Add or fetch a data set as a job."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

from cfvqa_core.api.data import Preview, add_dataset, get_vqa_v2, preview
from cfvqa_core.api.jobs import Job, job_folder, new_id, refuse_twice, start
from cfvqa_core.base.errors import UserError
from cfvqa_core.base.files import scratch_folder, write_file
from cfvqa_core.base.progress import Progress
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.datasets.dataset import check_new_name
from cfvqa_core.datasets.readers.answers import AnswerKind
from cfvqa_core.datasets.readers.columns import Chosen
from cfvqa_core.datasets.readers.folders import is_zip
from cfvqa_core.datasets.readers.layouts import Source


@dataclass(frozen=True)
class Given:
    """What the Data page was given. An uploaded table may be about a folder on the server."""

    path: str
    uploads: Sequence[tuple[str, bytes]]
    """Each file's name and contents."""
    table: str | None = None
    columns: Chosen = field(default_factory=dict)
    answers: AnswerKind | None = None

    @property
    def is_empty(self) -> bool:
        return not (self.uploads or self.path)


def preview_given(workspace: Workspace, given: Given) -> Preview:
    with scratch_folder(workspace.datasets) as folder:
        return preview(workspace, _stage(given, folder))


def start_adding(workspace: Workspace, name: str, given: Given) -> None:
    """What a preview can tell is refused here, while the page still has the uploads."""
    check_new_name(workspace, name)
    if unclear := preview_given(workspace, given).unclear:
        raise unclear
    job, title = new_id(), f"Adding {name}"
    refuse_twice(workspace, title)
    source = _stage(given, job_folder(workspace, job) / "upload")
    arguments = {
        "name": name,
        "path": str(source.path),
        "images": source.images and str(source.images),
        "table": source.table,
        "columns": source.columns,
        "answers": source.answers,
    }
    start(workspace, Job(job, title, "add", arguments))


def start_download(workspace: Workspace, name: str, images: int, mirror: str) -> None:
    check_new_name(workspace, name)
    given = {"name": name, "images": images, "mirror": mirror}
    start(workspace, Job(new_id(), f"Fetching {name}", "get", given))


def add(workspace: Workspace, job: Job, progress: Progress) -> str:
    given = job.arguments
    images = Path(given["images"]) if given.get("images") else None
    source = Source(
        Path(given["path"]),
        images,
        given.get("table"),
        given.get("columns", {}),
        given.get("answers"),
    )
    name = add_dataset(workspace, given["name"], source, progress).name
    shutil.rmtree(job_folder(workspace, job.id) / "upload", ignore_errors=True)
    return name


def get(workspace: Workspace, job: Job, progress: Progress) -> str:
    return get_vqa_v2(workspace, progress=progress, **job.arguments).name


def _stage(given: Given, folder: Path) -> Source:
    """Write the uploads into `folder`."""
    if given.is_empty:
        raise UserError("Upload your table and images, or name their folder.")
    if not given.uploads:
        return Source(Path(given.path), None, given.table, given.columns, given.answers)
    by_name: dict[str, bytes] = {}
    for written, data in given.uploads:
        name = PureWindowsPath(written).name
        if by_name.setdefault(name, data) != data:
            raise UserError(
                f"Two uploads are called {name}. Zip their folders, and upload the zip."
            )
    for name, data in by_name.items():
        write_file(folder / name, data)
    first, *others = folder.iterdir()
    path = first if is_zip(first) and not others else folder
    return Source(
        path, Path(given.path) if given.path else None, given.table, given.columns, given.answers
    )
