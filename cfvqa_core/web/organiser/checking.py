"""The Checking page's choices, and the routes that its browser component calls."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

import streamlit as st
from pydantic import TypeAdapter, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from cfvqa_core.api import checking
from cfvqa_core.api.checking import Wanted
from cfvqa_core.base.errors import UserError
from cfvqa_core.datasets.dataset import Dataset, open_dataset, uncorrected_dataset
from cfvqa_core.datasets.images import light_copy
from cfvqa_core.datasets.items import Item
from cfvqa_core.datasets.text.answers import normalise
from cfvqa_core.datasets.text.choices import split_choices
from cfvqa_core.evaluation import store
from cfvqa_core.evaluation.checking import Check
from cfvqa_core.judging import numbers, reading
from cfvqa_core.views.model_report.names import report_label
from cfvqa_core.web.models import page_workers
from cfvqa_core.web.server import access, site
from cfvqa_core.web.widgets import component, in_address, pick_dataset

BATCH = 100
PICTURE_SIDE = 1280
LISTS: dict[Wanted, str] = {
    "first": "Most useful",
    "answers": "True answers",
    "verdicts": "Verdicts",
    "done": "Checked",
}


def show_checking() -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        dataset = pick_dataset()
        report = _pick_report(dataset)
        containing = st.text_input(
            "Find", placeholder="A word or a file name", key="find", bind="query-params"
        )
        label = st.selectbox("Show", list(LISTS.values()), key="list", bind="query-params")
    wanted = next(name for name in LISTS if LISTS[name] == label)
    query = urlencode({"report": report, "wanted": wanted, "containing": containing})
    mount = component("checking", "organiser", ("checking.js",), "checking.css")
    mount(
        key="checking",
        data={"route": f"api/checking/{dataset.name}", "query": query, "wanted": wanted},
    )
    if report:
        st.page_link(
            "pages/model.py",
            label="See the report as it now stands",
            icon=":material/arrow_forward:",
            query_params={"report": report},
        )
    else:
        st.caption("Once a model has a report on this data set, its mistakes are offered first.")


def _pick_report(dataset: Dataset) -> str:
    """The one in the address if it is about this data set, and else the newest that is."""
    workspace = site.workspace()
    reports = (store.stored_report(workspace, name) for name in store.report_names(workspace))
    labels = {
        report.name: report_label(report)
        for report in reports
        if report and report.request.dataset == dataset.name
    }
    if not labels:
        return ""
    asked = st.query_params.get("report", "")
    shown = st.query_params["report"] = asked if asked in labels else next(iter(labels))
    kept = in_address("report", shown)
    return st.selectbox("Report", list(labels), format_func=labels.__getitem__, **kept)


@dataclass(frozen=True)
class _Asked:
    wanted: Wanted
    report: str = ""
    containing: str = ""
    passed: int = 0
    """How many checks at the start of the list the browser has left as they were."""


@dataclass(frozen=True)
class _GivenAnswer:
    answer: str | None


@dataclass(frozen=True)
class _GivenVerdict:
    truth: str
    reply: str
    right: bool | None


_ASKED = TypeAdapter(_Asked)
_GIVEN: TypeAdapter[_GivenAnswer | _GivenVerdict] = TypeAdapter(_GivenAnswer | _GivenVerdict)


def _list(request: Request, body: bytes) -> Response:
    asked = _ASKED.validate_python(dict(request.query_params))
    dataset = open_dataset(site.workspace(), request.path_params["dataset"])
    report = None
    if asked.report:
        report = checking.current_report(site.workspace(), asked.report, page_workers())
    checks = checking.list_checks(dataset, report, asked.wanted, asked.containing)
    batch = [_as_sent(check, asked.wanted == "done") for check in checks[: asked.passed + BATCH]]
    return JSONResponse({"total": len(checks), "checks": batch})


def _as_sent(check: Check, is_done: bool) -> dict[str, Any]:
    """A true answer is asked for with no sign of the reply, and a verdict with none of the judge's."""
    item = check.item
    sent = {"item": item.id, "question": item.question}
    if check.reply is not None:
        given = item.verdict_on(check.reply) if is_done else None
        shown = {"truth": item.answer, "shownTruth": item.shown_answer, "reply": check.reply}
        return sent | shown | {"given": given}
    options, is_count = _options(item), numbers.asks_count(item.question)
    return sent | {
        "options": options,
        "kept": "" if options or is_count else item.answer,
        "given": item.answer if is_done else None,
    }


def _options(item: Item) -> Sequence[tuple[str, str]]:
    """Each likely answer with its key, where the question has few."""
    asked, choices = split_choices(item.question)
    if choices:
        return list(choices.items())
    truth, either = normalise(item.answer), reading.alternatives(asked)
    if either and truth in ("", *either):
        return list(zip("12", either, strict=True))
    if truth in ("yes", "no") or (not truth and reading.asks_yes_or_no(asked)):
        return [("Y", "yes"), ("N", "no")]
    return []


def _picture(request: Request, body: bytes) -> Response:
    dataset = uncorrected_dataset(site.workspace(), request.path_params["dataset"])
    path = dataset.image_path(checking.find_item(dataset, request.path_params["item"]))
    return Response(light_copy(path, PICTURE_SIDE), media_type="image/jpeg")


def _save(request: Request, body: bytes) -> Response:
    place = site.workspace(), request.path_params["dataset"], request.path_params["item"]
    given = _GIVEN.validate_json(body)
    if isinstance(given, _GivenAnswer):
        checking.give_answer(*place, given.answer)
    else:
        checking.give_verdict(*place, given.truth, given.reply, given.right)
    return Response(status_code=204)


def _guarded(
    respond: Callable[[Request, bytes], Response],
) -> Callable[[Request], Awaitable[Response]]:
    async def route(request: Request) -> Response:
        if not access.is_organiser(request):
            return access.refusal()
        try:
            response = await run_in_threadpool(respond, request, await request.body())
        except ValidationError:
            return PlainTextResponse("The server could not read that. Reload the page.", 400)
        except UserError as error:
            return PlainTextResponse(str(error), 409)
        response.headers["Cache-Control"] = "no-store"
        return response

    return route


ROUTES = [
    Route("/api/checking/{dataset}", _guarded(_list)),
    Route("/api/checking/{dataset}/{item}/picture", _guarded(_picture)),
    # Unlike a POST, a PUT is never sent for another site's page without the server's consent.
    Route("/api/checking/{dataset}/{item}", _guarded(_save), methods=["PUT"]),
]
