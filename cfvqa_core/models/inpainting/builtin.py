"""The built-in inpainter: our GAN lays out the hole, and patches from the photo give it texture."""

import cv2
import numpy as np
import torch

from cfvqa_core.base.region import Box, Region
from cfvqa_core.models.inpainting.catalogue import BUILTIN_WEIGHTS
from cfvqa_core.models.inpainting.generator import (
    Generator,
    generator_input,
    load_generator,
    surroundings,
    widened,
)
from cfvqa_core.models.inpainting.inpainter import Inpainter, InpainterInfo
from cfvqa_core.models.inpainting.patches import add_texture

CONTEXT = 0.3  # what the generator sees on each side of a hole, as a share of the hole's box
LEAST_REACH = 40  # pixels from a hole, within which its patches are sought
GAP = 0.03  # of the image's long side: nearer pieces are one cluster
MOST_CLUSTERS = 8  # each costs a pass of the generator


class Model(Inpainter):
    def __init__(self, info: InpainterInfo) -> None:
        super().__init__(info)
        self._generator = load_generator(info.file or BUILTIN_WEIGHTS).eval()

    def _fill(self, pixels: np.ndarray, region: Region) -> np.ndarray:
        blanked = pixels.astype(np.float32) / 255
        values, holes = blanked.copy(), clusters(region)
        for hole in holes:
            view = surroundings(hole.box, region.size, CONTEXT)
            layout = _lay_out(self._generator, blanked, region, view)
            values[hole.mask] = layout[hole.mask[view.slices]]
        for hole in holes:
            _texture(values, hole, region)
        return np.asarray(values.clip(0, 1) * 255 + 0.5, dtype=np.uint8)


@torch.no_grad()
def _lay_out(generator: Generator, blanked: np.ndarray, region: Region, view: Box) -> np.ndarray:
    """The generator's own fill of the view, enlarged: float32 [h, w, 3] in 0..1."""
    inputs = generator_input(blanked, region, view)[None]
    small = generator(inputs)[0].permute(1, 2, 0).numpy()
    return cv2.resize(small, (view.width, view.height), interpolation=cv2.INTER_CUBIC).clip(0, 1)


def _texture(values: np.ndarray, hole: Region, region: Region) -> None:
    """Texture one of the region's holes, in place, with patches from near it."""
    margin = round(max(LEAST_REACH, hole.area**0.5))
    near = widened(hole.box, region.size, margin, margin).slices
    values[near] = add_texture(
        values[near], Region(hole.mask[near]), Region(region.mask[near]), max(region.size)
    )


def clusters(region: Region) -> list[Region]:
    """The groups of its pieces that are filled together."""
    distance = cv2.distanceTransform((~region.mask).astype(np.uint8), cv2.DIST_L2, 3)
    gap = GAP * max(region.size)
    while True:
        count, labels = cv2.connectedComponents((distance <= gap / 2).astype(np.uint8))
        if count - 1 <= MOST_CLUSTERS:
            return [Region(region.mask & (labels == label)) for label in range(1, count)]
        gap *= 1.5
