"""The links that people are sent, and the organiser's own."""

import os
import socket
from ipaddress import ip_address
from urllib.parse import urlencode

from cfvqa_core.api.servers import server_address
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.participation.log.response_log import open_log
from cfvqa_core.participation.recruitment import link_suffix
from cfvqa_core.study.frozen import Study

FIRST_PORT = 8501


def participant_path(study: Study) -> str:
    return f"/participant?study={study.name}{link_suffix(study.settings)}"


def guide_path(study: Study) -> str:
    """For the organiser, who needs no pass."""
    return f"/api/guides/{study.name}/organiser"


def preview_path(study: Study, group: str) -> str:
    return f"/participant?{urlencode({'study': study.name, 'preview': group})}"


def stakeholder_path(token: str) -> str:
    return f"/results?view={token}"


def organiser_link(workspace: Workspace) -> str:
    """It holds the key, so it is a secret."""
    return (
        f"{current_address(workspace)}/organiser?key={open_log(workspace).secret('organiser_key')}"
    )


def current_address(workspace: Workspace) -> str:
    """That of a running server, else the one that `cfvqa serve` would take."""
    return server_address(workspace) or base_url("127.0.0.1", FIRST_PORT)


def public_url() -> str:
    return os.environ.get("CFVQA_PUBLIC_URL", "").rstrip("/")


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ip_address(host or "").is_loopback
    except ValueError:
        return False


def base_url(host: str | None, port: int) -> str:
    """The address to put in links, for a server bound to `host`."""
    if is_loopback(host):
        host = "localhost" if host == "127.0.0.1" else host
    elif host in (None, "0.0.0.0", "::"):
        host = _own_address()
    return public_url() or (
        f"http://[{host}]:{port}" if ":" in str(host) else f"http://{host}:{port}"
    )


def _own_address() -> str:
    import psutil

    cards = psutil.net_if_stats()
    addresses = [
        each.address
        for card, found in psutil.net_if_addrs().items()
        for each in found
        if each.family == socket.AF_INET
        and card in cards
        and cards[card].isup
        and not card.startswith(("docker", "br-", "veth", "vmnet", "virbr"))
    ]
    usable = (
        a for a in addresses if not (ip_address(a).is_loopback or ip_address(a).is_link_local)
    )
    return next(usable, socket.gethostname())
