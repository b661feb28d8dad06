"""Browser components for pointing at an image."""

import base64
from collections.abc import Mapping
from typing import Any

import streamlit as st

from cfvqa_core.base.box import Box
from cfvqa_core.base.markup import data_url
from cfvqa_core.web.components import component

MIN_BOX = 8  # pixels


def drag_box(image: bytes, size: tuple[int, int], key: str) -> Box | None:
    """The box that the user last dragged on an image."""
    before: Mapping[str, Any] = st.session_state.get(key) or {}
    data = {"image": data_url(image), "box": before.get("box")}
    mount = component("drag_box", "explorer", ("drag_box.js",), "tools.css")
    if not (shares := mount(key=key, data=data, on_box_change=lambda: None).box):
        return None
    box = Box(
        *(round(min(max(share, 0), 1) * side) for share, side in zip(shares, size * 2, strict=True))
    )
    return box if min(box.width, box.height) >= MIN_BOX else None


def brush(image: bytes, item: str) -> tuple[str, bytes | int] | None:
    """When the user acts: the item that was showing, and a PNG to save or a step to move by."""
    mount = component("brush", "explorer", ("brush.js",), "tools.css")
    done = mount(
        key="brush", data={"image": data_url(image), "item": item}, on_done_change=lambda: None
    ).done
    if not done:
        return None
    if "png" in done:
        return done["item"], base64.b64decode(done["png"].split(",")[1])
    return done["item"], int(done["move"])
