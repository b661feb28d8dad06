"""The command that finds where a model fails."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from cfvqa_core.cli.terminal import JsonOption, WorkspaceOption, progress_bar, report
from cfvqa_core.models.vqa.names import DEFAULT_MODEL

commands = typer.Typer()


@commands.command()
def evaluate(
    dataset: Annotated[str, Argument(help="The data set's name.")],
    model: Annotated[
        list[str] | None, Option(help="Give it again to compare models. Default: BLIP.")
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
    precision: Annotated[str, Option(help="exact or fast.")] = "exact",
    revision: Annotated[
        str, Option(help="Names the weights behind a function or an endpoint.")
    ] = "",
    inpainter: Annotated[str, Option(help="What fills the place of a removed object.")] = "auto",
    fresh: Annotated[bool, Option("--fresh", help="Use no earlier answer.")] = False,
    cluster: Annotated[str | None, Option(help="A Dask scheduler's address.")] = None,
    workers: Annotated[
        int | None, Option(min=1, help="Local model processes, of about 2 GB each.")
    ] = None,
    json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Find where a model fails, with no participants. Run it again to resume."""
    from cfvqa_core.views.model_report import notebook

    with progress_bar() as progress:
        evaluation = notebook.evaluate(
            dataset,
            model or DEFAULT_MODEL,
            judge=judge,
            questions=questions,
            edits=edits,
            out=out,
            precision=precision,
            revision=revision,
            inpainter=inpainter,
            fresh=fresh,
            workspace=workspace,
            workers=workers,
            cluster=cluster,
            progress=progress,
        )
    report(
        json,
        evaluation.to_dict() | {"file": out and str(out)},
        str(evaluation),
        f"Wrote {out}."
        if out
        else "See it with pictures: `cfvqa serve`, or add --out report.html.",
    )
