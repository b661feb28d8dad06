"""Tell skin by its colour. Hue and saturation vary little between light and dark skin."""

import cv2
import numpy as np

REDDEST, YELLOWEST = -25, 50  # degrees of hue
PALEST, DEEPEST = 0.08, 0.72  # saturation
# Where nobody was detected, wood and fur are likelier, so only the commonest tones count.
COMMON_HUES, COMMON_SATURATIONS = (5, 40), (0.18, 0.68)


def may_be_skin(pixels: np.ndarray) -> np.ndarray:
    """A boolean [H, W] from RGB [H, W, 3]: any colour that skin takes in ordinary light."""
    return _within(pixels, (REDDEST, YELLOWEST), (PALEST, DEEPEST))


def looks_like_skin(pixels: np.ndarray) -> np.ndarray:
    return _within(pixels, COMMON_HUES, COMMON_SATURATIONS)


def _within(
    pixels: np.ndarray, hues: tuple[float, float], saturations: tuple[float, float]
) -> np.ndarray:
    values = pixels.astype(np.float32) / 255
    hue, saturation, value = cv2.split(cv2.cvtColor(values, cv2.COLOR_RGB2HSV))
    hue = (hue + 180) % 360 - 180
    found = (hues[0] <= hue) & (hue <= hues[1]) & (value > 0.1)
    found &= (saturations[0] <= saturation) & (saturation <= saturations[1])
    return cv2.medianBlur(found.astype(np.uint8), 5) > 0
