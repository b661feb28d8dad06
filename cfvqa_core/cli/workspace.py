"""Commands that copy, hand over and remove studies, and back a workspace up."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from cfvqa_core.base.workspace import Workspace
from cfvqa_core.cli.terminal import (
    JsonOption,
    StudyArgument,
    WorkspaceOption,
    YesOption,
    confirm,
    progress_bar,
    report,
)

commands = typer.Typer()
ZipArgument = Annotated[Path, Argument(metavar="FILE.zip")]


@commands.command()
def copy(
    study: StudyArgument,
    new: Annotated[str, Argument(help="The copy's name.")],
    json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Copy a study's episodes and settings, as a draft with no responses."""
    from cfvqa_core.api.studies import copy_study
    from cfvqa_core.participation.log.identity import open_study

    place = Workspace.find(workspace)
    made = copy_study(place, open_study(place, study), new)
    report(
        json,
        {"study": made.name, "folder": str(made.folder), "state": "draft"},
        f"{new} is a draft with the episodes of {study}, and no responses.",
        f"Next: `cfvqa open {new}` to let people in.",
    )


@commands.command()
def remove(
    study: StudyArgument,
    yes: YesOption = False,
    json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Remove a study, and erase its responses and links. It asks first."""
    from cfvqa_core.api.studies import plan_removal, remove_study

    place = Workspace.find(workspace)
    removal = plan_removal(place, study)
    confirm(removal.sentence, f"Remove {study}?", yes)
    remove_study(place, removal)
    erased = {"participants": removal.lost.people, "responses": removal.lost.responses}
    report(json, {"study": study, "removed": True} | erased, f"{study} is removed.")


@commands.command()
def pack(
    study: StudyArgument,
    file: ZipArgument,
    with_responses: Annotated[
        bool, Option("--with-responses", help="Add its responses, without ids or free text.")
    ] = False,
    json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Write a zip with which someone else can run the study, or recompute its results."""
    from cfvqa_core.api.packs import left_out, pack_study
    from cfvqa_core.participation.log.identity import open_study

    packed = open_study(Workspace.find(workspace), study)
    with progress_bar() as progress:
        pack_study(packed, file, with_responses, progress)
    report(
        json,
        {"study": study, "file": str(file), "with_responses": with_responses},
        f"Wrote {file}. Whoever gets it runs `cfvqa unpack {file.name}`, and needs no model.",
        left_out(with_responses),
    )


@commands.command()
def unpack(
    file: ZipArgument,
    name: Annotated[str | None, Option(help="Default: its own, numbered if that is taken.")] = None,
    json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Add a packed study to the workspace. Nothing in it is run."""
    from cfvqa_core.api.packs import unpack_study
    from cfvqa_core.api.studies import holdings
    from cfvqa_core.participation.log.response_log import open_log

    place = Workspace.find(workspace)
    with progress_bar() as progress:
        study = unpack_study(place, file, name, progress)
    log = open_log(place)
    state, held = log.status(study).state, holdings(log, [study.key])
    if held.people:
        lines = (
            f"Unpacked {study.name}, closed, with {held.in_words}.",
            f"Next: `cfvqa results {study.name}`, or `cfvqa copy {study.name} NEW` to run it again.",
        )
    else:
        lines = (
            f"Unpacked {study.name} as a draft.",
            f"Next: `cfvqa serve` to review or change it, or `cfvqa open {study.name}` to let people in.",
        )
    facts = {"study": study.name, "folder": str(study.folder), "state": state}
    report(json, facts | {"participants": held.people, "responses": held.responses}, *lines)


@commands.command()
def backup(file: ZipArgument, json: JsonOption = False, workspace: WorkspaceOption = None) -> None:
    """Save all that cannot be computed again. It is safe while the server runs."""
    from cfvqa_core.api.backups import back_up
    from cfvqa_core.participation.log.response_log import postgres_url

    with progress_bar() as progress:
        made = back_up(Workspace.find(workspace), file, progress)
    database = "PostgreSQL" if postgres_url() else "SQLite"
    report(
        json,
        {"file": str(file), "log": database} | asdict(made),
        f"Wrote {file}: the data sets, studies and model reports, and the whole log from {database}.",
        "Only you can read it. Keep it so, since it holds people's answers and the organiser's key.",
        *(f"Note: {warning}" for warning in made.warnings),
    )


@commands.command()
def restore(
    file: ZipArgument,
    yes: YesOption = False,
    json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Put a backup in place of the workspace's data, and keep what it replaces. It asks first."""
    from cfvqa_core.api import backups

    place = Workspace.find(workspace)
    done = backups.restore(place, file, lambda loss: confirm(loss, "Restore it?", yes))
    outcome = backups.LOG_OUTCOMES[done.log]
    report(
        json,
        asdict(done) | {"kept": done.kept and str(done.kept), "note": outcome},
        f"Restored the backup of {done.made_at}. {outcome}",
        f"What it replaced is in {done.kept}" if done.kept else "",
    )


@commands.command("use-log")
def use_log(
    yes: YesOption = False, json: JsonOption = False, workspace: WorkspaceOption = None
) -> None:
    """Make the log that this shell names the workspace's own. It asks first, and copies nothing."""
    from cfvqa_core.api import backups

    place = backups.use_log(
        Workspace.find(workspace), lambda change: confirm(change, "Go on?", yes)
    )
    report(json, {"log": place}, f"The workspace's log is in {place}.")
