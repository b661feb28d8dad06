"""Attention that is blind to the image: the placebo."""

import cv2
import numpy as np
from PIL import Image

from cfvqa_core.base.hashes import digest

GRID = 48


def random_map(image: Image.Image, question: str) -> np.ndarray:
    """A spot anywhere on faint noise: the same for the same input, and blind to what it shows."""
    rng = np.random.default_rng(int(digest(image.tobytes(), question), 16))
    noise = cv2.resize(rng.random((6, 6)), (GRID, GRID))
    x, y = rng.uniform(0.18, 0.82, 2)
    rows, columns = (np.mgrid[:GRID, :GRID] + 0.5) / GRID
    spot = np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / (2 * rng.uniform(0.14, 0.19) ** 2))
    return np.asarray(np.where(spot > 0.3, spot, 0.25 * noise))
