"""Random holes to train on, shaped like the things that get removed."""

import cv2
import numpy as np

from cfvqa_core.base.region import Region

SIDE = 128  # of the square on which a shape is drawn


def random_hole(size: tuple[int, int], rng: np.random.Generator) -> Region:
    """A region of an image of (width, height)."""
    draw, smallest, largest = _SHAPES[rng.integers(len(_SHAPES))]
    shape = np.zeros((SIDE, SIDE), np.uint8)
    draw(shape, rng)
    side, stretch = rng.uniform(smallest, largest), np.exp(rng.uniform(-0.35, 0.35))
    width, height = size
    across, down = max(1, int(width * side * stretch)), max(1, int(height * side / stretch))
    # Drawn past the edges and pushed back in, since regions often touch them.
    left = int(np.clip(rng.uniform(-0.2, 1.2), 0, 1) * (width - across))
    top = int(np.clip(rng.uniform(-0.2, 1.2), 0, 1) * (height - down))
    mask = np.zeros((height, width), bool)
    drawn = shape[Region(shape).box.slices] * 255
    mask[top : top + down, left : left + across] = cv2.resize(drawn, (across, down)) > 127
    return Region(mask)


def _box(shape: np.ndarray, rng: np.random.Generator) -> None:
    shape[:] = 1


def _lumps(shape: np.ndarray, rng: np.random.Generator) -> None:
    """Overlapping ellipses, like fruit or a resting animal."""
    for _ in range(rng.integers(1, 6)):
        centre, axes = rng.uniform(0.3, 0.7, 2) * SIDE, rng.uniform(0.2, 0.6, 2) * SIDE
        cv2.ellipse(shape, (centre.tolist(), axes.tolist(), rng.uniform(0, 180)), 1, -1)


def _polygon(shape: np.ndarray, rng: np.random.Generator) -> None:
    """Straight sides, like furniture or a vehicle."""
    corners = rng.integers(4, 10)
    angles = (np.arange(corners) + rng.random(corners)) * 2 * np.pi / corners
    reach = rng.uniform(0.25, 0.5, corners) * SIDE
    points = SIDE / 2 + reach[:, None] * np.stack([np.cos(angles), np.sin(angles)], 1)
    cv2.fillPoly(shape, [points.astype(np.int32)], 1)


def _figure(shape: np.ndarray, rng: np.random.Generator) -> None:
    """A body with bent limbs, like a person or a standing animal."""
    centre, axes = (SIDE / 2, SIDE / 2), rng.uniform(0.25, 0.6, 2) * SIDE
    cv2.ellipse(shape, (centre, axes.tolist(), rng.uniform(0, 180)), 1, -1)
    for _ in range(rng.integers(2, 6)):
        joints = np.array([centre, *rng.uniform(0.05, 0.95, (2, 2)) * SIDE], np.int32)
        cv2.polylines(shape, [joints], False, 1, int(rng.integers(8, 18)))


# How to draw each, and the least and most that its side takes of the photo's.
_SHAPES = (
    (_box, 0.14, 0.48),
    (_lumps, 0.15, 0.55),
    (_lumps, 0.3, 0.6),
    (_polygon, 0.15, 0.6),
    (_figure, 0.2, 0.65),
)
