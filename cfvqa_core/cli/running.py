"""Commands that serve a study, play it, and read its results."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from cfvqa_core.cli.terminal import (
    JsonOption,
    StudyArgument,
    WorkspaceOption,
    columns,
    progress_bar,
    report,
)
from cfvqa_core.workspace import Workspace

commands = typer.Typer()
SimulatedOption = Annotated[
    bool, Option("--simulated", help="Simulated responses in place of real ones.")
]


@commands.command("serve", help="Start the app.")
@commands.command("demo", help="Start the app with the sample studies ready to use.")
def serve(
    context: typer.Context,
    host: Annotated[str, Option(help="0.0.0.0 lets in other machines.")] = "127.0.0.1",
    port: Annotated[
        int | None, Option(min=1, max=65535, help="Default: 8501, or the next that is free.")
    ] = None,
    public_url: Annotated[
        str | None,
        Option(envvar="CFVQA_PUBLIC_URL", help="The address that others use, for links."),
    ] = None,
    no_browser: Annotated[bool, Option("--no-browser", help="Do not open a browser.")] = False,
    new_key: Annotated[
        bool, Option("--new-key", help="Replace the organiser's secret link.")
    ] = False,
    workspace: WorkspaceOption = None,
) -> None:
    from cfvqa_core.web.launch import launch

    demo = context.info_name == "demo"
    launch(
        Workspace.find(workspace),
        host,
        port,
        public_url,
        demo=demo,
        browser=not no_browser,
        new_key=new_key,
    )


@commands.command("open", help="Let participants into a study.")
@commands.command("close", help="Stop a study taking participants and answers.")
def set_state(
    context: typer.Context,
    study: StudyArgument,
    json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    from cfvqa_core.study.frozen import open_study
    from cfvqa_core.study.log import open_log
    from cfvqa_core.web.links import participant_path

    place = Workspace.find(workspace)
    opened, log = open_study(place, study), open_log(place)
    log.set_state(opened, "open" if context.info_name == "open" else "closed")
    state, path = log.status(opened).state, participant_path(opened)
    link = (
        f"Participants join at the server's address followed by {path}" if state == "open" else ""
    )
    report(json, {"study": study, "state": state, "path": path}, f"{study} is {state}.", link)


@commands.command()
def share(
    study: StudyArgument,
    revoke: Annotated[bool, Option("--revoke", help="Stop the link from working.")] = False,
    json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Make or revoke the stakeholders' read-only link."""
    from cfvqa_core.study.frozen import open_study
    from cfvqa_core.study.log import open_log
    from cfvqa_core.web.links import stakeholder_path

    place = Workspace.find(workspace)
    token = open_log(place).share(open_study(place, study), revoke)
    path = stakeholder_path(token) if token else None
    text = (
        f"Stakeholders look at the server's address followed by {path}"
        if path
        else "The link is revoked."
    )
    report(json, {"study": study, "path": path}, text)


@commands.command()
def simulate(
    study: StudyArgument,
    participants: Annotated[int, Option(min=1, max=100_000)],
    url: Annotated[str | None, Option(help="Play through this server, up to 200 at once.")] = None,
    think: Annotated[float, Option(min=0, help="Mean seconds before each answer, with --url.")] = 0,
    json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Rehearse with simulated participants, who are kept apart from real ones."""
    from cfvqa_core.study import simulation
    from cfvqa_core.study.frozen import open_study
    from cfvqa_core.study.log import open_log

    place = Workspace.find(workspace)
    with progress_bar() as progress:
        done = simulation.simulate(
            open_study(place, study), open_log(place), participants, url, think, progress
        )
    report(
        json,
        asdict(done),
        f"{done.participants} simulated participants gave {done.responses} responses, with {done.errors} "
        f"errors; 95% of answers were stored within {done.p95_ms:.0f} ms.",
        f"See them with `cfvqa results {study} --simulated`.",
    )


@commands.command()
def results(
    study: Annotated[str, Argument(metavar="STUDY|TRIALS.csv")],
    simulated: SimulatedOption = False,
    json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Normalized accuracy by group, and the differences between groups."""
    from cfvqa_core.analysis import wording
    from cfvqa_core.analysis.summary import summarise_named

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
    from cfvqa_core.analysis.export import export_study
    from cfvqa_core.analysis.live import LiveResults
    from cfvqa_core.study.frozen import open_study
    from cfvqa_core.study.log import open_log

    place = Workspace.find(workspace)
    live = LiveResults(open_study(place, study), open_log(place), simulated)
    written = [str(path) for path in export_study(live, file)]
    report(json, {"files": written, "simulated": simulated}, *(f"Wrote {path}" for path in written))
