"""The browser components, whose scripts and styles are in browser/."""

import base64
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st

from cfvqa_core.box import Box
from cfvqa_core.storage import data_url

MIN_BOX = 8  # pixels


@cache
def source(name: str) -> str:
    return (Path(__file__).with_name("browser") / name).read_text(encoding="utf-8")


@cache
def _component(name: str, scripts: tuple[str, ...], style: str) -> Any:
    """Scripts are joined into one module, since a component cannot import its neighbours."""
    return st.components.v2.component(name, js="\n".join(map(source, scripts)), css=source(style))


def participant() -> None:
    """The whole visit. It talks to the routes, so Streamlit's connection may come and go."""
    st.html(f"<style>{source('bare_page.css')}</style>")
    scripts = ("dom.js", "connection.js", "screens.js", "participant.js")
    _component("participant", scripts, "participant.css")(key="participant")


def drag_box(image: bytes, size: tuple[int, int], key: str) -> Box | None:
    """The box that the user last dragged on an image."""
    before: Mapping[str, Any] = st.session_state.get(key) or {}
    data = {"image": data_url(image), "box": before.get("box")}
    mount = _component("drag_box", ("dom.js", "drag_box.js"), "tools.css")
    if not (shares := mount(key=key, data=data, on_box_change=lambda: None).box):
        return None
    box = Box(
        *(round(min(max(share, 0), 1) * side) for share, side in zip(shares, size * 2, strict=True))
    )
    return box if min(box.width, box.height) >= MIN_BOX else None


def brush(image: bytes, item: str) -> tuple[str, bytes | int] | None:
    """When the user acts: the item that was showing, and a PNG to save or a step to move by."""
    mount = _component("brush", ("dom.js", "brush.js"), "tools.css")
    done = mount(
        key="brush", data={"image": data_url(image), "item": item}, on_done_change=lambda: None
    ).done
    if not done:
        return None
    if "png" in done:
        return done["item"], base64.b64decode(done["png"].split(",")[1])
    return done["item"], int(done["move"])
