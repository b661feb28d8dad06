"""A participant's calls, a study's images and guide, and the page for a mistyped address."""

import logging
import time
from collections import Counter
from functools import lru_cache
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from cfvqa_core.api.guides import study_guide
from cfvqa_core.base.errors import UserError
from cfvqa_core.base.markup import render
from cfvqa_core.base.workspace import SHIPPED
from cfvqa_core.datasets.images import SIDE, light_copy, size_of
from cfvqa_core.participation.arrival import notice
from cfvqa_core.participation.log.identity import find_study
from cfvqa_core.participation.log.response_log import Mode
from cfvqa_core.participation.recruitment import UnknownVisitor
from cfvqa_core.participation.steps.forms import guide_waits, has_guide
from cfvqa_core.participation.steps.step import CONFIDENCE_LEVELS, InvalidReply
from cfvqa_core.participation.visits import NotJoined, OutOfTurn, Visits
from cfvqa_core.study.frozen import Study
from cfvqa_core.study.questions import MAX_QUESTIONS
from cfvqa_core.web.participant.page import preferred_languages, words_without_study
from cfvqa_core.web.server import access, site

MAX_BODY_BYTES = 16_384
MAX_REPLY_BYTES = 500_000  # room for the most questions, each with the longest text
MAX_COMMENT = 2_000
# Arriving and consenting count one each, so this lets in 600 people a minute behind one address.
JOINING_CALLS_A_MINUTE = 1_200
_Token = Annotated[str, Field(max_length=1_500)]
_Typed = Annotated[str, Field(max_length=MAX_COMMENT)]


class _Body(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")


class _Arrival(_Body):
    token: _Token | None = None
    link: dict[str, str] = {}
    mode: Mode = "real"
    group: str | None = None
    language: str | None = None


class _Call(_Body):
    token: _Token


class _Answer(_Call):
    turn: int = Field(ge=0, le=1_000)
    guess: bool
    ms: int = Field(ge=0, le=86_400_000)
    confidence: int | None = Field(None, ge=min(CONFIDENCE_LEVELS), le=max(CONFIDENCE_LEVELS))


class _Reply(_Call):
    name: str
    values: dict[str, int | _Typed] = Field(max_length=MAX_QUESTIONS)


class _Comment(_Call):
    text: _Typed


_ACTIONS: dict[str, type[_Body]] = {
    "arrive": _Arrival,
    "join": _Call,
    "decline": _Call,
    "answer": _Answer,
    "reply": _Reply,
    "comment": _Comment,
    "withdraw": _Call,
}


class _RateLimit:
    """Counts calls by address, in memory and for one minute only."""

    def __init__(self) -> None:
        self._minute, self._calls = 0.0, Counter[str]()

    def admits(self, address: str) -> bool:
        if time.monotonic() - self._minute > 60:
            self._minute, self._calls = time.monotonic(), Counter()
        self._calls[address] += 1
        return self._calls[address] <= JOINING_CALLS_A_MINUTE


_joining_limit = _RateLimit()


@lru_cache(maxsize=64)
def _visits(study: Study) -> Visits:
    return Visits(study, site.log())


def _refuse(status: int, message: str) -> Response:
    return JSONResponse(
        {"error": message}, status, {"Retry-After": "10"} if status == 429 else None
    )


async def _read(request: Request, limit: int) -> bytes | None:
    """The body, or None as soon as it proves too large."""
    body = b""
    async for chunk in request.stream():
        if len(body := body + chunk) > limit:
            return None
    return body


async def _act(request: Request) -> Response:
    action, peer = request.path_params["action"], request.client.host if request.client else ""
    if action not in _ACTIONS:
        return _refuse(404, f"Choose from {', '.join(_ACTIONS)}.")
    limit = MAX_REPLY_BYTES if action == "reply" else MAX_BODY_BYTES
    try:
        if (body := await _read(request, limit)) is None:
            return _refuse(413, f"A request may be {limit} bytes at most.")
        given: dict[str, Any] = dict(_ACTIONS[action].model_validate_json(body))
    except ClientDisconnect:
        return _refuse(400, "The request was cut off.")
    except ValidationError as error:
        problem = error.errors()[0]
        return _refuse(422, f"{'.'.join(map(str, problem['loc'])) or 'body'}: {problem['msg']}.")
    if action in ("arrive", "join", "decline", "withdraw"):
        organiser = access.is_organiser(request)
        if not organiser and (given.get("mode", "real") != "real" or given.get("group")):
            return _refuse(403, "Only the organiser can preview or simulate a study.")
        if not organiser and not _joining_limit.admits(peer):
            return _refuse(429, "Too many people are joining from this address. Wait a minute.")
    if action == "arrive":
        given["preferred"] = preferred_languages(request.headers)
    try:
        if not (study := find_study(site.workspace(), request.path_params["study"])):
            return JSONResponse(notice("unknown", words_without_study(request.headers)), 404)
        screen = await run_in_threadpool(getattr(_visits(study), action), **given)
    except NotJoined as error:
        return JSONResponse(error.screen | {"error": str(error)}, 403)
    except UnknownVisitor as error:
        return _refuse(403, str(error))
    except InvalidReply as error:
        return _refuse(422, str(error))
    except OutOfTurn as error:
        return _refuse(409, str(error))
    except UserError as error:
        logging.getLogger(__name__).error("%s", error)
        return _refuse(503, "The server could not store this. Try again.")
    return JSONResponse(screen, headers={"Cache-Control": "no-store"})


@lru_cache(maxsize=1000)  # every participant is sent the same pictures
def _light_copy(study: Study, name: str) -> bytes:
    return light_copy(study.image(name))


async def _image(request: Request) -> Response:
    """The pass in the address is handed out only with an episode. `?full` gives what the model saw."""
    given = request.path_params
    try:
        study = find_study(site.workspace(), given["study"])
        if study and given["name"] in study.images and given["pass"] == _visits(study).image_pass:
            headers = {"Cache-Control": "private, max-age=31536000, immutable"}
            image = study.image(given["name"])
            if "full" not in request.query_params and max(size_of(image)) > SIDE:
                image = await run_in_threadpool(_light_copy, study, given["name"])
            return Response(image, 200, headers, "image/jpeg")
    except UserError as error:
        logging.getLogger(__name__).error("%s", error)
    return _refuse(404, "There is no such image.")


def _guide(request: Request) -> Response:
    """The pass in the address is handed out only at the end of a visit. The organiser needs none."""
    given = request.path_params
    try:
        study = find_study(site.workspace(), given["study"])
        if study and has_guide(study):
            has_pass = given["pass"] == _visits(study).guide_pass
            if access.is_organiser(request) or (has_pass and not guide_waits(study, site.log())):
                page = study_guide(study, request.query_params.get("language", ""))
                return HTMLResponse(page, headers=site.PAGE_HEADERS)
    except UserError as error:
        logging.getLogger(__name__).error("%s", error)
    return PlainTextResponse("This guide is not available. Ask whoever sent you the link.", 404)


def no_such_page(app: ASGIApp) -> ASGIApp:
    """Middleware. Streamlit would answer any address, with a dialog of its own over the home page."""
    pages = {path.stem for path in (SHIPPED / "pages").glob("*.py")} - {"home"} | {"", "organiser"}

    async def checked(scope: Scope, receive: Receive, send: Send) -> None:
        respond = app
        if scope["type"] == "http" and scope["path"].strip("/") not in pages:
            request = Request(scope)
            is_page = "text/html" in request.headers.get("accept", "")
            if is_page and not scope["path"].startswith(("/api/", "/_stcore/", "/media/")):
                respond = _not_found(request)
        await respond(scope, receive, send)

    return checked


def _not_found(request: Request) -> Response:
    to_top = "../" * (request.url.path.count("/") - 1)
    is_for_study = "study" in request.query_params
    page = render(
        "web/participant/no_page.html",
        words=words_without_study(request.headers),
        study_link=f"{to_top}participant?{request.url.query}" if is_for_study else "",
    )
    return HTMLResponse(page, 404, site.PAGE_HEADERS)


ROUTES = [
    Route("/api/studies/{study}/{action}", _act, methods=["POST"]),
    Route("/api/images/{study}/{pass}/{name}", _image),
    Route("/api/guides/{study}/{pass}", _guide),
]
