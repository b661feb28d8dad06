"""Packs and backups as downloads, for the organiser alone."""

import tempfile
import time
from collections.abc import Callable, Iterator
from typing import IO

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response, StreamingResponse
from starlette.routing import Route

from cfvqa_core.api.backups import back_up
from cfvqa_core.api.packs import pack_study
from cfvqa_core.base.errors import UserError
from cfvqa_core.participation.log.identity import open_study
from cfvqa_core.web.server import access, site

BACKUP_PATH = "/api/backup"


def pack_path(study: str, with_responses: bool) -> str:
    return f"/api/packs/{study}" + ("?with-responses" if with_responses else "")


def _pack(request: Request) -> Response:
    name, with_responses = request.path_params["study"], "with-responses" in request.query_params

    def write(file: IO[bytes]) -> None:
        pack_study(open_study(site.workspace(), name), file, with_responses)

    return _download(request, f"{name}.zip", write)


def _backup(request: Request) -> Response:
    name = time.strftime("cfvqa-backup-%Y-%m-%d.zip")
    return _download(request, name, lambda file: back_up(site.workspace(), file))


def _download(request: Request, name: str, write: Callable[[IO[bytes]], object]) -> Response:
    """The zip is finished before it is sent, so that a failure is a message and not half a file."""
    if not access.is_organiser(request):
        return access.refusal()
    file = tempfile.TemporaryFile(dir=site.workspace().data)  # noqa: SIM115, as _send closes it
    try:
        write(file)
    except UserError as error:
        file.close()
        return PlainTextResponse(str(error), 409)
    headers = {
        "Content-Disposition": f'attachment; filename="{name}"',
        "Content-Length": str(file.tell()),
        "Cache-Control": "no-store",
    }
    return StreamingResponse(_send(file), headers=headers, media_type="application/zip")


def _send(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while chunk := file.read(1 << 20):
            yield chunk


ROUTES = [Route("/api/packs/{study}", _pack), Route(BACKUP_PATH, _backup)]
