"""Commands that read a study's results."""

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
    columns,
    report,
)

commands = typer.Typer()
SimulatedOption = Annotated[
    bool, Option("--simulated", help="Simulated responses in place of real ones.")
]


@commands.command()
def results(
    study: Annotated[str, Argument(metavar="STUDY|TRIALS.csv")],
    simulated: SimulatedOption = False,
    json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Normalized accuracy by group, and the differences between groups."""
    from cfvqa_core.reporting import wording
    from cfvqa_core.reporting.summary import summarise_named

    summary = summarise_named(Workspace.find(workspace), study, simulated)
    groups = [
        (
            g.group,
            wording.percent(g.normalized_accuracy, 2),
            wording.interval(g.low, g.high),
            g.participants,
            g.responses,
        )
        for g in summary.groups
    ]
    contrasts = [
        (
            c.group,
            c.against,
            wording.points(c.difference),
            wording.point_interval(c.low, c.high),
            wording.p_value(c.p_adjusted),
        )
        for c in summary.contrasts
    ]
    report(
        json,
        asdict(summary),
        wording.SIMULATED if summary.simulated else "",
        f"{summary.verdict.title}. {summary.verdict.sentence}\n" if summary.verdict else "",
        columns(("group", "normalized accuracy", "95% interval", "people", "responses"), groups),
        "\n" + columns(("group", "against", "points", "95% interval", "p (Holm)"), contrasts)
        if contrasts
        else "",
    )


@commands.command()
def export(
    study: StudyArgument,
    file: Annotated[
        Path, Argument(help="Ends in .csv, .parquet, .duckdb, or .html for the report.")
    ],
    simulated: SimulatedOption = False,
    json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Write a study's trials and participants with a codebook, or its report."""
    from cfvqa_core.analysis.live import LiveResults
    from cfvqa_core.participation.log.identity import open_study
    from cfvqa_core.participation.log.response_log import open_log
    from cfvqa_core.reporting.export import export_study

    place = Workspace.find(workspace)
    live = LiveResults(open_study(place, study), open_log(place), simulated)
    written = [str(path) for path in export_study(live, file)]
    report(json, {"files": written, "simulated": simulated}, *(f"Wrote {path}" for path in written))
