"""Read a heatmap: whether it says anything, what a region holds of it, and its three boxes."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.region import Box, Region
from cfvqa_core.datasets.images import decode, encode
from cfvqa_core.models.segmenting.segments import Click

NO_SIGNAL = "This map has no signal: it is the same everywhere, so nothing is most attended."
FLAT = 0.01  # of the map's peak; resizing and rounding leave differences smaller than this
PEAKS = 3
PEAK_SPACING = 0.1  # of the long side
SMALLEST, LARGEST = 0.10, 0.20  # of the image's area
THRESHOLDS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8)  # of the smoothed map's range
SMOOTHING = 0.06  # of each side
FAINT = 0.4  # of the map's mean; area that is less attended than this counts against a box
STRETCHES = (1, 1.25, 0.8, 1.5, 0.67, 2, 0.5, 3, 0.33)


def has_signal(heatmap: np.ndarray) -> bool:
    values = np.nan_to_num(np.asarray(heatmap, np.float64), posinf=0, neginf=0)
    return bool(np.ptp(values) > FLAT * np.abs(values).max())


def draw_heatmap(image: bytes, heatmap: np.ndarray) -> bytes:
    """The image, dimmed, under the heatmap in a palette that gets brighter with attention."""
    heat = (heatmap - heatmap.min()) / (np.ptp(heatmap) or 1)
    colours = cv2.applyColorMap((heat**0.6 * 255).astype(np.uint8), cv2.COLORMAP_INFERNO)[..., ::-1]
    grey = np.asarray(decode(image).convert("L"))[..., None]
    return encode(Image.fromarray((0.42 * grey + 0.58 * colours).astype(np.uint8)))


@dataclass(frozen=True)
class Attention:
    """A heatmap at the scene's size that sums to 1."""

    shares: np.ndarray

    @classmethod
    def of(cls, heatmap: np.ndarray, size: tuple[int, int]) -> "Attention":
        finite = np.nan_to_num(np.asarray(heatmap, np.float32), posinf=0, neginf=0)
        values = cv2.resize(finite, size, interpolation=cv2.INTER_AREA).astype(np.float64)
        values -= values.min()
        return cls(values / values.sum() if values.any() else values + 1 / values.size)

    def held(self, region: Region) -> float:
        window = region.box.slices
        return float(self.shares[window].sum(where=region.mask[window]))

    def brightest(self) -> Region:
        """Where it has at least half its peak: on a painted map, the paint."""
        return Region(self.shares >= self.shares.max() / 2)

    def peaks(self) -> list[Click]:
        height, width = self.shares.shape
        spacing = PEAK_SPACING * max(width, height)
        smooth, found = cv2.GaussianBlur(self.shares.astype(np.float32), (0, 0), spacing / 8), []
        for _ in range(PEAKS):
            _, peak, _, (x, y) = cv2.minMaxLoc(smooth)
            if peak > 1.1 / smooth.size:
                found.append(Click((x + 0.5) / width, (y + 0.5) / height))
            cv2.circle(smooth, (x, y), round(spacing), (0,), cv2.FILLED)
        return found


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
