"""The servers that run on a workspace. Each holds a lock, which ends when its process does."""

import atexit
import secrets
import subprocess
import sys
import tempfile
import time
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


START_SECONDS = 120
_started: dict[Workspace, subprocess.Popen[bytes]] = {}


def start_server(workspace: Workspace, host: str, port: int | None, public_url: str | None) -> str:
    """Gives its address. One that is running on the workspace already is used as it is."""
    if running := server_address(workspace):
        return running
    command = [sys.executable, "-m", "cfvqa_core", "serve", "--no-browser"]
    options = {"workspace": workspace.root, "host": host, "port": port, "public-url": public_url}
    command += [f"--{name}={value}" for name, value in options.items() if value]
    # Its standard output holds the organiser's secret link, which must not be saved in a notebook.
    with tempfile.TemporaryFile() as errors:
        # In a session of its own, interrupting a cell does not interrupt the participants.
        server = _started[workspace] = subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=errors, start_new_session=True
        )
        atexit.register(stop_server, workspace)
        deadline = time.monotonic() + START_SECONDS
        while server.poll() is None and time.monotonic() < deadline:
            if address := server_address(workspace):
                return address
            time.sleep(0.1)
        stop_server(workspace)
        errors.seek(0)
        said = errors.read().decode(errors="replace").strip()[-500:]
    raise UserError(f"The server did not start. Try `cfvqa serve` in a terminal. {said}")


def stop_server(workspace: Workspace) -> None:
    """Only one that this Python started."""
    if server := _started.pop(workspace, None):
        server.terminate()
        server.wait()
