"""A server in the background, which ends when this Python does."""

import atexit
import subprocess
import sys
import tempfile
import time

from cfvqa_core.api.servers import server_address
from cfvqa_core.base.errors import UserError
from cfvqa_core.base.workspace import Workspace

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
