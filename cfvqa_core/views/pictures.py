"""A study's images with lines about them, and the outlines of what was edited."""

from collections.abc import Sequence
from dataclasses import dataclass

from cfvqa_core.base.box import Polygon
from cfvqa_core.base.markup import data_url, render
from cfvqa_core.study.episodes import Panel


@dataclass(frozen=True)
class Picture:
    image: bytes | None
    title: str
    notes: tuple[str, ...] = ()
    outline: Sequence[Polygon] = ()

    @property
    def address(self) -> str:
        return data_url(self.image) if self.image else ""

    @property
    def outline_address(self) -> str:
        return outline_image(self.outline)


def corners(box: tuple[float, float, float, float]) -> Polygon:
    left, top, right, bottom = box
    return (left, top), (right, top), (right, bottom), (left, bottom)


def panel_outline(panel: Panel) -> Sequence[Polygon]:
    """The edge of what was edited, if anything was."""
    if panel.edit:
        return panel.edit.outline
    return [corners(panel.box)] if panel.box else []


def outline_image(polygons: Sequence[Polygon]) -> str:
    """The address of an SVG image, since Streamlit strips SVG that is written into a page."""
    if not polygons:
        return ""
    drawing = render("views/templates/outline.svg", polygons=polygons)
    return data_url(drawing.encode(), "image/svg+xml")
