"""Which servers are running on a workspace. Each holds a lock, which ends when its process does."""

import secrets
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.files import lock, write_file
from cfvqa_core.base.workspace import Workspace


@contextmanager
def serving(workspace: Workspace, address: str) -> Iterator[None]:
    note = _folder(workspace) / f"{secrets.token_hex(6)}.address"
    with ExitStack() as running:
        with _starting(workspace):
            _addresses(workspace)
            running.enter_context(lock(note.with_suffix(".lock")))
            write_file(note, address.encode())
        yield


def server_address(workspace: Workspace) -> str | None:
    """That of a server that is running."""
    if not _folder(workspace).exists():
        return None
    with _starting(workspace):
        return next(iter(_addresses(workspace)), None)


@contextmanager
def no_server(workspace: Workspace) -> Iterator[None]:
    """Refuse if a server is running, and make one that starts wait for the block to end."""
    with _starting(workspace):
        if running := _addresses(workspace):
            raise UserError(
                f"A server is running on this workspace, at {running[0]}. Stop it, and try again. "
                "Nothing was changed."
            )
        yield


def _folder(workspace: Workspace) -> Path:
    return workspace.data / "servers"


def _starting(workspace: Workspace) -> AbstractContextManager[object]:
    return lock(workspace.data / "servers.lock")


def _addresses(workspace: Workspace) -> list[str]:
    """The files of servers that have ended are deleted on the way."""
    running = []
    for note in sorted(_folder(workspace).glob("*.address")):
        try:
            with lock(note.with_suffix(".lock"), wait=False):
                note.unlink()
            note.with_suffix(".lock").unlink(missing_ok=True)
        except TimeoutError:
            running.append(note.read_text(encoding="utf-8"))
    return running
