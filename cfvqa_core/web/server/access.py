"""Who is asking: the organiser, a stakeholder, or anyone else."""

import secrets
from collections.abc import Mapping
from functools import cache
from urllib.parse import urlsplit

import streamlit as st
from starlette.requests import Request

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.hashes import digest
from cfvqa_core.participation.log.identity import find_study
from cfvqa_core.study.frozen import Study, study_names
from cfvqa_core.web.server import site
from cfvqa_core.web.server.links import is_loopback

_FORWARDING = (
    "forwarded",
    "x-forwarded-",
    "x-real-ip",
    "via",
    "cf-connecting-ip",
    "true-client-ip",
)


@cache
def organiser_key() -> str:
    return site.log().secret("organiser_key")


def cookie_name() -> str:
    """Browsers share cookies between ports, so each workspace has a name of its own."""
    return f"cfvqa-{digest(organiser_key(), length=8)}"


def is_key(given: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), organiser_key().encode())


def is_organiser(headers: Mapping[str, str], cookies: Mapping[str, str], peer: str | None) -> bool:
    """By the secret, or by being a browser on this machine while the server is private."""
    headers = {name.lower(): value for name, value in headers.items()}
    if is_key(cookies.get(cookie_name(), "")) or is_key(
        headers.get("authorization", "").removeprefix("Bearer ")
    ):
        return True
    try:
        hosts = (
            urlsplit(f"//{headers.get('host', '')}").hostname,
            urlsplit(headers.get("origin", "")).hostname,
        )
    except ValueError:
        return False
    forwarded = any(name.startswith(_FORWARDING) for name in headers)
    return site.is_private() and not forwarded and all(map(is_loopback, (peer, *hosts)))


def download_is_organisers(request: Request) -> bool:
    """For a link that is followed. It sends no Origin, and another site cannot read what it gives."""
    headers = {"origin": f"//{request.headers.get('host', '')}"} | dict(request.headers)
    return is_organiser(headers, request.cookies, request.client.host if request.client else "")


def viewer_is_organiser() -> bool:
    # Streamlit gives a loopback peer's address as None.
    return is_organiser(
        st.context.headers, st.context.cookies, st.context.ip_address or "localhost"
    )


def require_organiser() -> None:
    if not viewer_is_organiser():
        st.title("You need a link")
        st.write(
            "If you were asked to take part in a study or to see its results, open the link that you "
            "were sent. If you run this server, open the organiser's link that it printed when it started."
        )
        st.stop()


def study_shared_by(token: str) -> Study | None:
    """The study that a stakeholder's link opens."""
    key = site.log().shared_key(token)
    for name in study_names(site.workspace()) if key else ():
        try:
            if (study := find_study(site.workspace(), name)) and study.key == key:
                return study
        except UserError:  # another study's trouble is not this viewer's
            continue
    return None


def shared_study(token: str) -> Study:
    """As `study_shared_by`, but the page stops if there is none."""
    if study := study_shared_by(token):
        return study
    st.title("This link no longer works")
    st.write("Ask whoever sent it for a new one.")
    st.stop()
