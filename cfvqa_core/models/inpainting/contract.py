"""What every inpainter promises: only the region changes, and its old pixels play no part."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field

import numpy as np
from PIL import Image

from cfvqa_core.base.box import Box
from cfvqa_core.base.errors import UserError
from cfvqa_core.base.region import Region


@dataclass(frozen=True)
class InpainterInfo:
    name: str
    revision: str
    label: str
    reason: str = field(default="", compare=False)
    """Why `auto` took this one."""
    file: str = ""
    """The user's own weights, if any."""
    shapes_revision: str = ""
    """Names what fills regions other than boxes, where that is not what `revision` names."""

    def revision_for(self, region: Region) -> str:
        return self.revision if region.is_box else self.shapes_revision or self.revision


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
