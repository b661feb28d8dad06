"""All HTTP routes, and the organiser's way in."""

from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route

from cfvqa_core.web.model import downloads as report_downloads
from cfvqa_core.web.organiser import managing_routes
from cfvqa_core.web.participant import routes as participant_routes
from cfvqa_core.web.results import downloads
from cfvqa_core.web.server import access


async def _sign_in(request: Request) -> Response:
    """Trade the secret in the link for a cookie, so that it leaves the address bar."""
    if not access.is_key(request.query_params.get("key", "")):
        return PlainTextResponse(
            "This is not the organiser's link. Use the one that the server printed.", 403
        )
    response = RedirectResponse("./", 303)
    secure = request.url.scheme == "https"
    response.set_cookie(
        access.cookie_name(), access.organiser_key(), 30 * 86_400, httponly=True, secure=secure
    )
    return response


ROUTES = [
    *participant_routes.ROUTES,
    *downloads.ROUTES,
    *report_downloads.ROUTES,
    *managing_routes.ROUTES,
    Route("/organiser", _sign_in),
]
