"""Outline everything that stands out in a photo, whatever is asked about it."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np
from PIL import Image

from cfvqa_core.models.segmenting.contract import BACKDROPS, Click, Segment

SPOTS = 8  # places to click, besides the detected objects
SMALL = 96  # the long side at which they are looked for
SURROUNDINGS = 25  # pixels at that size
DISTINCT = 10  # the least distance in Lab from the surroundings
SPACING = 7  # pixels at that size
BACKGROUND = 0.25  # an outline over this share of the image may have objects on it


def unnamed_segments(
    image: Image.Image, named: Sequence[Segment], under: Callable[[Click], list[Segment]]
) -> list[Segment]:
    """Click where the colour differs most from its surroundings, outside what is outlined so far."""
    contrast, found = _contrast(image), []
    height, width = contrast.shape

    def cover(segment: Segment) -> None:
        if segment.region.share < BACKGROUND or segment.label not in {"", *BACKDROPS}:
            small = cv2.resize(segment.region.mask.astype(np.uint8), (width, height))
            contrast[cv2.dilate(small, np.ones((3, 3), np.uint8)) > 0] = 0

    for segment in named:
        cover(segment)
    for _ in range(SPOTS):
        _, peak, _, (x, y) = cv2.minMaxLoc(contrast)
        if peak < DISTINCT:
            break
        readings = under(Click((x + 0.5) / width, (y + 0.5) / height))
        found += readings
        cover(max(readings, key=lambda each: each.score))
        cv2.circle(contrast, (x, y), SPACING, (0,), cv2.FILLED)
    return found


def _contrast(image: Image.Image) -> np.ndarray:
    small = image.copy()
    small.thumbnail((SMALL, SMALL))
    lab = cv2.cvtColor(np.asarray(small), cv2.COLOR_RGB2LAB)
    difference = lab.astype(np.float32) - cv2.medianBlur(lab, SURROUNDINGS)
    difference[..., 0] *= 0.4  # OpenCV stretches lightness from 100 to 255
    # Blurred, the middle of a patch outweighs its edge, and lines and specks fade.
    return np.linalg.norm(cv2.GaussianBlur(difference, (0, 0), 1.5), axis=2)
