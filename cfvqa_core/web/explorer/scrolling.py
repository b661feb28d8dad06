"""Bring the top of a page into view."""

from cfvqa_core.web.components import component


def scroll_to_top_on_change(value: str) -> None:
    component("scroll", "explorer", ("scroll.js",), "canvas.css")(
        key="scroll", data={"value": value}
    )
