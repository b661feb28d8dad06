"""Add a data set, fetch one or make its pairs, as a job."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path, PureWindowsPath

from pydantic import TypeAdapter

from cfvqa_core.api.data import Preview, add_dataset, get_vqa_v2, preview
from cfvqa_core.api.derived_data import make_pairs
from cfvqa_core.api.jobs import Job, job_folder, new_id, refuse_twice, start
from cfvqa_core.base.errors import UserError
from cfvqa_core.base.files import scratch_folder, write_file
from cfvqa_core.base.progress import Progress
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.datasets.dataset import check_new_name, dataset_names
from cfvqa_core.datasets.readers.answers import AnswerKind
from cfvqa_core.datasets.readers.columns import Chosen
from cfvqa_core.datasets.readers.folders import is_zip
from cfvqa_core.datasets.readers.layouts import Source

Uploads = Sequence[tuple[str, bytes]]
"""Each file's name and contents."""
_SOURCE = TypeAdapter(Source)


@dataclass(frozen=True)
class Given:
    """What the Data page was given. An uploaded table may be about a folder on the server."""

    path: str
    uploads: Uploads
    table: str | None = None
    columns: Chosen = field(default_factory=dict)
    answers: AnswerKind | None = None
    labels: "Given | None" = None
    """Where detection labels are. If that is empty, they are among the photos' own files."""
    ask: Sequence[str] = ()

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
    job = Job(new_id(), f"Adding {name}", "add", {"name": name})
    refuse_twice(workspace, job)
    source = _stage(given, job_folder(workspace, job.id) / "upload")
    arguments = job.arguments | _SOURCE.dump_python(source, mode="json")
    start(workspace, replace(job, arguments=arguments))


def start_download(workspace: Workspace, name: str, images: int, mirror: str) -> None:
    check_new_name(workspace, name)
    given = {"name": name, "images": images, "mirror": mirror}
    start(workspace, Job(new_id(), f"Fetching {name}", "get", given))


def start_pairs(workspace: Workspace, name: str) -> str:
    """Gives the name that they will have."""
    names = (f"{name[:50]}-pairs" + (f"-{number}" if number > 1 else "") for number in count(1))
    new = next(each for each in names if each not in dataset_names(workspace))
    start(workspace, Job(new_id(), f"Making {new}", "pairs", {"dataset": name, "name": new}))
    return new


def pairs(workspace: Workspace, job: Job, progress: Progress) -> str:
    name, new = job.arguments["dataset"], job.arguments["name"]
    return make_pairs(name, new, workspace=workspace.root, progress=progress).name


def add(workspace: Workspace, job: Job, progress: Progress) -> str:
    source = _SOURCE.validate_python(job.arguments)
    name = add_dataset(workspace, job.arguments["name"], source, progress).name
    shutil.rmtree(job_folder(workspace, job.id) / "upload", ignore_errors=True)
    return name


def get(workspace: Workspace, job: Job, progress: Progress) -> str:
    return get_vqa_v2(workspace, progress=progress, **job.arguments).name


def _stage(given: Given, folder: Path) -> Source:
    """Write the uploads into `folder`."""
    if given.is_empty:
        raise UserError("Upload your photos, with any table, or name their folder.")
    path, labels = _placed(given, folder / "data"), None
    if given.labels:
        labels = path if given.labels.is_empty else _placed(given.labels, folder / "labels")
    images = Path(given.path) if given.path and given.uploads else None
    return Source(path, images, given.table, given.columns, given.answers, labels, given.ask)


def _placed(given: Given, folder: Path) -> Path:
    if not given.uploads:
        return Path(given.path)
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
    return first if is_zip(first) and not others else folder
