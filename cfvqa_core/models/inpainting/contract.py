"""What every inpainter promises: only the box changes, and its old pixels play no part."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field

import numpy as np
from PIL import Image

from cfvqa_core.base.box import Box
from cfvqa_core.base.errors import UserError


@dataclass(frozen=True)
class InpainterInfo:
    name: str
    revision: str
    label: str
    reason: str = field(default="", compare=False)
    """Why `auto` took this one."""
    file: str = ""
    """The user's own weights, if any."""


class Inpainter(ABC):
    def __init__(self, info: InpainterInfo) -> None:
        self.info = info

    def inpaint(self, image: Image.Image, box: Box) -> Image.Image:
        """A new RGB image with the box filled in."""
        whole = Box(0, 0, *image.size)
        if box.width <= 0 or box.height <= 0 or whole.overlap(box) != box.area or box == whole:
            raise UserError(
                f"{box} must lie inside the {image.width} by {image.height} image and leave some of it."
            )
        pixels = np.array(image.convert("RGB"))
        pixels[box.slices] = 0
        pixels[box.slices] = self._fill(pixels, box)[box.slices]
        return Image.fromarray(pixels)

    @abstractmethod
    def _fill(self, pixels: np.ndarray, box: Box) -> np.ndarray:
        """uint8 [H, W, 3] with a blank box, to the same with the box filled."""
