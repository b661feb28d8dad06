"""Start the server."""

import os
import re
import runpy
import signal
import socket
import sys
import threading
import tomllib
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from cfvqa_core.api.demo import install_demo
from cfvqa_core.api.jobs import dismiss_all
from cfvqa_core.api.links import FIRST_PORT, organiser_link
from cfvqa_core.api.servers import serving
from cfvqa_core.base.errors import UserError
from cfvqa_core.base.formats import flatten
from cfvqa_core.base.workspace import SHIPPED, Workspace
from cfvqa_core.participation.log.identity import finish_removals
from cfvqa_core.web.server import site

# `streamlit run app.py` does not pass through `launch`, and gives the demo.
_wanted = {"demo": True, "browser": False}


def launch(
    workspace: Workspace,
    host: str,
    port: int | None,
    public_url: str | None,
    *,
    demo: bool,
    browser: bool,
    new_key: bool,
) -> None:
    if public_url:
        if not re.fullmatch(r"https?://[^/\s?#]+/?", public_url):
            raise UserError("Give --public-url as https://host or http://host:port, with no path.")
        os.environ["CFVQA_PUBLIC_URL"] = public_url
    os.environ["CFVQA_WORKSPACE"] = str(workspace.root)
    log = site.log()
    if new_key:
        log.renew_organiser_key()
    _wanted.update(demo=demo, browser=browser)
    # A console script does not find the packaged config.toml by itself.
    config = dict(flatten(tomllib.loads((SHIPPED / ".streamlit" / "config.toml").read_text())))
    config |= {
        "server.address": host,
        "server.port": _free_port(host, port),
        "server.headless": True,
    }
    if public_url:
        # A tunnel may rewrite Host, and the websocket's Origin then no longer matches it.
        config["server.corsAllowedOrigins"] = [public_url.rstrip("/")]
    # Uvicorn raises the signal again once it has shut down. For a server that is a normal end, so
    # it exits with 0 where other commands report that they were cut short.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    runpy.run_path(str(SHIPPED / "app.py"))["app"].run(config=config)


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    # A participant's request needs the interpreter several times, and should not wait 5 ms each
    # time behind a dashboard that is being drawn.
    sys.setswitchinterval(0.0005)
    with serving(site.workspace(), site.address()):
        _begin()
        yield


def _begin() -> None:
    finish_removals(site.workspace())
    dismiss_all(site.workspace(), lambda job: job.state == "done")
    site.log().hold_withdrawals(site.workspace())
    if _wanted["demo"]:
        install_demo(site.workspace())
    link = organiser_link(site.workspace())
    print(
        f"\ncfvqa is running. Open the organiser's link, and keep it secret:\n{link}\n", flush=True
    )
    if _wanted["browser"]:
        threading.Timer(0.5, webbrowser.open, [link]).start()


def _free_port(host: str, wanted: int | None) -> int:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for port in [wanted] if wanted else range(FIRST_PORT, FIRST_PORT + 50):
        try:
            socket.create_server((host, port), family=family).close()
            return port
        except OSError as error:
            cause = error.strerror
    raise UserError(f"Cannot listen on {host}:{port}: {cause}. Choose another --port or --host.")
