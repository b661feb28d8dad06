"""Long work in a process of its own, which outlives the browser tab and the server."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal

from cfvqa_core.errors import UserError
from cfvqa_core.models.names import is_function
from cfvqa_core.progress import Progress, TimeLeft
from cfvqa_core.storage import write_file
from cfvqa_core.study.settings import Settings, parse_settings
from cfvqa_core.workspace import Workspace

SILENT_SECONDS = 30  # a live job rewrites its status every second


@dataclass(frozen=True)
class Job:
    id: str
    title: str
    kind: Literal["build", "add", "get"]
    arguments: dict[str, Any]
    state: Literal["running", "done", "failed", "cancelled"] = "running"
    message: str = "Starting"
    share: float = 0.0
    made: str = ""
    """The name of the study or data set."""


def _folder(workspace: Workspace, job: str = "") -> Path:
    return workspace.data / "jobs" / job


def _save(workspace: Workspace, job: Job) -> None:
    write_file(_folder(workspace, job.id) / "status.json", json.dumps(asdict(job)).encode())


def _new_id() -> str:
    return f"{time.time_ns()}-{secrets.token_hex(2)}"


def list_jobs(workspace: Workspace) -> list[Job]:
    jobs = []
    for path in sorted(_folder(workspace).glob("*/status.json")):
        try:
            job, age = Job(**json.loads(path.read_bytes())), time.time() - path.stat().st_mtime
        except (OSError, ValueError, TypeError):
            continue
        if job.state == "running" and age > SILENT_SECONDS:
            job = replace(job, state="failed", message="It was interrupted. Finished work is kept.")
        jobs.append(job)
    return jobs


def start_build(workspace: Workspace, settings: Settings) -> None:
    if is_function(settings.model):
        raise UserError(
            "A model that is Python code can only be built from the command line, with `cfvqa build`."
        )
    given = settings.model_dump(mode="json")
    start(workspace, Job(_new_id(), f"Building {settings.name}", "build", given))


def start_download(workspace: Workspace, name: str, images: int, mirror: str) -> None:
    given = {"name": name, "images": images, "mirror": mirror}
    start(workspace, Job(_new_id(), f"Fetching {name}", "get", given))


def start_adding(
    workspace: Workspace, name: str, path: str, uploads: Sequence[tuple[str, bytes]]
) -> None:
    """Add the uploaded (file name, contents), or else what is at `path`."""
    if bool(path) == bool(uploads):
        raise UserError("Upload files or name a folder, but not both.")
    job = _new_id()
    folder = _folder(workspace, job) / "upload"
    for file, data in uploads:
        write_file(folder / Path(file.replace("\\", "/")).name, data)
    if folder.exists():
        first, *others = folder.iterdir()
        path = str(first if first.suffix.lower() == ".zip" and not others else folder)
    start(workspace, Job(job, f"Adding {name}", "add", {"name": name, "path": path}))


def start(workspace: Workspace, job: Job) -> None:
    """Start a job, or start a stopped one again."""
    if any(each.state == "running" and each.title == job.title for each in list_jobs(workspace)):
        raise UserError(f"{job.title} is already under way. Wait for it, or cancel it.")
    folder = _folder(workspace, job.id)
    _save(workspace, Job(job.id, job.title, job.kind, job.arguments))
    (folder / "cancel").unlink(missing_ok=True)
    command = [sys.executable, "-m", __name__, str(workspace.root), job.id]
    with (folder / "log.txt").open("wb") as log:
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
        )
    threading.Thread(target=process.wait, daemon=True).start()


def cancel(workspace: Workspace, job: Job) -> None:
    (_folder(workspace, job.id) / "cancel").touch()


def dismiss(workspace: Workspace, job: Job) -> None:
    shutil.rmtree(_folder(workspace, job.id), ignore_errors=True)


class _Cancelled(Exception):
    pass


def _cancelled(job: Job) -> Job:
    return replace(job, state="cancelled", message="Cancelled. Finished work is kept.")


def _work(workspace: Workspace, job: Job, progress: Progress) -> str:
    from cfvqa_core.authoring.building import build_study
    from cfvqa_core.datasets.download import get_vqa_v2
    from cfvqa_core.datasets.importing import add_dataset
    from cfvqa_core.models.workers import start_workers

    given = job.arguments
    if job.kind == "add":
        name = add_dataset(workspace, given["name"], Path(given["path"]), progress).name
        shutil.rmtree(_folder(workspace, job.id) / "upload", ignore_errors=True)
        return name
    if job.kind == "get":
        return get_vqa_v2(workspace, progress=progress, **given).name
    with start_workers() as workers:
        return build_study(workspace, parse_settings(given), workers, progress).name


def _run(workspace: Workspace, job: Job) -> None:
    folder, time_left = _folder(workspace, job.id), TimeLeft()

    def progress(doing: str, done: int, total: int) -> None:
        nonlocal job
        if (folder / "cancel").exists():
            raise _Cancelled
        message = " · ".join(filter(None, (doing, time_left(doing, done, total))))
        job = replace(job, message=message, share=done / total if total else 0)

    def work() -> None:
        nonlocal job
        try:
            made = _work(workspace, job, progress)
            job = replace(job, state="done", made=made, share=1, message=f"{made} is ready.")
        except _Cancelled:
            job = _cancelled(job)
        except (UserError, OSError) as error:
            job = replace(job, state="failed", message=str(error))
        except Exception:
            traceback.print_exc()
            job = replace(
                job, state="failed", message=f"Something went wrong; see {folder / 'log.txt'}."
            )

    thread, patience = threading.Thread(target=work, daemon=True), 5
    thread.start()
    while thread.is_alive():
        thread.join(1)
        patience -= (folder / "cancel").exists()
        if patience < 0:  # a model's download or a slow call does not stop to ask
            _save(workspace, _cancelled(job))
            os._exit(0)
        _save(workspace, job)
    _save(workspace, job)


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(19)
    place = Workspace(Path(sys.argv[1]))
    _run(place, next(job for job in list_jobs(place) if job.id == sys.argv[2]))
