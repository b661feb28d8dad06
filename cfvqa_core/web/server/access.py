"""Who is asking: the organiser, a stakeholder, or anyone else."""

import secrets
from functools import cache

import streamlit as st
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from streamlit.runtime.context import ContextProxy

from cfvqa_core.base.hashes import digest
from cfvqa_core.participation.log.identity import readable_studies
from cfvqa_core.study.frozen import Study
from cfvqa_core.web.server import site

NO_KEY = (
    "If you run this server, open the organiser's link. The server printed it when it started, and "
    "`cfvqa link` prints it again in the workspace's folder."
)


@cache
def _organiser_key() -> str:
    return site.log().secret("organiser_key")


def _cookie_name() -> str:
    """Browsers share cookies between ports, so each workspace has a name of its own."""
    return f"cfvqa-{digest(_organiser_key(), length=8)}"


def _is_key(given: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), _organiser_key().encode())


def is_organiser(request: Request | ContextProxy) -> bool:
    """By the key alone. A proxy or a tunnel makes a stranger's request look like a local one."""
    bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
    return _is_key(request.cookies.get(_cookie_name(), "")) or _is_key(bearer)


def refusal() -> Response:
    return PlainTextResponse(f"Only the organiser may have this. {NO_KEY}", 403)


async def sign_in(request: Request) -> Response:
    """Trade the key in the link for a cookie, so that it leaves the address bar."""
    if not _is_key(request.query_params.get("key", "")):
        return PlainTextResponse(f"This link has the wrong key. {NO_KEY}", 403)
    response = RedirectResponse("./", 303)
    secure = request.url.scheme == "https"
    response.set_cookie(_cookie_name(), _organiser_key(), 30 * 86_400, httponly=True, secure=secure)
    return response


def require_organiser() -> None:
    if not is_organiser(st.context):
        st.title("You need a link", anchor=False)
        st.write("To take part in a study or to see its results, open the link that you were sent.")
        st.write(NO_KEY)
        st.stop()


def study_shared_by(token: str) -> Study | None:
    """The study that a stakeholder's link opens."""
    key = site.log().shared_key(token)
    studies = readable_studies(site.workspace()) if key else ()
    return next((study for study in studies if study.key == key), None)


def shared_study(token: str) -> Study:
    """As `study_shared_by`, but the page stops if there is none."""
    if study := study_shared_by(token):
        return study
    st.title("This link no longer works")
    st.write("Ask whoever sent it for a new one.")
    st.stop()
