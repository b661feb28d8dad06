"""A rectangle of pixels."""

from dataclasses import dataclass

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
