"""Trace a region's edge."""

import cv2

from cfvqa_core.base.box import Polygon
from cfvqa_core.base.region import Region

TOLERANCE = 0.003  # of the image's long side


def outline(region: Region) -> tuple[Polygon, ...]:
    """A simplified polygon for each piece and each hole, as (x, y) shares of the image."""
    if region.is_box:
        left, top, right, bottom = region.box.fractions(region.size)
        return (((left, top), (right, top), (right, bottom), (left, bottom)),)
    width, height = region.size
    edges, _ = cv2.findContours(region.mask.astype("uint8"), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    simplified = [cv2.approxPolyDP(edge, TOLERANCE * max(width, height), True) for edge in edges]
    return tuple(
        tuple(
            (round((x + 0.5) / width, 4), round((y + 0.5) / height, 4))
            for x, y in corners[:, 0].tolist()
        )
        for corners in simplified
        if len(corners) >= 3
    )
