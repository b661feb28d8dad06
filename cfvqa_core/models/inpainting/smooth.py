"""Spread known values smoothly over a hole."""

import cv2
import numpy as np

RELAXATIONS = 12
# Values travel further sideways than up or down, since horizons, walls and table edges do.
ACROSS, DOWN = np.array([0.4, 0.2, 0.4]), np.array([0.06, 0.88, 0.06])


def smooth_fill(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Push-pull interpolation of float32 [H, W, 3] `values` where bool [H, W] `known` is false."""
    weight = np.repeat(known[..., None], 3, axis=2).astype(np.float32)
    return _spread(values * weight, weight)


def _spread(weighted: np.ndarray, weight: np.ndarray) -> np.ndarray:
    height, width = weight.shape[:2]
    if max(height, width) <= 2:
        mean = weighted.sum((0, 1)) / np.maximum(weight.sum((0, 1)), 1e-8)
        coarse = np.broadcast_to(mean, weighted.shape)
    else:
        smaller, smaller_weight = cv2.pyrDown(weighted), cv2.pyrDown(weight)
        # A cell that is half known counts as known, so that near pixels outweigh far ones.
        gain = 1 / np.maximum(smaller_weight, 0.5)
        coarse = cv2.pyrUp(_spread(smaller * gain, smaller_weight * gain), dstsize=(width, height))
    filled = np.asarray(weighted + (1 - weight) * coarse, dtype=np.float32)
    for _ in range(RELAXATIONS if max(height, width) <= 64 else 0):
        filled = weighted + (1 - weight) * cv2.sepFilter2D(filled, -1, ACROSS, DOWN)
    return filled
