"""Build a study as a job, keeping each episode for the review as soon as it is made."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from pydantic import TypeAdapter

from cfvqa_core.api.builds import forecast, keep_episodes, run_build
from cfvqa_core.api.jobs import Job, job_folder, new_id, start
from cfvqa_core.api.models import check_accepted
from cfvqa_core.base.errors import UserError
from cfvqa_core.base.files import write_file
from cfvqa_core.base.progress import Progress
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.models.workers import start_workers
from cfvqa_core.study.build_settings import BuildSettings
from cfvqa_core.study.episodes import Episode
from cfvqa_core.study.settings import Settings, parse_settings

_EPISODE = TypeAdapter(Episode)


def apply_settings(workspace: Workspace, settings: Settings) -> str | None:
    """The name of the study, if no episode has to be made. Otherwise a build is started."""
    if forecast(workspace, settings).keeps_episodes:
        return keep_episodes(workspace, settings).study.name
    start_build(workspace, settings)
    return None


def refuse_code(settings: BuildSettings) -> None:
    """Nothing typed into a page, or brought in by a packed study, is ever run."""
    if settings.names_code:
        raise UserError(
            "A model or a group that is Python code can only be built from the command line, "
            "with `cfvqa build`."
        )


def start_build(workspace: Workspace, settings: Settings) -> None:
    refuse_code(settings)
    check_accepted(workspace, settings.named_models)
    given = settings.model_dump(mode="json")
    start(workspace, Job(new_id(), f"Building {settings.name}", "build", given))


def build(workspace: Workspace, job: Job, progress: Progress) -> str:
    folder = made_so_far_folder(workspace, job)

    def keep(episode: Episode, images: Mapping[str, bytes]) -> None:
        for name, data in images.items():
            write_file(folder / name, data)
        write_file(folder / f"{episode.id}.json", _EPISODE.dump_json(episode))

    shutil.rmtree(folder, ignore_errors=True)
    with start_workers() as workers:
        settings = parse_settings(job.arguments)
        built = run_build(workspace, settings, workers, progress, on_episode=keep, fresh=job.fresh)
    shutil.rmtree(folder, ignore_errors=True)
    write_file(job_folder(workspace, job.id) / "note.txt", built.note.encode())
    return built.study.name


def closing_note(workspace: Workspace, job: Job) -> str:
    """What became of a study that had the name already."""
    path = job_folder(workspace, job.id) / "note.txt"
    return path.read_text(encoding="utf-8") if path.exists() else ""


def made_so_far_folder(workspace: Workspace, job: Job) -> Path:
    """Holds the episodes that a build has made, and their images."""
    return job_folder(workspace, job.id) / "episodes"


def made_so_far(workspace: Workspace, job: Job) -> list[Episode]:
    """In the order in which they were made."""
    paths = made_so_far_folder(workspace, job).glob("[!.]*.json")
    in_order = sorted(paths, key=lambda path: path.stat().st_mtime_ns)
    return [_EPISODE.validate_json(path.read_bytes()) for path in in_order]
