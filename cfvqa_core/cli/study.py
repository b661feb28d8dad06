"""Commands that build a study, let people in, and rehearse it."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from cfvqa_core.base.workspace import Workspace
from cfvqa_core.cli.terminal import (
    ClusterOption,
    FreshOption,
    JsonOption,
    StudyArgument,
    WorkersOption,
    WorkspaceOption,
    progress_bar,
    report,
)
from cfvqa_core.views.wording import count_of

commands = typer.Typer()


@commands.command()
def build(
    settings: Annotated[Path, Argument(metavar="STUDY.toml")],
    fresh: FreshOption = False,
    accept_model: Annotated[
        bool, Option("--accept-model", help="Trust an endpoint that came in a pack with your key.")
    ] = False,
    cluster: ClusterOption = None,
    workers: WorkersOption = None,
    json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Build a frozen study. Run it again to resume."""
    from cfvqa_core.api.builds import run_build
    from cfvqa_core.authoring.audit import audit
    from cfvqa_core.authoring.references import reference_lines
    from cfvqa_core.models.workers import start_workers
    from cfvqa_core.participation.wording import card_texts
    from cfvqa_core.study.settings import read_settings

    asked, place = read_settings(settings), Workspace.find(workspace)
    with start_workers(cluster, workers) as started, progress_bar() as progress:
        built = run_build(place, asked, started, progress, fresh=fresh, accept_model=accept_model)
    study = built.study
    manifest, warnings = study.manifest, audit(study).warnings
    cards = manifest.lesson.cards if manifest.lesson else ()
    texts = card_texts(study, study.settings.languages[0])
    result = {
        "study": study.name,
        "folder": str(study.folder),
        "episodes": len(study.episodes.pool),
        "warnings": warnings,
        "action": built.action,
        "note": built.note,
        "model": manifest.model,
        "inpainter": manifest.inpainter,
        "attention": manifest.attention,
        "segmenter": manifest.segmenter,
        "lesson": [
            {"text": text, "expect": card.expect} for text, card in zip(texts, cards, strict=True)
        ],
        "references": {"test_alone": None, "lesson": None} | manifest.references,
    }
    report(
        json,
        result,
        built.note,
        f"Built {study.name}: {len(study.episodes.pool)} episodes in {study.folder}",
        study.made_with,
        *(f"Card {number}: {text}" for number, text in enumerate(texts, 1)),
        *reference_lines(manifest.references),
        *(f"Note: {warning}" for warning in warnings),
        f"Next: `cfvqa serve` to review it, or `cfvqa open {study.name}` to let people in.",
    )


@commands.command("settings")
def show_settings(
    study: StudyArgument, json: JsonOption = False, workspace: WorkspaceOption = None
) -> None:
    """Print a study's settings as a study.toml, to change and build again."""
    from cfvqa_core.participation.log.identity import open_study

    settings = open_study(Workspace.find(workspace), study).settings
    report(json, settings.model_dump(mode="json"), settings.to_toml())


@commands.command("open", help="Let participants into a study.")
@commands.command("close", help="Stop a study taking participants and answers.")
def set_state(
    context: typer.Context,
    study: StudyArgument,
    json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    from cfvqa_core.api import studies
    from cfvqa_core.api.links import participant_path
    from cfvqa_core.participation.log.identity import open_study

    place, opening = Workspace.find(workspace), context.info_name == "open"
    found = open_study(place, study)
    studies.set_state(found, "open" if opening else "closed")
    state, path = "open" if opening else "closed", participant_path(found)
    link = f"Participants join at {_link(place, path)}" if state == "open" else ""
    report(json, {"study": study, "state": state, "path": path}, f"{study} is {state}.", link)


@commands.command()
def share(
    study: StudyArgument,
    revoke: Annotated[bool, Option("--revoke", help="Stop the link from working.")] = False,
    json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Make or revoke the stakeholders' read-only link."""
    from cfvqa_core.api import studies
    from cfvqa_core.participation.log.identity import open_study

    place = Workspace.find(workspace)
    path = studies.share(open_study(place, study), revoke)
    text = f"Stakeholders look at {_link(place, path)}" if path else "The link is revoked."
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
    from cfvqa_core.participation import simulation
    from cfvqa_core.participation.log.identity import open_study
    from cfvqa_core.participation.log.response_log import open_log

    place = Workspace.find(workspace)
    with progress_bar() as progress:
        done = simulation.simulate(
            open_study(place, study), open_log(place), participants, url, think, progress
        )
    report(
        json,
        asdict(done),
        f"{count_of(done.participants, 'simulated participant')} gave "
        f"{count_of(done.responses, 'response')}, with {count_of(done.errors, 'error')}; "
        f"95% of answers were stored within {done.p95_ms:.0f} ms.",
        f"See them with `cfvqa results {study} --simulated`.",
    )


def _link(workspace: Workspace, path: str) -> str:
    from cfvqa_core.api.servers import server_address

    if address := server_address(workspace):
        return address + path
    return f"the server's address followed by {path}"
