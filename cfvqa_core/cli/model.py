"""The command that finds where a model fails."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.cli.terminal import (
    ClusterOption,
    FreshOption,
    JsonOption,
    WorkersOption,
    WorkspaceOption,
    note,
    progress_bar,
    report,
)
from cfvqa_core.models.vqa.kinds import DEFAULT_MODEL

WORSE = 3  # the exit status; 1 is an error, and 2 a wrong option

commands = typer.Typer()


@commands.command()
def evaluate(
    dataset: Annotated[str, Argument(help="The data set's name.")],
    model: Annotated[
        list[str] | None,
        Option(
            help="A model, a model file or a table of predictions. Give it again to compare. Default: BLIP."
        ),
    ] = None,
    judge: Annotated[
        str | None,
        Option(help="A chat model or a function to judge replies. Default: the local one."),
    ] = None,
    questions: Annotated[int | None, Option(min=1, help="How many to ask. Default: all.")] = None,
    edits: Annotated[int, Option(min=0, help="Questions on which to remove objects.")] = 0,
    out: Annotated[
        Path | None, Option(metavar="FILE", help=".html for the report, or .csv for its rows.")
    ] = None,
    guide: Annotated[
        Path | None,
        Option(metavar="FILE", help=".html for a one-page guide on when to trust the model."),
    ] = None,
    precision: Annotated[str, Option(help="exact or fast.")] = "exact",
    revision: Annotated[
        str, Option(help="Names the weights behind a function or an endpoint.")
    ] = "",
    inpainter: Annotated[str, Option(help="What fills the place of a removed object.")] = "auto",
    fresh: FreshOption = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Only say how many requests it can take.")
    ] = False,
    max_requests: Annotated[
        int | None,
        Option(min=1, help="Stop after this many, retries included. Run it again to go on."),
    ] = None,
    fail_if_worse: Annotated[
        bool,
        Option(
            "--fail-if-worse", help="Exit with 3 if a later model is clearly worse than the first."
        ),
    ] = False,
    cluster: ClusterOption = None,
    workers: WorkersOption = None,
    json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Find where a model fails, with no participants. Run it again to resume."""
    from cfvqa_core.api import reports
    from cfvqa_core.evaluation.records import Request

    model = model or [DEFAULT_MODEL]
    if fail_if_worse and len(model) < 2:
        raise UserError("--fail-if-worse compares models. Give --model twice, the baseline first.")
    if dry_run:
        request = Request(dataset, tuple(model), questions, edits, judge=judge or "")
        most = reports.count_requests(Workspace.find(workspace), request)
        report(json, {"requests": most}, f"{reports.describe_requests(most)} None was sent.")
        return
    if guide:
        reports.check_guide_file(guide)
    with progress_bar() as progress:
        evaluation = reports.evaluate(
            dataset,
            model,
            judge=judge,
            questions=questions,
            edits=edits,
            out=out,
            precision=precision,
            revision=revision,
            inpainter=inpainter,
            fresh=fresh,
            max_requests=max_requests,
            workspace=workspace,
            workers=workers,
            cluster=cluster,
            progress=progress,
        )
    if guide:
        evaluation.save_guide(guide)
        note(f"Wrote {guide}.")
    report(
        json,
        evaluation.to_dict() | {"file": out and str(out)},
        str(evaluation),
        f"Wrote {out}."
        if out
        else "See it with pictures: `cfvqa serve`, or add --out report.html.",
    )
    if fail_if_worse and evaluation.is_worse:
        raise typer.Exit(WORSE)
