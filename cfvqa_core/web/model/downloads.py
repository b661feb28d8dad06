"""The route that serves a model report as a file, to the organiser alone."""

from dataclasses import dataclass

from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from cfvqa_core.api.checking import current_report
from cfvqa_core.api.guides import report_guide
from cfvqa_core.base.errors import UserError
from cfvqa_core.views.model_report.files import file_bytes
from cfvqa_core.web.models import page_workers
from cfvqa_core.web.server import access, site


@dataclass(frozen=True)
class _Form:
    label: str
    media_type: str
    opens: bool = False


_FORMS = {
    "report.html": _Form("Report (HTML)", "text/html"),
    "guide.html": _Form("Guide: when to trust this model (to print)", "text/html", opens=True),
    "rows.csv": _Form("Rows (CSV)", "text/csv"),
}


def download_links(name: str) -> dict[str, _Form]:
    return {f"api/reports/{name}/{file}": form for file, form in _FORMS.items()}


def _download(request: Request) -> Response:
    if not access.is_organiser(request):
        return access.refusal()
    name, file = request.path_params["report"], request.path_params["file"]
    if file not in _FORMS:
        return PlainTextResponse(f"There is no such download. Try {', '.join(_FORMS)}.", 404)
    try:
        report = current_report(site.workspace(), name, page_workers())
        if file == "guide.html":
            return HTMLResponse(report_guide(site.workspace(), report), headers=site.PAGE_HEADERS)
        data = file_bytes(site.workspace(), report, file)
    except UserError as error:
        return PlainTextResponse(str(error), 404)
    saved = {
        "Content-Disposition": f'attachment; filename="{name}-{file}"',
        "Cache-Control": "no-store",
    }
    return Response(data, headers=saved, media_type=_FORMS[file].media_type)


ROUTES = [Route("/api/reports/{report}/{file}", _download)]
