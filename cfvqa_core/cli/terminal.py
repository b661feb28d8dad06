"""What all commands share: common options, results on stdout and progress on stderr."""

import json
import re
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.progress import Progress, TimeLeft

WorkspaceOption = Annotated[
    Path | None,
    typer.Option(help="The folder with data/ and index/. Default: CFVQA_WORKSPACE, else here."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON alone.")]
ClusterOption = Annotated[str | None, typer.Option(help="A Dask scheduler's address.")]
WorkersOption = Annotated[
    int | None, typer.Option(min=1, help="Local model processes, of about 2 GB each.")
]
FreshOption = Annotated[bool, typer.Option("--fresh", help="Use no earlier answer.")]
YesOption = Annotated[bool, typer.Option("--yes", help="Go ahead without asking.")]
StudyArgument = Annotated[str, typer.Argument(help="The study's name.")]


def printable(text: str) -> str:
    """Without control characters, which a terminal would obey."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text)


def report(as_json: bool, result: object, *lines: str) -> None:
    print(json.dumps(result, indent=1) if as_json else printable("\n".join(filter(None, lines))))


def note(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def confirm(loss: str, question: str, yes: bool) -> None:
    """Say what will be lost, and return only if the user agrees or gave --yes."""
    note(loss)
    if yes:
        return
    if not (sys.stdin and sys.stdin.isatty()):
        raise UserError(
            "There is no terminal to ask in, so nothing was changed. Add --yes to go ahead."
        )
    if not typer.confirm(printable(question), err=True):
        raise UserError("Nothing was changed.")


def columns(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    cells = [list(header), *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A live bar in a terminal; elsewhere a line every few seconds."""
    from rich import progress
    from rich.console import Console

    console, time_left = Console(stderr=True), TimeLeft()
    parts = (
        "{task.description}",
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        "{task.fields[left]}",
    )
    last = ("", 0.0)
    with progress.Progress(
        *parts, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("Starting", total=None, left="")

        def update(doing: str, done: int, total: int) -> None:
            nonlocal last
            left = time_left(doing, done, total)
            bar.update(task, description=doing, completed=done, total=total or 1, left=left)
            if bar.disable and (doing != last[0] or time.monotonic() - last[1] > 10):
                last = doing, time.monotonic()
                note(f"{doing} {done / total:.0%} {left}".strip() if total else doing)

        yield update
