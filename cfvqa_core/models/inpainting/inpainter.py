"""Inpainters that need no weights of ours, and what every inpainter promises.

Only the region changes, and its old pixels play no part.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field

import cv2
import numpy as np
from PIL import Image

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.region import Box, Region

RELAXATIONS = 12
# Values travel further sideways than up or down, since horizons, walls and table edges do.
ACROSS, DOWN = np.array([0.4, 0.2, 0.4]), np.array([0.06, 0.88, 0.06])


@dataclass(frozen=True)
class InpainterInfo:
    name: str
    revision: str
    label: str
    reason: str = field(default="", compare=False)
    """Why `auto` took this one."""
    file: str = ""
    """The user's own weights or `module:function`, if any."""


class Inpainter(ABC):
    def __init__(self, info: InpainterInfo) -> None:
        self.info = info

    def inpaint(self, image: Image.Image, box: Region | Box) -> Image.Image:
        """A new RGB image with the region or box filled in."""
        region = fillable(box, image.size)
        pixels = np.array(image.convert("RGB"))
        pixels[region.mask] = 0
        pixels[region.mask] = self._fill(pixels, region)[region.mask]
        return Image.fromarray(pixels)

    @abstractmethod
    def _fill(self, pixels: np.ndarray, region: Region) -> np.ndarray:
        """uint8 [H, W, 3] with a blank region, to the same with the region filled."""


class Telea(Inpainter):
    """A baseline that smears the region's edges inward."""

    def _fill(self, pixels: np.ndarray, region: Region) -> np.ndarray:
        return cv2.inpaint(pixels, region.mask.astype(np.uint8), 3, cv2.INPAINT_TELEA)


class Smooth(Inpainter):
    """No texture at all, and so unlike any other fill. It serves as a control."""

    def __init__(self) -> None:
        super().__init__(InpainterInfo("smooth", "1", "A smooth fill"))

    def _fill(self, pixels: np.ndarray, region: Region) -> np.ndarray:
        return np.rint(smooth_fill(pixels.astype(np.float32), ~region.mask)).clip(0, 255)


class Function(Inpainter):
    """The user's own. It takes an RGB image, and a grey mask that is white where it must fill."""

    def __init__(self, info: InpainterInfo, function: Callable[..., object]) -> None:
        super().__init__(info)
        self._function = function

    def _fill(self, pixels: np.ndarray, region: Region) -> np.ndarray:
        name, mask = self.info.file, Image.fromarray(region.mask).convert("L")
        try:
            filled = self._function(Image.fromarray(pixels), mask)
        except (Exception, SystemExit) as error:
            raise UserError(
                f"The inpainter {name} failed: {error!r:.200}. Fix it. It is given (image, mask)."
            ) from error
        if not isinstance(filled, Image.Image):
            raise UserError(f"The inpainter {name} gave {filled!r:.60}. Return a PIL image.")
        # Diffusion models work at a size of their own.
        return np.asarray(filled.convert("RGB").resize(region.size, Image.Resampling.LANCZOS))


def fillable(part: Region | Box, size: tuple[int, int]) -> Region:
    """The part as a region of an image of (width, height), unless it cannot be filled."""
    image = f"{size[0]} by {size[1]} image"
    if isinstance(part, Box):
        whole = Box(0, 0, *size)
        if part.width <= 0 or part.height <= 0 or whole.overlap(part) != part.area or part == whole:
            raise UserError(f"{part} must lie inside the {image} and leave some of it.")
        return Region.of_box(part, size)
    if not isinstance(part, Region):
        raise UserError("Say what to fill with a Box, or with a mask as Region(mask).")
    if part.size != size:
        raise UserError(
            f"The region's mask has the shape {part.mask.shape}, "
            f"but that of a {image} must be {size[::-1]}: its height, then its width."
        )
    if part.area == 0:
        raise UserError("The region is empty. Mark at least one pixel to fill.")
    if part.area == part.mask.size:
        raise UserError("The region covers the whole image. Leave some of it to fill from.")
    return part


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
