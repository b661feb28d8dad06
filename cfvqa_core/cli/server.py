"""Commands that start the app, and let the organiser in."""

from typing import Annotated

import typer
from typer import Option

from cfvqa_core.base.workspace import Workspace
from cfvqa_core.cli.terminal import (
    JsonOption,
    WorkspaceOption,
    report,
)

commands = typer.Typer()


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
    from cfvqa_core.web.server.launch import launch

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


@commands.command()
def link(json: JsonOption = False, workspace: WorkspaceOption = None) -> None:
    """Print the organiser's secret link."""
    from cfvqa_core.api.links import organiser_link

    secret = organiser_link(Workspace.find(workspace))
    report(json, {"link": secret}, secret)
