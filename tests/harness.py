"""Run the real command line and the real server."""

import json
import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from http.server import ThreadingHTTPServer
from typing import ClassVar

import pytest
import urllib3
from forks import ForkedCommand
from playwright.sync_api import expect

from cfvqa_core.participation.log import schema
from cfvqa_core.participation.log.response_log import open_log

CFVQA = [sys.executable, "-m", "cfvqa_core"]
expect.set_options(timeout=40_000)
# With no GPU, Streamlit's spinners and fades take much of a core. A component's own are not affected.
STILL = """{
    const sheet = new CSSStyleSheet();
    sheet.replaceSync("*, ::before, ::after { animation: none !important; transition: none !important }");
    document.adoptedStyleSheets.push(sheet);
}"""


def need(found, reason):
    """A user may lack a tool; CI may not."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    return found


def cfvqa(workspace, *arguments, ok=True):
    """The JSON that a command prints, or its error if it is meant to fail."""
    command = [*CFVQA, "--workspace", workspace.root, *map(str, arguments), "--json"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=400, check=False)
    assert "Traceback" not in done.stderr and "Warning:" not in done.stderr, done.stderr
    assert (done.returncode == 0) == ok, done.stderr
    return json.loads(done.stdout) if ok else done.stderr


def settled(page, last):
    """Until `last` is there and every widget has its code, a page shifts, and a click can miss."""
    expect(last).to_be_visible()
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
    expect(page.get_by_test_id("stSkeleton")).to_have_count(0)
    page.wait_for_load_state("networkidle")
    return last


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.03)
    return result


@contextmanager
def dask_cluster(folder):
    """A scheduler's address on loopback, and the processes of its two workers."""
    port = free_port()
    dask, address = [sys.executable, "-m", "dask"], f"tcp://127.0.0.1:{port}"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = ["worker", address, "--nthreads", "1", "--no-nanny"]
    processes = [
        subprocess.Popen([*dask, *role, *local], stderr=subprocess.DEVNULL, cwd=folder)
        for role in (["scheduler", "--port", str(port)], worker, worker)
    ]
    try:
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def serving(handler):
    handler.log_message = lambda *_: None
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


class Server:
    running: ClassVar[set["Server"]] = set()

    def __init__(self, workspace, command=None, environment=()):
        """`command` lacks only the port. Given one or an `environment`, it is a new interpreter."""
        self.workspace, self.port = workspace, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.is_forked = not (command or environment)
        self.command = [*(command or (*CFVQA, "serve", "--no-browser", "--port")), str(self.port)]
        self.environment = os.environ | {"CFVQA_WORKSPACE": str(workspace.root)} | dict(environment)
        self.log = open_log(workspace)
        self.http = urllib3.PoolManager(maxsize=60, retries=False, timeout=30)

    def start(self):
        if self.is_forked:
            self.process = ForkedCommand(self.command[len(CFVQA) :], self.environment)
        else:
            self.process = subprocess.Popen(
                self.command, env=self.environment, stdout=subprocess.DEVNULL
            )
        wait_until(self._is_up)
        Server.running.add(self)
        return self

    def _is_up(self):
        """An open port is not enough: the server opens it once beforehand, to see that it is free."""
        assert self.process.poll() is None, "the server ended"
        try:
            return self.http.request("GET", f"{self.url}/_stcore/health").status == 200
        except urllib3.exceptions.HTTPError:
            return False

    def kill(self):
        Server.running.discard(self)
        self.process.kill()
        self.process.wait()
        self.http.clear()

    __enter__ = start

    def __exit__(self, *_):
        self.kill()

    @property
    def key(self):
        return self.log.secret("organiser_key")

    def sign_in(self, page):
        """Make this page's browser the organiser's."""
        page.request.get(f"{self.url}/organiser?key={self.key}", max_redirects=0)

    def get(self, path, guest=False):
        """With the organiser's key, unless it is a guest who asks."""
        headers = {} if guest else {"Authorization": f"Bearer {self.key}"}
        return self.http.request("GET", self.url + path, headers=headers)

    def post(self, study, action, headers=None, **body):
        url = f"{self.url}/api/studies/{study.name}/{action}"
        return self.http.request(
            "POST",
            url,
            json=body,
            headers=headers,
            retries=urllib3.Retry(1, allowed_methods=None, respect_retry_after_header=False),
        )

    def join(self, study):
        token = self.post(study, "arrive").json()["token"]
        return token, self.post(study, "join", token=token).json()

    def link(self, study, more=""):
        return f"{self.url}/participant?study={study.name}{more}"

    def rows(self, study, table=schema.responses, mode="real"):
        return sorted(self.log.since(table, study, mode, 0), key=lambda row: row.revision)
