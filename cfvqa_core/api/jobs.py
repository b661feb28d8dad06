"""The record of long work in a process of its own, which outlives the browser tab and the server."""

import json
import secrets
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.files import remove_folder, write_file
from cfvqa_core.base.workspace import Workspace

SILENT_SECONDS = 30  # a live job rewrites its status every second


@dataclass(frozen=True)
class Job:
    id: str
    title: str
    kind: str
    """A key of the runner's `WORK`."""
    arguments: dict[str, Any]
    state: Literal["running", "done", "failed", "cancelled"] = "running"
    message: str = "Starting"
    share: float = 0.0
    made: str = ""
    """The name of the study or data set."""
    stopping: bool = False
    fresh: bool = False
    """This run of it uses no earlier answer."""

    @property
    def study(self) -> str | None:
        return self.arguments["name"] if self.kind == "build" else None

    @property
    def datasets(self) -> set[str]:
        """Those that it reads or adds."""
        if self.kind == "evaluate":
            return {self.arguments["request"]["dataset"]}
        keys = ("dataset",) if self.study else ("dataset", "name")
        return {self.arguments[key] for key in keys if key in self.arguments}

    @property
    def product(self) -> object:
        """What it makes, which no other job may be making."""
        if self.kind == "evaluate":
            return self.arguments["request"]
        return "study" if self.study else "data set", self.arguments["name"]


def job_folder(workspace: Workspace, job: str = "") -> Path:
    return workspace.data / "jobs" / job


def save(workspace: Workspace, job: Job) -> None:
    write_file(job_folder(workspace, job.id) / "status.json", json.dumps(asdict(job)).encode())


def new_id() -> str:
    return f"{time.time_ns()}-{secrets.token_hex(2)}"


def list_jobs(workspace: Workspace) -> list[Job]:
    jobs = []
    for path in sorted(job_folder(workspace).glob("[!.]*/status.json")):
        try:
            job, age = Job(**json.loads(path.read_bytes())), time.time() - path.stat().st_mtime
        except (OSError, ValueError, TypeError):
            continue
        if job.state == "running" and age > SILENT_SECONDS:
            job = replace(job, state="failed", message="It was interrupted. Finished work is kept.")
        elif job.state == "running" and is_cancelled(workspace, job):
            job = replace(job, message="Stopping", stopping=True)
        jobs.append(job)
    return jobs


def refuse_twice(workspace: Workspace, job: Job) -> None:
    for other in list_jobs(workspace):
        if other.state == "running" and other.product == job.product:
            raise UserError(f"{other.title} is already under way. Wait for it, or cancel it.")


def start(workspace: Workspace, job: Job, fresh: bool = False) -> None:
    """Start a job, or start a stopped one again."""
    refuse_twice(workspace, job)
    for earlier in list_jobs(workspace):
        if earlier.product == job.product and earlier.id != job.id and job.kind != "evaluate":
            dismiss(workspace, earlier)
    folder = job_folder(workspace, job.id)
    save(workspace, Job(job.id, job.title, job.kind, job.arguments, fresh=fresh))
    (folder / "cancel").unlink(missing_ok=True)
    command = [sys.executable, "-m", "cfvqa_core.jobs.runner", str(workspace.root), job.id]
    with (folder / "log.txt").open("wb") as log:
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
        )
    threading.Thread(target=process.wait, daemon=True).start()


def cancel(workspace: Workspace, job: Job) -> None:
    with suppress(FileNotFoundError):
        (job_folder(workspace, job.id) / "cancel").touch()


def is_cancelled(workspace: Workspace, job: Job) -> bool:
    return (job_folder(workspace, job.id) / "cancel").exists() or is_dismissed(workspace, job)


def dismiss(workspace: Workspace, job: Job) -> None:
    """Erase its folder. A job that is running stops when it finds that gone."""
    with suppress(FileNotFoundError):
        remove_folder(job_folder(workspace, job.id))


def is_dismissed(workspace: Workspace, job: Job) -> bool:
    return not (job_folder(workspace, job.id) / "status.json").exists()


def dismiss_all(workspace: Workspace, is_meant: Callable[[Job], object]) -> None:
    for job in filter(is_meant, list_jobs(workspace)):
        dismiss(workspace, job)
