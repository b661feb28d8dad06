"""The command line. Commands import what they need when run, so that --help is instant."""

import os
import signal
import sys

import typer

from cfvqa_core.base.errors import UserError
from cfvqa_core.cli import counterfactuals, data, model, results, server, study
from cfvqa_core.cli import workspace as workspace_commands
from cfvqa_core.cli.terminal import WorkspaceOption, printable

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for noun in (server, model, counterfactuals, study, results, workspace_commands):
    app.add_typer(noun.commands)
app.add_typer(data.commands, name="data")


@app.callback()
def _root(workspace: WorkspaceOption = None) -> None:
    """Find out whether people understand a visual question answering model."""
    if workspace:
        os.environ["CFVQA_WORKSPACE"] = str(workspace)


def main() -> None:
    # Unwind as on Ctrl-C, so that the models' workers are stopped and their semaphores freed.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        app(prog_name="cfvqa")
    except UserError as error:
        sys.exit(printable(f"Error: {error}"))
    except OSError as error:
        where = f" at {error.filename}" if error.filename else ""
        sys.exit(
            printable(
                f"Error{where}: {error.strerror or error}. Check the path, its permissions and free space."
            )
        )
