import os
import secrets
import shutil
from pathlib import Path

import pytest
import sqlalchemy as sql
from blocks import BASE, with_blocks
from harness import STILL, Server, need
from hypothesis import settings
from playwright.sync_api import sync_playwright

from cfvqa_core.api.builds import run_build
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.models.workers import start_workers
from cfvqa_core.participation.log.response_log import open_log
from cfvqa_core.study.settings import parse_settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
# Subprocesses find the fake models here, and never touch the developer's own data.
os.environ["PYTHONPATH"] = os.pathsep.join(
    filter(None, [str(Path(__file__).parent), os.environ.get("PYTHONPATH")])
)
for name in ("WORKSPACE", "DATABASE_URL", "PUBLIC_URL", "API_KEY", "MODEL_TIMEOUT"):
    os.environ.pop(f"CFVQA_{name}", None)
# As in a worker: beside another test, torch's threads would spend their time waiting for each other.
os.environ.setdefault("GOMP_SPINCOUNT", "10000")


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "workspace")


@pytest.fixture
def postgres(monkeypatch):
    """Puts the response log in a new database on the server at CFVQA_TEST_POSTGRES."""
    url = sql.make_url(
        need(os.environ.get("CFVQA_TEST_POSTGRES"), "CFVQA_TEST_POSTGRES names no server")
    )
    name = f"test_{secrets.token_hex(6)}"
    engine = sql.create_engine(
        url.set(drivername="postgresql+psycopg"), isolation_level="AUTOCOMMIT"
    )
    with engine.connect() as admin:
        admin.exec_driver_sql(f"CREATE DATABASE {name}")
        monkeypatch.setenv(
            "CFVQA_DATABASE_URL", url.set(database=name).render_as_string(hide_password=False)
        )
        yield
        admin.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(params=["sqlite", "postgres"])
def log(request, workspace):
    if request.param == "postgres":
        request.getfixturevalue("postgres")
    return open_log(workspace)


@pytest.fixture(scope="session")
def workers():
    with start_workers() as started:
        yield started


@pytest.fixture
def same_workers(workers, monkeypatch):
    """What would start workers in this process gets the session's, which have imported torch."""
    monkeypatch.setattr("cfvqa_core.models.workers.local_workers", lambda count: workers)
    monkeypatch.setattr(workers, "close", lambda: None)


@pytest.fixture
def blocks(tmp_path, _blocks_once):
    return Workspace(shutil.copytree(_blocks_once.root, tmp_path / "blocks", symlinks=True))


@pytest.fixture(scope="session")
def _blocks_once(tmp_path_factory):
    return with_blocks(tmp_path_factory.mktemp("blocks"))


@pytest.fixture
def build(blocks, workers):
    return lambda **given: run_build(blocks, parse_settings(BASE | given), workers).study


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(Workspace(tmp_path_factory.mktemp("served"))) as running:
        yield running


@pytest.fixture(scope="session")
def browser():
    path = need(
        shutil.which("chromium")
        or shutil.which("chromium-browser")
        or shutil.which("google-chrome"),
        "Chromium is not on PATH",
    )
    quiet = ["gpu", "quic", "background-networking", "component-update", "sync"]
    # Each window would load its address bar's two pop-ups, which takes a second. Naming features
    # replaces Playwright's own list, so those of it that matter here are named again.
    quiet.append(
        "features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,PreloadTopChromeWebUI,"
        "AvoidUnnecessaryBeforeUnloadCheckSync,DestroyProfileOnBrowserClose,MediaRouter,PaintHolding,"
        "NetworkTimeServiceQuerying,OptimizationHints,PreconnectToSearch"
    )
    only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=path, args=[only_loopback, *(f"--disable-{each}" for each in quiet)]
        )


@pytest.fixture
def new_page(browser):
    """Opens a page in a browser profile of its own: a guest's, or that of the servers' organiser."""
    contexts, errors = [], []

    def note_other_host(request):
        if request.failure == "net::ERR_NAME_NOT_RESOLVED":
            errors.append(f"A page asked another host for {request.url}")

    def make(width=1366, height=650, guest=False, **options):
        contexts.append(browser.new_context(viewport={"width": width, "height": height}, **options))
        contexts[-1].add_init_script(STILL)
        page = contexts[-1].new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: errors.append(error))
        page.on("requestfailed", note_other_host)
        for running in () if guest else Server.running:
            running.sign_in(page)
        return page

    yield make
    for context in contexts:
        context.close()
    assert not [error for error in errors if "dynamically imported" not in str(error)]
