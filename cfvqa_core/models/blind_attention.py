"""Attention that needs no look inside the model."""

from collections.abc import Callable
from itertools import product
from typing import Protocol

import cv2
import numpy as np
from PIL import Image

from cfvqa_core.models.inpainting.smooth import smooth_fill
from cfvqa_core.storage import digest

GRID = 48
WINDOW = 0.44  # of each side, so that a window is as large as a box may be
CENTRES = (WINDOW / 2, 0.5, 1 - WINDOW / 2)


class _Answered(Protocol):
    @property
    def answer(self) -> str: ...
    @property
    def confidence(self) -> float | None: ...


def _bump(x: float, y: float, width: float) -> np.ndarray:
    rows, columns = (np.mgrid[:GRID, :GRID] + 0.5) / GRID
    return np.asarray(np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / (2 * width**2)))


def occlusion_map(image: Image.Image, ask: Callable[[Image.Image], _Answered]) -> np.ndarray:
    """Hide nine overlapping windows in turn, and weigh each by how far the answer gave way."""
    before, pixels = ask(image), np.asarray(image, np.float32)
    harms = {}
    for x, y in product(CENTRES, repeat=2):
        left, right = (round((x + side * WINDOW / 2) * image.width) for side in (-1, 1))
        top, bottom = (round((y + side * WINDOW / 2) * image.height) for side in (-1, 1))
        known = np.ones(pixels.shape[:2], bool)
        known[top:bottom, left:right] = False
        after = ask(
            Image.fromarray(smooth_fill(pixels, known).round().clip(0, 255).astype(np.uint8))
        )
        if after.answer.casefold() != before.answer.casefold():
            harms[x, y] = 1 + (after.confidence or 0)
        else:
            harms[x, y] = max(0, (before.confidence or 0) - (after.confidence or 0))
    # The worst window is doubled, or a box could fall between two windows and hide neither.
    harms[max(harms, key=lambda centre: harms[centre])] *= 2
    return np.asarray(np.max([harm * _bump(*at, 0.2) for at, harm in harms.items()], axis=0))


def random_map(image: Image.Image, question: str) -> np.ndarray:
    """A spot anywhere on faint noise: the same for the same input, and blind to what it shows."""
    rng = np.random.default_rng(int(digest(image.tobytes(), question), 16))
    noise = cv2.resize(rng.random((6, 6)), (GRID, GRID))
    x, y = rng.uniform(0.18, 0.82, 2)
    spot = _bump(x, y, rng.uniform(0.14, 0.19))
    return np.asarray(np.where(spot > 0.3, spot, 0.25 * noise))
