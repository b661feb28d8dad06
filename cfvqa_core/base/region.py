"""A part of an image: a box, or a region of any shape."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.hashes import digest

Polygon = tuple[tuple[float, float], ...]
"""Corners as (x, y) shares of an image."""


@dataclass(frozen=True)
class Box:
    """Pixel coordinates; `right` and `bottom` are excluded."""

    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def of_fractions(
        cls, shares: tuple[float, float, float, float], size: tuple[int, int]
    ) -> "Box":
        """From left, top, right and bottom as shares of an image's (width, height)."""
        return cls(*(round(share * side) for share, side in zip(shares, size * 2, strict=True)))

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def area(self) -> int:
        return self.width * self.height

    @property
    def slices(self) -> tuple[slice, slice]:
        """Rows and columns, for indexing an array."""
        return slice(self.top, self.bottom), slice(self.left, self.right)

    def overlap(self, other: "Box") -> int:
        """The number of pixels in both boxes."""
        width = min(self.right, other.right) - max(self.left, other.left)
        height = min(self.bottom, other.bottom) - max(self.top, other.top)
        return max(width, 0) * max(height, 0)

    def fractions(self, size: tuple[int, int]) -> tuple[float, float, float, float]:
        """Left, top, right and bottom as shares of an image's (width, height)."""
        width, height = size
        across = (self.left / width, self.right / width)
        down = (self.top / height, self.bottom / height)
        return round(across[0], 4), round(down[0], 4), round(across[1], 4), round(down[1], 4)


class Region:
    """The true pixels of a boolean [H, W] mask of the image's size. A box is one kind of region."""

    def __init__(self, mask: ArrayLike) -> None:
        self.mask: np.ndarray = np.array(mask, dtype=bool)
        if self.mask.ndim != 2:
            raise UserError(
                f"A region's mask is a 2-D array of the image's height and width, not {self.mask.shape}."
            )
        self.mask.flags.writeable = False

    @classmethod
    def of_box(cls, box: Box, size: tuple[int, int]) -> "Region":
        """The box on an image of (width, height)."""
        mask = np.zeros(size[::-1], bool)
        mask[box.slices] = True
        return cls(mask)

    @property
    def size(self) -> tuple[int, int]:
        """The image's width and height."""
        return self.mask.shape[1], self.mask.shape[0]

    @cached_property
    def area(self) -> int:
        """In pixels."""
        return int(np.count_nonzero(self.mask))

    @property
    def share(self) -> float:
        """The area as a share of the image's."""
        return self.area / self.mask.size

    @cached_property
    def box(self) -> Box:
        """The smallest box that holds it."""
        if not self.area:
            return Box(0, 0, 0, 0)
        rows, columns = np.flatnonzero(self.mask.any(1)), np.flatnonzero(self.mask.any(0))
        return Box(int(columns[0]), int(rows[0]), int(columns[-1]) + 1, int(rows[-1]) + 1)

    @property
    def is_box(self) -> bool:
        return self.area == self.box.area

    @cached_property
    def key(self) -> str:
        """Names these very pixels. A rectangle goes by its box, which is cheaper than a hash."""
        return str(self.box) if self.is_box else digest(self.size, np.packbits(self.mask).tobytes())

    def overlap(self, other: "Region") -> int:
        """The number of pixels in both regions."""
        if not self.box.overlap(other.box):
            return 0
        window = self.box.slices
        return int(np.count_nonzero(self.mask[window] & other.mask[window]))

    def resized(self, size: tuple[int, int]) -> "Region":
        """For the same image at another width and height. Regions that are apart stay apart."""
        if size == self.size:
            return self
        return Region(np.asarray(Image.fromarray(self.mask).resize(size, Image.Resampling.NEAREST)))

    def __and__(self, other: "Region") -> "Region":
        return Region(self.mask & other.mask)

    def __sub__(self, other: "Region") -> "Region":
        return Region(self.mask & ~other.mask)

    def __or__(self, other: "Region") -> "Region":
        return Region(self.mask | other.mask)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Region) and (self.size, self.key) == (other.size, other.key)

    def __hash__(self) -> int:
        return hash(self.key)

    def __repr__(self) -> str:
        return f"Region({self.area} pixels in {self.box})"
