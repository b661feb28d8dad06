"""Attention that needs no look inside the model."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product, starmap

import cv2
import numpy as np
from PIL import Image

from cfvqa_core.base.region import Box, Region
from cfvqa_core.models.inpainting.inpainter import smooth_fill
from cfvqa_core.models.inpainting.patches import add_texture
from cfvqa_core.models.vqa.answer import Answer, after_thought

GRID = 48
AREA = 0.196  # of the image, so that a window is as large as a box may be
SIDE = AREA**0.5
CENTRES = (SIDE / 2, 0.5, 1 - SIDE / 2)
ASPECTS = (1, 0.45, 2.2, 0.22, 4.5)  # width to height, of the windows that take a closer look
SURE = 0.6  # a changed answer with this lead needs no closer look
UNMOVED = 0.08  # nor does one that no window shakes by this share of its confidence
REWORDED = 0.05  # the same answer in other words: a slight sign that the model looked there
OCCLUSION_LOOKS = len(CENTRES) ** 2 + len(ASPECTS)  # at most

Same = Callable[[Answer, Answer], bool]


@dataclass(frozen=True)
class _Window:
    """Its centre as shares of the image; it is shifted inside where it would stick out."""

    x: float
    y: float
    aspect: float = 1

    def box(self, width: int, height: int) -> Box:
        across = max(1, round(width * SIDE * self.aspect**0.5))
        down = max(1, round(height * SIDE / self.aspect**0.5))
        left = min(max(round(self.x * width - across / 2), 0), width - across)
        top = min(max(round(self.y * height - down / 2), 0), height - down)
        return Box(left, top, left + across, top + down)


def same_words(first: Answer, second: Answer) -> bool:
    """It also stands for the judge where a model is asked with none at hand."""
    words = [after_thought(each.answer).casefold().rstrip(".").split() for each in (first, second)]
    return words[0] == words[1]


def occlusion_map(
    size: tuple[int, int],
    before: Answer,
    without: Callable[[Box, str], tuple[Answer, float | None]],
    same: Same = same_words,
) -> np.ndarray:
    """Hide nine overlapping windows in turn, then other shapes where the answer gave way most.

    `without` gives the answer with a box hidden, and the confidence that is left in an earlier one.
    """

    def harm(window: _Window) -> float:
        """The share of confidence lost; if the answer changes, 1 and the new answer's lead."""
        after, left = without(window.box(*size), before.answer)
        if after.failure:
            return 0
        if same(before, after):
            lost = 1 - (after.confidence or 1) / (before.confidence or 1)
            return max(lost, 0 if same_words(before, after) else REWORDED)
        confidence = after.confidence or 1
        return 1 + (confidence if left is None else max(0, 1 - left / confidence))

    harms = {window: harm(window) for window in starmap(_Window, product(CENTRES, repeat=2))}
    for aspect in ASPECTS:
        worst = max(harms.values())
        if worst >= 1 + SURE or (worst < UNMOVED and before.confidence is not None):
            break
        closer = _Window(*_focus(harms), aspect)
        harms[closer] = harm(closer)
    # The worst window stands out, or a box could fall between two windows and hide neither.
    harms[max(harms, key=harms.__getitem__)] *= 3
    return _spread(harms)


def hidden(image: Image.Image, box: Box) -> Image.Image:
    """Textured, since a blank patch can itself sway a model."""
    hole = Region.of_box(box, image.size)
    rough = smooth_fill(np.asarray(image, np.float32) / 255, ~hole.mask)
    filled = add_texture(rough, hole, hole, max(image.size))
    return Image.fromarray((filled.clip(0, 1) * 255 + 0.5).astype(np.uint8))


def _focus(harms: dict[_Window, float]) -> tuple[float, float]:
    """The centre of the harm done by the worst window and those that overlap it."""
    worst = max(harms, key=harms.__getitem__).box(GRID, GRID)
    near = [window for window in harms if window.box(GRID, GRID).overlap(worst)]
    x, y = np.average([(w.x, w.y) for w in near], 0, [harms[w] + 1e-9 for w in near])
    return float(x), float(y)


def _spread(harms: dict[_Window, float]) -> np.ndarray:
    """Each cell takes the harm of the worst window over it, and a little of the others'."""
    layers = np.zeros((len(harms), GRID, GRID), np.float32)
    for layer, (window, harm) in zip(layers, harms.items(), strict=True):
        layer[window.box(GRID, GRID).slices] = harm
    return cv2.GaussianBlur(layers.max(0) + 0.3 * layers.mean(0), (0, 0), 1)
