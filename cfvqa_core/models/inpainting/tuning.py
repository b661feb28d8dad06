"""The built-in inpainter's settings, for boxes and for other shapes."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    """A hole's size is the square root of its area."""

    context: float
    """How much the generator sees on each side of a hole, as a share of the hole's box."""
    reach: float
    """How far from a hole its patches may come, as a multiple of its size."""
    coarsest_hole: int
    """The hole's size in pixels at the scale where patches are first sought."""
    layout_weight: float
    """How firmly the search is held to the generator's colours, from 0 to 1."""
    final_layout_weight: float
    """How far the finished patches are moved to those colours, from 0 to 1."""
    layout_blur: float
    """The width, in pixels of the coarsest scale, over which those colours are averaged."""
    detail_weight: float
    """How much it counts that a patch is as busy as the hole's surroundings."""
    patch_spread: float
    """How widely a patch blends with its neighbours, as a share of its side."""
    seam: float
    """How far into a hole the mismatch at its edge is spread, as a share of its size."""


# A change here changes every box fill, and a study built before it would be rebuilt as a copy.
BOXES = Tuning(
    context=0.6,
    reach=math.inf,
    coarsest_hole=50,
    layout_weight=0.3,
    final_layout_weight=0.3,
    layout_blur=3.0,
    detail_weight=4.0,
    patch_spread=0.3,
    seam=0.1,
)
SHAPES = Tuning(
    context=0.3,
    reach=1.0,
    coarsest_hole=50,
    layout_weight=0.6,
    final_layout_weight=0.15,
    layout_blur=3.0,
    detail_weight=4.0,
    patch_spread=0.35,
    seam=0.1,
)
