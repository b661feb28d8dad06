"""Grow, tidy, compare and trace regions."""

from collections.abc import Iterable

import cv2
import numpy as np

from cfvqa_core.base.region import Box, Polygon, Region

SPECK = 0.03  # of a region's area; a smaller piece is noise
TOLERANCE = 0.003  # of the image's long side: how far an outline may stray


def nothing(size: tuple[int, int]) -> Region:
    return Region(np.zeros(size[::-1], bool))


def union(regions: Iterable[Region], size: tuple[int, int]) -> Region:
    mask = np.zeros(size[::-1], bool)
    for region in regions:
        mask |= region.mask
    return Region(mask)


def around(region: Region, margin: int) -> Box:
    """The region's box with a margin in pixels, as far as the image goes."""
    box, (width, height) = region.box, region.size
    left, top = max(box.left - margin, 0), max(box.top - margin, 0)
    return Box(left, top, min(box.right + margin, width), min(box.bottom + margin, height))


def disc(radius: int) -> np.ndarray:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2)


def grown(region: Region, pixels: int) -> Region:
    if not region.area:
        return region
    window, mask = around(region, pixels + 1).slices, np.zeros_like(region.mask)
    mask[window] = cv2.dilate(region.mask[window].astype(np.uint8), disc(pixels))
    return Region(mask)


def closed(region: Region, pixels: int) -> Region:
    """With the gaps that are up to twice `pixels` wide filled in."""
    window, mask = around(region, 2 * pixels + 1).slices, np.zeros_like(region.mask)
    part = region.mask[window].astype(np.uint8)
    mask[window] = cv2.morphologyEx(part, cv2.MORPH_CLOSE, disc(pixels))
    return Region(mask)


def without_specks(region: Region, speck: float = SPECK) -> Region:
    if not region.area:
        return region
    window, mask = region.box.slices, np.zeros_like(region.mask)
    _, pieces, sizes, _ = cv2.connectedComponentsWithStats(region.mask[window].astype(np.uint8))
    kept = sizes[:, cv2.CC_STAT_AREA] >= speck * region.area
    mask[window] = np.take(kept, np.asarray(pieces, np.intp)) & region.mask[window]
    return Region(mask)


def without_holes(region: Region, largest: float) -> Region:
    """With each hole filled that is under `largest` times the region's area."""
    mask = region.mask.astype(np.uint8)
    edges, family = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    for at, edge in enumerate(edges):
        is_hole = family[0, at, 3] >= 0
        if is_hole and cv2.contourArea(edge) < largest * region.area:
            cv2.drawContours(mask, [edge], -1, (1,), cv2.FILLED)
    return Region(mask)


def hull(region: Region) -> Region:
    mask = region.mask.astype(np.uint8)
    edges, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return Region(cv2.fillConvexPoly(mask, cv2.convexHull(np.concatenate(edges)), (1,)))


def raggedness(region: Region) -> float:
    """The length of all its edges, over that of its convex hull's."""
    edges, _ = cv2.findContours(
        region.mask.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE
    )
    shortest = cv2.arcLength(cv2.convexHull(np.concatenate(edges)), True)
    return sum(cv2.arcLength(edge, True) for edge in edges) / max(shortest, 1)


def inside(part: Region, whole: Region) -> float:
    """The share of `part` that lies in `whole`."""
    return part.overlap(whole) / max(part.area, 1)


def likeness(first: Region, second: Region) -> float:
    """Intersection over union."""
    both = first.overlap(second)
    return both / max(first.area + second.area - both, 1)


def border_contact(region: Region) -> float:
    """How much of the image's border it runs along, as a share of its own box's perimeter."""
    mask, box = region.mask, region.box
    # Two pixels in, since masks often stop just short of the border.
    inset = min(2, min(mask.shape) - 1)
    sides = mask[inset], mask[-1 - inset], mask[:, inset], mask[:, -1 - inset]
    return sum(int(side.sum()) for side in sides) / max(2 * (box.width + box.height), 1)


def moved(region: Region, across: int, down: int) -> Region:
    """By that many pixels. What passes the image's edge is lost."""
    shift = np.array([[1, 0, across], [0, 1, down]], np.float32)
    return Region(cv2.warpAffine(region.mask.astype(np.uint8), shift, region.size))


def lowest_disc(values: np.ndarray, share: float, avoid: Region) -> Region:
    """The disc of that share of the image with the lowest sum of [H, W] `values`, among those that
    overlap `avoid` least."""
    height, width = values.shape
    radius = max(1, min(round((share * values.size / np.pi) ** 0.5), (min(width, height) - 1) // 2))
    window = (2 * radius + 1,) * 2
    inner = (
        slice(radius, max(height - radius, radius + 1)),
        slice(radius, max(width - radius, radius + 1)),
    )
    sums = cv2.boxFilter(values.astype(np.float64), -1, window, normalize=False)[inner]
    overlaps = cv2.boxFilter(avoid.mask.astype(np.float64), -1, window, normalize=False)[inner]
    best = np.where(overlaps <= overlaps.min() + 0.5, sums, np.inf).argmin()
    y, x = divmod(int(best), sums.shape[1])
    mask = np.zeros(values.shape, np.uint8)
    return Region(cv2.circle(mask, (x + radius, y + radius), radius, (1,), cv2.FILLED))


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
