"""Commands that read a study's results."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from cfvqa_core.base.workspace import Workspace
from cfvqa_core.cli.terminal import (
    JsonOption,
    StudyArgument,
    WorkspaceOption,
    columns,
    note,
    report,
)
from cfvqa_core.views import wording

if TYPE_CHECKING:
    from cfvqa_core.views.side_by_side import SideBySide
    from cfvqa_core.views.summary import Summary

commands = typer.Typer()
SimulatedOption = Annotated[
    bool, Option("--simulated", help="Simulated responses in place of real ones.")
]


@commands.command()
def results(
    studies: Annotated[list[str], Argument(metavar="STUDY|TRIALS.csv...")],
    simulated: SimulatedOption = False,
    json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Normalized accuracy by group, and the differences between groups.

    Several studies are set side by side, with what differs between them. They are never pooled.
    """
    from cfvqa_core.api.results import compare_results

    found = compare_results(Workspace.find(workspace), studies, simulated)
    for summary in found.summaries.values():
        for warning in summary.warnings:
            note(warning)
    if len(studies) == 1:
        summary = found.summaries[studies[0]]
        report(json, asdict(summary), *_summary_lines(summary))
        return
    each = [{"study": name} | asdict(summary) for name, summary in found.summaries.items()]
    differences = [asdict(difference) for difference in found.differences]
    result = {"studies": each, "differences": differences, "notes": found.notes}
    report(json, result, *_side_by_side_lines(found))


@commands.command()
def export(
    study: StudyArgument,
    file: Annotated[
        Path, Argument(help="Ends in .csv, .parquet, .duckdb, or .html for the report.")
    ],
    brief: Annotated[
        bool, Option("--brief", help="The one-page brief in place of the report.")
    ] = False,
    simulated: SimulatedOption = False,
    json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Write a study's trials and participants with a codebook, or its report."""
    from cfvqa_core.api.results import export_results

    place = Workspace.find(workspace)
    written = [str(path) for path in export_results(place, study, file, brief, simulated)]
    report(json, {"files": written, "simulated": simulated}, *(f"Wrote {path}" for path in written))


def _summary_lines(summary: "Summary") -> list[str]:
    from cfvqa_core.authoring.references import reference_lines

    groups = [
        (
            each.group,
            wording.percent(each.normalized_accuracy, 2),
            wording.interval(each.low, each.high),
            each.participants,
            each.responses,
        )
        for each in summary.groups
    ]
    contrasts = [
        (
            each.group,
            each.against,
            wording.points(each.difference),
            wording.point_interval(each.low, each.high),
            wording.p_value(each.p_adjusted),
        )
        for each in summary.contrasts
    ]
    lines = [wording.SIMULATED] if summary.simulated else []
    if summary.verdict:
        lines.append(f"{summary.verdict.title}. {summary.verdict.sentence}")
        lines.append(f"{summary.verdict.headcount}\n")
    lines += [f"{name}. {line}\n" for name, line in summary.learning.items()]
    if summary.excluded_by_hand:
        lines.append(f"{summary.excluded_by_hand.sentence}\n")
    lines.append(
        columns(("group", "normalized accuracy", "95% interval", "people", "responses"), groups)
    )
    if contrasts:
        lines.append(
            "\n" + columns(("group", "against", "points", "95% interval", "p (Holm)"), contrasts)
        )
    if references := reference_lines(summary.references):
        lines.append("\n" + " ".join(references))
    return lines


def _side_by_side_lines(found: "SideBySide") -> list[str]:
    from cfvqa_core.views.side_by_side import NOT_POOLED, accuracy_rows, difference_rows

    lines = []
    for name, summary in found.summaries.items():
        lines += [f"== {name} ==", *_summary_lines(summary), " "]
    lines.append("== Side by side ==")
    for rows in filter(None, (accuracy_rows(found), difference_rows(found))):
        lines += [columns(list(rows[0]), [list(row.values()) for row in rows]), " "]
    return [*lines, *found.notes, NOT_POOLED]
