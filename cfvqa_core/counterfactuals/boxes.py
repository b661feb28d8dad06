"""Find the most, middling and least attended boxes of a heatmap."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.region import Box, Region

SMALLEST, LARGEST = 0.10, 0.20  # of the image's area
THRESHOLDS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8)  # of the smoothed map's range
SMOOTHING = 0.06  # of each side
FAINT = 0.4  # of the map's mean; area that is less attended than this counts against a box
STRETCHES = (1, 1.25, 0.8, 1.5, 0.67, 2, 0.5, 3, 0.33)


@dataclass(frozen=True)
class Boxes:
    max: Box
    mid: Box
    min: Box


def find_boxes(heatmap: np.ndarray) -> Boxes:
    """Three boxes of about equal area on an [H, W] map, each 10% to 20% of its area."""
    values = np.nan_to_num(np.asarray(heatmap, np.float64), posinf=0, neginf=0)
    if values.ndim != 2 or values.size < 10:
        raise UserError(
            f"A heatmap is a 2-D array of at least 10 values; this one is {values.shape}."
        )
    values = values / (np.abs(values).max() or 1)
    values = (values - values.min()) / (np.ptp(values) or 1)
    most = _hottest_box(values)
    least = _coolest_window(values, most, avoid=[most])
    return Boxes(max=most, mid=_coolest_window(values, most, avoid=[most, least]), min=least)


def box_regions(heatmap: np.ndarray) -> dict[str, Region]:
    """The max, mid and min box of a heatmap of the image's size."""
    size = heatmap.shape[1], heatmap.shape[0]
    return {rank: Region.of_box(box, size) for rank, box in vars(find_boxes(heatmap)).items()}


def _hottest_box(values: np.ndarray) -> Box:
    """The best of the hottest regions at several thresholds, at their own size or the largest."""
    height, width = values.shape
    smooth = cv2.GaussianBlur(
        values.astype(np.float32), (0, 0), SMOOTHING * width, sigmaY=SMOOTHING * height
    )
    levels = smooth.min() + np.array(THRESHOLDS) * np.ptp(smooth)
    regions = [_hottest_region(values, smooth >= level) for level in levels]
    boxes = [
        _fit(region, area, width, height)
        for region in regions
        for area in (region.area, values.size)
    ]
    faint = FAINT * values.mean()
    return max(boxes, key=lambda box: values[box.slices].sum() - faint * box.area)


def _hottest_region(values: np.ndarray, above: np.ndarray) -> Box:
    """The bounds of the connected region of `above` that holds most attention."""
    _, labels, bounds, _ = cv2.connectedComponentsWithStats(above.astype(np.uint8))
    held = np.bincount(labels[above], values[above])[1:]
    left, top, across, down = (int(value) for value in bounds[1 + held.argmax(), :4])
    return Box(left, top, left + across, top + down)


def _fit(box: Box, area: int, width: int, height: int) -> Box:
    """Scale about the centre towards `area`, within the size limits, and shift inside the image."""
    least, most = math.ceil(width * height * SMALLEST), math.floor(width * height * LARGEST)
    area = min(max(area, least), most)
    # Of all widths that have a height within the limits, take the nearest to the box's shape.
    widths = np.arange(1, width + 1)
    lowest, highest = -(-least // widths), np.minimum(most // widths, height)
    ideal = box.width * (area / box.area) ** 0.5
    across = int(widths[np.where(lowest <= highest, np.abs(widths - ideal), np.inf).argmin()])
    down = int(np.clip(round(area / across), lowest[across - 1], highest[across - 1]))
    left = min(max(round((box.left + box.right - across) / 2), 0), width - across)
    top = min(max(round((box.top + box.bottom - down) / 2), 0), height - down)
    return Box(left, top, left + across, top + down)


def _coolest_window(values: np.ndarray, like: Box, avoid: list[Box]) -> Box:
    """The least attended window of `like`'s area that is clear of `avoid`, or overlaps it least.

    It has `like`'s shape unless only a flatter or a narrower one fits.
    """
    height, width = values.shape
    table, found = cv2.integral(values), []
    for stretch in STRETCHES:
        across = min(max(round(like.width * stretch), -(-like.area // height)), width)
        shape = Box(0, 0, across, max(1, round(like.area / across)))
        shape = _fit(shape, shape.area, width, height)
        down, across = shape.height, shape.width
        sums = table[down:, across:] - table[:-down, across:]
        sums += table[:-down, :-across] - table[down:, :-across]
        tops, lefts = np.arange(sums.shape[0]), np.arange(sums.shape[1])
        overlap = np.zeros(sums.shape, int)
        for box in avoid:
            rows = np.minimum(tops + down, box.bottom) - np.maximum(tops, box.top)
            columns = np.minimum(lefts + across, box.right) - np.maximum(lefts, box.left)
            overlap += np.outer(rows.clip(0), columns.clip(0))
        best = np.where(overlap == overlap.min(), sums.round(6), np.inf).argmin()
        top, left = divmod(int(best), sums.shape[1])
        found.append((overlap.min(), Box(left, top, left + across, top + down)))
        if not overlap.min():
            break
    return min(found, key=lambda each: each[0])[1]
