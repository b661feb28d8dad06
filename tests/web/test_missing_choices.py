"""No page puts one thing in another's place unasked: what is missing, or a model's earlier answers."""

from dataclasses import replace
from unittest.mock import Mock

import pytest
from fakes import fake_study
from streamlit.testing.v1 import AppTest

from cfvqa_core.api import jobs
from cfvqa_core.api.reports import start_report
from cfvqa_core.base.workspace import SHIPPED
from cfvqa_core.evaluation.records import Request
from cfvqa_core.jobs.builds import start_build
from cfvqa_core.study.settings import parse_settings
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


@pytest.mark.parametrize(("page", "going_on"), [("model", "Resume"), ("studies", "Try again")])
def test_stopped_work_of_a_model_with_no_revision_can_start_again_or_go_on(
    visit, workspace, monkeypatch, page, going_on
):
    monkeypatch.setattr(jobs, "subprocess", Mock())
    model = "http://127.0.0.1:9/v1#ours"
    if page == "model":
        start_report(workspace, Request("sample", (model,)))
    else:
        start_build(workspace, parse_settings({"name": "new", "dataset": "sample", "model": model}))
    for label in ("Start afresh", going_on):
        jobs.save(workspace, replace(*jobs.list_jobs(workspace), state="cancelled"))
        next(each for each in visit(page).button if each.label == label).click().run()
        (job,) = jobs.list_jobs(workspace)
        assert (job.state, job.fresh) == ("running", label == "Start afresh")
