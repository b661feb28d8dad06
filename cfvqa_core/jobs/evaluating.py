"""Make a model report as a job."""

import secrets
from dataclasses import asdict

from pydantic import TypeAdapter

from cfvqa_core.api.jobs import Job, list_jobs, start
from cfvqa_core.base.errors import UserError
from cfvqa_core.base.progress import Progress
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.evaluation.records import Request
from cfvqa_core.evaluation.running import check_request, describe_models, make_report
from cfvqa_core.models.vqa.names import is_function
from cfvqa_core.models.workers import start_workers


def needs_command_line(request: Request) -> bool:
    """A page may not run Python code, and cannot reach a notebook's."""
    return any(map(is_function, (*request.models, request.judge)))


def start_report(workspace: Workspace, request: Request, name: str | None = None) -> str:
    """Start a report, or go on with the one called `name`. Gives its name."""
    if needs_command_line(request):
        raise UserError(
            "A model that is Python code can only be tested from the command line, with `cfvqa evaluate`."
        )
    check_request(request)
    name = name or f"{request.dataset[:50]}-{secrets.token_hex(4)}"
    title = f"Testing {' and '.join(request.models)} on {request.dataset}"
    given = {"name": name, "request": asdict(request)}
    start(workspace, Job(f"report-{name}", title, "evaluate", given))
    return name


def report_jobs(workspace: Workspace) -> dict[str, Job]:
    """By the name of their report."""
    return {job.arguments["name"]: job for job in list_jobs(workspace) if job.kind == "evaluate"}


def requested(job: Job) -> Request:
    return TypeAdapter(Request).validate_python(job.arguments["request"])


def evaluate(workspace: Workspace, job: Job, progress: Progress) -> str:
    request = requested(job)
    progress("Finding the model", 0, 0)
    models = describe_models(request)
    with start_workers() as workers:
        return make_report(
            workspace, workers, request, models, progress, job.arguments["name"]
        ).name
