"""Round patches, which stand in where a photo has too few objects."""

import cv2
import numpy as np

from cfvqa_core.base.region import Region
from cfvqa_core.counterfactuals.record import Subject

AREA = 0.04  # of the image


def coolest_patch(values: np.ndarray, avoid: Region) -> Subject:
    """The patch with the lowest sum of [H, W] `values`, among those that overlap `avoid` least."""
    height, width = values.shape
    radius = max(1, min(round((AREA * values.size / np.pi) ** 0.5), (min(width, height) - 1) // 2))
    window = (2 * radius + 1,) * 2
    inner = (
        slice(radius, max(height - radius, radius + 1)),
        slice(radius, max(width - radius, radius + 1)),
    )
    sums = cv2.boxFilter(values.astype(np.float64), -1, window, normalize=False)[inner]
    overlaps = cv2.boxFilter(avoid.mask.astype(np.float64), -1, window, normalize=False)[inner]
    best = np.where(overlaps <= overlaps.min() + 0.5, sums, np.inf).argmin()
    y, x = divmod(int(best), sums.shape[1])
    mask = cv2.circle(np.zeros(values.shape, np.uint8), (x + radius, y + radius), radius, (1,), -1)
    return Subject(Region(mask))
