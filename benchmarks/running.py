"""What the benchmarks share: the command line, a server, and a study of a chosen shape."""

import json
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

import psutil
import urllib3

from cfvqa_core.base.workspace import SAMPLE, Workspace
from cfvqa_core.participation.log.response_log import open_log
from cfvqa_core.study.frozen import Study, read_study, write_study

CFVQA = [sys.executable, "-m", "cfvqa_core"]


def cfvqa(workspace: Workspace, *arguments: object) -> Any:
    command = [*CFVQA, *map(str, arguments), "--workspace", str(workspace.root), "--json"]
    return json.loads(
        subprocess.run(
            command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, check=True
        ).stdout
    )


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def started(command: list[str], url: str | None = None, **options: Any) -> Iterator[psutil.Process]:
    """A process, once it answers at `url`. It is killed afterwards, with its children."""
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options)
    try:
        while url:
            with suppress(urllib3.exceptions.HTTPError):
                urllib3.request("GET", url, retries=False)
                break
            if process.poll() is not None:
                raise RuntimeError(f"{command} stopped")
            time.sleep(0.05)
        yield process
    finally:
        for each in [*process.children(recursive=True), process]:
            with suppress(psutil.NoSuchProcess):
                each.kill()
        process.wait()


@contextmanager
def server(workspace: Workspace, command: str = "serve") -> Iterator[tuple[str, psutil.Process]]:
    port = free_port()
    url, flags = f"http://127.0.0.1:{port}", ["--no-browser", "--port", str(port)]
    with started([*CFVQA, command, *flags, "--workspace", str(workspace.root)], url) as process:
        yield url, process


def demo_copy(workspace: Workspace, name: str, **changes: object) -> Study:
    demo = read_study(SAMPLE / "studies" / "demo-correctness")
    manifest = replace(
        demo.manifest, settings=demo.settings.model_copy(update={"name": name} | changes)
    )
    images = {image: demo.image_path(image).read_bytes() for image in demo.images}
    open_log(workspace)  # a workspace that has studies but no log is refused
    return write_study(workspace.studies / name, manifest, demo.episodes, images)
