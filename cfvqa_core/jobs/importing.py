"""Add or fetch a data set as a job."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.files import write_file
from cfvqa_core.base.progress import Progress
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.datasets.download import get_vqa_v2
from cfvqa_core.datasets.importing import add_dataset
from cfvqa_core.jobs.status import Job, job_folder, new_id, refuse_twice, start


def start_download(workspace: Workspace, name: str, images: int, mirror: str) -> None:
    given = {"name": name, "images": images, "mirror": mirror}
    start(workspace, Job(new_id(), f"Fetching {name}", "get", given))


def start_adding(
    workspace: Workspace, name: str, path: str, uploads: Sequence[tuple[str, bytes]]
) -> None:
    """Add the uploaded (file name, contents), or else what is at `path`."""
    if bool(path) == bool(uploads):
        raise UserError("Upload files or name a folder, but not both.")
    job, title = new_id(), f"Adding {name}"
    refuse_twice(workspace, title)
    folder = job_folder(workspace, job) / "upload"
    for file, data in uploads:
        write_file(folder / Path(file.replace("\\", "/")).name, data)
    if folder.exists():
        first, *others = folder.iterdir()
        path = str(first if first.suffix.lower() == ".zip" and not others else folder)
    start(workspace, Job(job, title, "add", {"name": name, "path": path}))


def add(workspace: Workspace, job: Job, progress: Progress) -> str:
    given = job.arguments
    name = add_dataset(workspace, given["name"], Path(given["path"]), progress).name
    shutil.rmtree(job_folder(workspace, job.id) / "upload", ignore_errors=True)
    return name


def get(workspace: Workspace, job: Job, progress: Progress) -> str:
    return get_vqa_v2(workspace, progress=progress, **job.arguments).name
