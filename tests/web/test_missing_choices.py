"""An address that names what is not there says so, and shows nothing else in its place."""

import pytest
from fakes import fake_study
from streamlit.testing.v1 import AppTest

from cfvqa_core.base.workspace import SHIPPED
from cfvqa_core.web.server import access, site


@pytest.fixture
def visit(workspace, monkeypatch):
    monkeypatch.setattr(site, "workspace", lambda: workspace)
    monkeypatch.setattr(access, "require_organiser", lambda: None)
    fake_study(workspace, pool=2, groups=["CG-NoExp"])

    def open_page(name, **address):
        page = AppTest.from_file(SHIPPED / "pages" / f"{name}.py", default_timeout=60)
        page.query_params.update(address)
        return page.run()

    return open_page


@pytest.mark.parametrize(
    ("page", "name"),
    [
        ("studies", "study"),
        ("data", "dataset"),
        ("model", "report"),
        ("model", "show"),
        *(("generator", name) for name in ("dataset", "item", "inpainter", "precision")),
        ("retrieval", "dataset"),
        ("attention", "dataset"),
        ("attention", "item"),
    ],
)
def test_what_is_missing_is_named_for_as_long_as_the_address_names_it(visit, page, name):
    shown = visit(page, **{name: "gone"}).run()
    assert not shown.exception and "gone" in shown.error[0].value
    assert shown.query_params[name] in ("gone", ["gone"])


def test_one_press_puts_another_in_its_place(visit):
    page = visit("generator", dataset="gone")
    next(each for each in page.button if each.label == "Use sample").click().run()
    assert not page.error and page.query_params["dataset"] in ("sample", ["sample"])
