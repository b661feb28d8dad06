"""The live results that pages share, and the route that serves their report, brief and data."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode

import anyio
import streamlit as st
from starlette.background import BackgroundTask
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.base.errors import UserError
from cfvqa_core.participation.log.identity import find_study
from cfvqa_core.study.frozen import Study
from cfvqa_core.views.brief import brief_html
from cfvqa_core.views.export import export_zip
from cfvqa_core.views.study_report.sections import report_html
from cfvqa_core.web.server import access, site

MOST_WAITING = 50
_ONE_AT_A_TIME = anyio.CapacityLimiter(1)  # which leaves threads, and a core, for participants


@dataclass(frozen=True)
class Download:
    label: str
    page: Callable[[LiveResults], str] | None = None
    """Makes a page, which stakeholders may have. The rest is data, for the organiser alone."""
    opens: bool = False
    """It is shown in the browser, not saved."""


DOWNLOADS = {
    "brief.html": Download("Brief (one page, to print)", brief_html, opens=True),
    "report.html": Download("Report (HTML)", report_html),
    "csv.zip": Download("Data (CSV)"),
    "parquet.zip": Download("Data (Parquet)"),
    "duckdb.zip": Download("Data (DuckDB)"),
}


def download_links(live: LiveResults, token: str | None) -> dict[str, Download]:
    """By address: what the organiser may have, or the holder of a stakeholder's token."""
    query = {"view": token, "simulated": "1" if live.simulated else None}
    asked = urlencode({name: value for name, value in query.items() if value})
    return {
        f"api/results/{live.study.name}/{file}?{asked}".removesuffix("?"): download
        for file, download in DOWNLOADS.items()
        if token is None or download.page
    }


async def _download(request: Request) -> Response:
    file = request.path_params["file"]
    if file not in DOWNLOADS:
        return PlainTextResponse(f"There is no such download. Try {', '.join(DOWNLOADS)}.", 404)
    try:
        study = await run_in_threadpool(_allowed_study, request, DOWNLOADS[file])
        if isinstance(study, Response):
            return study
        if _ONE_AT_A_TIME.statistics().tasks_waiting >= MOST_WAITING:
            return PlainTextResponse("Too many downloads are waiting. Try again in a minute.", 429)
        simulated = request.query_params.get("simulated") in ("1", "true")
        return await anyio.to_thread.run_sync(
            _respond, study, simulated, file, limiter=_ONE_AT_A_TIME
        )
    except UserError as error:  # its words may name paths and addresses
        vague = "This cannot be downloaded now. Tell whoever sent you the link."
        return PlainTextResponse(vague if "view" in request.query_params else str(error), 503)


def _allowed_study(request: Request, download: Download) -> Study | Response:
    name = request.path_params["study"]
    if (token := request.query_params.get("view")) is not None:
        study = access.study_shared_by(token)
        if not study or study.name != name:
            return PlainTextResponse("This link no longer works. Ask for a new one.", 403)
        return (
            study if download.page else PlainTextResponse("Only the organiser has the data.", 403)
        )
    if not access.is_organiser(request):
        return access.refusal()
    return find_study(site.workspace(), name) or PlainTextResponse("There is no such study.", 404)


def _respond(study: Study, simulated: bool, file: str) -> Response:
    live, download, kind = live_results(study, simulated), DOWNLOADS[file], Path(file).stem
    name = f"{study.name}-simulated" if simulated else study.name
    if download.page:
        saved = f'attachment; filename="{name}.html"'
        shown = f'inline; filename="{name}-{kind}.html"'
        headers = site.PAGE_HEADERS | {"Content-Disposition": shown if download.opens else saved}
        return HTMLResponse(live.compute(download.page), headers=headers)
    folder = tempfile.TemporaryDirectory()
    archive = Path(folder.name, f"{name}-{kind}.zip")
    export_zip(live, f"{name}.{kind}", archive)
    tidy_up = BackgroundTask(folder.cleanup)
    return FileResponse(
        archive, filename=archive.name, headers=site.PAGE_HEADERS, background=tidy_up
    )


ROUTES = [Route("/api/results/{study}/{file}", _download)]


def live_results(study: Study, simulated: bool) -> LiveResults:
    # A draft's texts and questions can change while it keeps its key.
    return _live(study, (study.key, study.name, repr(study.manifest)), simulated)


@st.cache_resource(max_entries=8, show_spinner=False)
def _live(_study: Study, identity: tuple[str, ...], simulated: bool) -> LiveResults:
    return LiveResults(_study, site.log(), simulated)
