"""The process that does one job: `python -m cfvqa_core.jobs.runner WORKSPACE JOB`."""

import os
import sys
import threading
import traceback
from dataclasses import replace
from pathlib import Path

from cfvqa_core.api.jobs import (
    Job,
    dismiss,
    is_cancelled,
    is_dismissed,
    job_folder,
    list_jobs,
    save,
)
from cfvqa_core.base.errors import UserError
from cfvqa_core.base.progress import Progress, TimeLeft
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.jobs import builds, importing


def _evaluate(workspace: Workspace, job: Job, progress: Progress) -> str:
    # Its charts and data frames are slow to import, and no other job needs them.
    from cfvqa_core.api.reports import run_report_job

    return run_report_job(workspace, job, progress)


# Each does its job, and gives the name of what it made.
WORK = {
    "build": builds.build,
    "add": importing.add,
    "get": importing.get,
    "pairs": importing.pairs,
    "evaluate": _evaluate,
}


class _Cancelled(Exception):
    pass


def _cancelled(job: Job) -> Job:
    return replace(job, state="cancelled", message="Cancelled. Finished work is kept.")


def _run(workspace: Workspace, job: Job) -> None:
    folder, time_left = job_folder(workspace, job.id), TimeLeft()

    def progress(doing: str, done: int, total: int) -> None:
        nonlocal job
        if is_cancelled(workspace, job):
            raise _Cancelled
        message = " · ".join(filter(None, (doing, time_left(doing, done, total))))
        job = replace(job, message=message, share=done / total if total else 0)

    def work() -> None:
        nonlocal job
        try:
            made = WORK[job.kind](workspace, job, progress)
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
        patience -= is_cancelled(workspace, job)
        if patience < 0:  # a model's download or a slow call does not stop to ask
            _end(workspace, _cancelled(job))
            os._exit(0)
        if not is_dismissed(workspace, job):
            save(workspace, job)
    _end(workspace, job)


def _end(workspace: Workspace, job: Job) -> None:
    """A job that was dismissed may have written to its folder since."""
    (dismiss if is_dismissed(workspace, job) else save)(workspace, job)


if __name__ == "__main__":
    place = Workspace(Path(sys.argv[1]))
    for wanted in list_jobs(place):
        if wanted.id == sys.argv[2]:
            _run(place, wanted)
