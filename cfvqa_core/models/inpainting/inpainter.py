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
from cfvqa_core.models.inpainting.smooth import smooth_fill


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
