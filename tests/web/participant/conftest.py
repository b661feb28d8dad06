import itertools

import pytest
from fakes import fake_study
from harness import Server

from cfvqa_core.base.workspace import Workspace

_NUMBERS = itertools.count()


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One for all these files, since each test has a study of its own."""
    with Server(Workspace(tmp_path_factory.mktemp("visited"))) as running:
        yield running


@pytest.fixture
def study(server):
    """Makes a small open study."""
    small = {"groups": ["CF-Grad"], "pool": 4}
    return lambda **given: fake_study(
        server.workspace, server.log, f"study-{next(_NUMBERS)}", **small | given
    )


@pytest.fixture(scope="session")
def _open_tab(browser):
    context = browser.new_context()
    context.set_default_timeout(60_000)
    yield context.new_page()
    context.close()


@pytest.fixture
def page(_open_tab):
    """One tab for many tests, since Streamlit loads in a third of the time once its code is cached.

    Each test has a study of its own, and so shares nothing that the tab has stored.
    """
    errors = []

    def note(error):
        errors.append(error)

    _open_tab.set_viewport_size({"width": 1366, "height": 650})
    _open_tab.emulate_media(color_scheme="light")
    _open_tab.on("pageerror", note)
    yield _open_tab
    _open_tab.remove_listener("pageerror", note)
    _open_tab.unroute_all()
    for other in _open_tab.context.pages[1:]:
        other.close()
    _open_tab.goto("about:blank")
    assert not [error for error in errors if "dynamically imported" not in str(error)]
