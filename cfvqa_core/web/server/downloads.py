"""The routes that serve files: a study's results, a model report, a pack and a backup."""

import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import IO
from urllib.parse import urlencode

import anyio
import streamlit as st
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response, StreamingResponse
from starlette.routing import Route

from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.api.backups import back_up
from cfvqa_core.api.checking import current_report
from cfvqa_core.api.guides import report_guide
from cfvqa_core.api.packs import pack_study
from cfvqa_core.base.errors import UserError
from cfvqa_core.base.markup import render
from cfvqa_core.participation.log.identity import find_study, open_study
from cfvqa_core.study.frozen import Study
from cfvqa_core.views.brief import brief_html
from cfvqa_core.views.export import export_zip
from cfvqa_core.views.model_report.files import file_bytes
from cfvqa_core.views.study_report.sections import report_html
from cfvqa_core.web.models import page_workers
from cfvqa_core.web.server import access, site

BACKUP_PATH = "/api/backup"
MOST_WAITING = 50
_ONE_AT_A_TIME = anyio.CapacityLimiter(1)  # which leaves threads, and a core, for participants
Respond = Callable[[Request], Response]


@dataclass(frozen=True)
class Download:
    label: str
    opens: bool = False
    """It is shown in the browser, not saved."""


_RESULTS = {
    "brief.html": Download("Brief (one page, to print)", opens=True),
    "report.html": Download("Report (HTML)"),
    "csv.zip": Download("Data (CSV)"),
    "parquet.zip": Download("Data (Parquet)"),
    "duckdb.zip": Download("Data (DuckDB)"),
}
# Stakeholders may have these. The rest is data, for the organiser alone.
_PAGES = {"brief.html": brief_html, "report.html": report_html}
_REPORTS = {
    "report.html": Download("Report (HTML)"),
    "guide.html": Download("Guide: when to trust this model (to print)", opens=True),
    "rows.csv": Download("Rows (CSV)"),
}


def result_links(live: LiveResults, token: str | None) -> dict[str, Download]:
    """By address: what the organiser may have, or the holder of a stakeholder's token."""
    query = {"view": token, "simulated": "1" if live.simulated else None}
    asked = urlencode({name: value for name, value in query.items() if value})
    return {
        f"api/results/{live.study.name}/{file}?{asked}".removesuffix("?"): download
        for file, download in _RESULTS.items()
        if token is None or file in _PAGES
    }


def report_links(name: str) -> dict[str, Download]:
    return {f"api/reports/{name}/{file}": download for file, download in _REPORTS.items()}


def pack_path(study: str, with_responses: bool) -> str:
    return f"/api/packs/{study}" + ("?with-responses" if with_responses else "")


def show_links(links: Mapping[str, Download]) -> None:
    st.html(render("web/server/downloads.html", links=links))


async def _results(request: Request) -> Response:
    if (file := request.path_params["file"]) not in _RESULTS:
        return _no_such_download(_RESULTS)
    try:
        study = await run_in_threadpool(_allowed_study, request, file)
        if isinstance(study, Response):
            return study
        if _ONE_AT_A_TIME.statistics().tasks_waiting >= MOST_WAITING:
            return PlainTextResponse("Too many downloads are waiting. Try again in a minute.", 429)
        organiser = "view" not in request.query_params
        simulated = request.query_params.get("simulated") in ("1", "true")
        return await anyio.to_thread.run_sync(
            _result_file, study, simulated, file, organiser, limiter=_ONE_AT_A_TIME
        )
    except UserError as error:  # its words may name paths and addresses
        vague = "This cannot be downloaded now. Tell whoever sent you the link."
        return PlainTextResponse(vague if "view" in request.query_params else str(error), 503)


def _allowed_study(request: Request, file: str) -> Study | Response:
    name = request.path_params["study"]
    if (token := request.query_params.get("view")) is not None:
        study = access.study_shared_by(token)
        if not study or study.name != name:
            return PlainTextResponse("This link no longer works. Ask for a new one.", 403)
        return (
            study if file in _PAGES else PlainTextResponse("Only the organiser has the data.", 403)
        )
    if not access.is_organiser(request):
        return access.refusal()
    return find_study(site.workspace(), name) or PlainTextResponse("There is no such study.", 404)


def _result_file(study: Study, simulated: bool, file: str, organiser: bool) -> Response:
    live = site.live_results(study, simulated, organiser)
    name = f"{study.name}-simulated" if simulated else study.name
    if file not in _PAGES:
        inside = f"{name}.{Path(file).stem}"
        return _zip(f"{name}-{file}", lambda into: export_zip(live, inside, into))
    headers = _named(f"{name}-{file}", "inline") if _RESULTS[file].opens else _named(f"{name}.html")
    return HTMLResponse(live.compute(_PAGES[file]), headers=headers)


def _report(request: Request) -> Response:
    name, file = request.path_params["report"], request.path_params["file"]
    if file not in _REPORTS:
        return _no_such_download(_REPORTS)
    report = current_report(site.workspace(), name, page_workers())
    if file == "guide.html":
        return HTMLResponse(report_guide(site.workspace(), report), headers=site.PAGE_HEADERS)
    data, kind = file_bytes(site.workspace(), report, file), Path(file).suffix[1:]
    return Response(data, headers=_named(f"{name}-{file}"), media_type=f"text/{kind}")


def _pack(request: Request) -> Response:
    study = open_study(site.workspace(), request.path_params["study"])
    with_responses = "with-responses" in request.query_params
    return _zip(f"{study.name}.zip", lambda into: pack_study(study, into, with_responses))


def _backup(request: Request) -> Response:
    name = time.strftime("cfvqa-backup-%Y-%m-%d.zip")
    return _zip(name, lambda into: back_up(site.workspace(), into))


def _for_organiser(respond: Respond, status_of_errors: int) -> Respond:
    def route(request: Request) -> Response:
        if not access.is_organiser(request):
            return access.refusal()
        try:
            return respond(request)
        except UserError as error:
            return PlainTextResponse(str(error), status_of_errors)

    return route


def _no_such_download(offered: Mapping[str, Download]) -> Response:
    return PlainTextResponse(f"There is no such download. Try {', '.join(offered)}.", 404)


def _named(name: str, disposition: str = "attachment") -> dict[str, str]:
    return site.PAGE_HEADERS | {"Content-Disposition": f'{disposition}; filename="{name}"'}


def _zip(name: str, write: Callable[[IO[bytes]], object]) -> Response:
    """It is finished before it is sent, so that a failure is a message and not half a file."""
    try:
        with ExitStack() as unless_written:
            file = unless_written.enter_context(tempfile.TemporaryFile(dir=site.workspace().data))
            write(file)
            file.flush()
            unless_written.pop_all()
    except OSError as error:
        raise UserError(
            f"{name} could not be written: {error.strerror or error}. Check the workspace's "
            "permissions and free space, and try again."
        ) from error
    headers = _named(name) | {"Content-Length": str(file.tell())}
    return StreamingResponse(_send(file), headers=headers, media_type="application/zip")


def _send(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while chunk := file.read(1 << 20):
            yield chunk


ROUTES = [
    Route("/api/results/{study}/{file}", _results),
    Route("/api/reports/{report}/{file}", _for_organiser(_report, 404)),
    Route("/api/packs/{study}", _for_organiser(_pack, 409)),
    Route(BACKUP_PATH, _for_organiser(_backup, 409)),
]
