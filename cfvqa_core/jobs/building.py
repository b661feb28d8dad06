"""Build a study as a job."""

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.progress import Progress
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.jobs.status import Job, new_id, start
from cfvqa_core.lifecycle.building import build_study
from cfvqa_core.models.vqa.names import is_function
from cfvqa_core.models.workers import start_workers
from cfvqa_core.study.settings import Settings, parse_settings


def start_build(workspace: Workspace, settings: Settings) -> None:
    if is_function(settings.model):
        raise UserError(
            "A model that is Python code can only be built from the command line, with `cfvqa build`."
        )
    given = settings.model_dump(mode="json")
    start(workspace, Job(new_id(), f"Building {settings.name}", "build", given))


def build(workspace: Workspace, job: Job, progress: Progress) -> str:
    with start_workers() as workers:
        return build_study(workspace, parse_settings(job.arguments), workers, progress).name
