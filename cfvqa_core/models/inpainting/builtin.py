"""The built-in inpainter: our GAN lays out the hole, and patches from the photo give it texture."""

import cv2
import numpy as np
import torch

from cfvqa_core.base.box import Box
from cfvqa_core.base.region import Region
from cfvqa_core.models.inpainting.catalogue import builtin_weights
from cfvqa_core.models.inpainting.clusters import clusters
from cfvqa_core.models.inpainting.contract import Inpainter, InpainterInfo
from cfvqa_core.models.inpainting.generator import (
    Generator,
    generator_input,
    load_generator,
    surroundings,
    widened,
)
from cfvqa_core.models.inpainting.patches import add_texture
from cfvqa_core.models.inpainting.tuning import BOXES, SHAPES, Tuning

LEAST_REACH = 40  # pixels


class Model(Inpainter):
    def __init__(self, info: InpainterInfo) -> None:
        super().__init__(info)
        boxes, shapes = builtin_weights(info.file)
        self._for_boxes = load_generator(boxes).eval(), BOXES
        self._for_shapes = load_generator(shapes).eval(), SHAPES

    def _fill(self, pixels: np.ndarray, region: Region) -> np.ndarray:
        generator, tuning = self._for_boxes if region.is_box else self._for_shapes
        blanked = pixels.astype(np.float32) / 255
        values, holes = blanked.copy(), clusters(region)
        for hole in holes:
            view = surroundings(hole.box, region.size, tuning.context)
            layout = _lay_out(generator, blanked, region, view)
            values[hole.mask] = layout[hole.mask[view.slices]]
        for hole in holes:
            _texture(values, hole, region, tuning)
        return np.asarray(values.clip(0, 1) * 255 + 0.5, dtype=np.uint8)


@torch.no_grad()
def _lay_out(generator: Generator, blanked: np.ndarray, region: Region, view: Box) -> np.ndarray:
    """The generator's own fill of the view, enlarged: float32 [h, w, 3] in 0..1."""
    inputs = generator_input(blanked, region, view)[None]
    small = generator(inputs)[0].permute(1, 2, 0).numpy()
    return cv2.resize(small, (view.width, view.height), interpolation=cv2.INTER_CUBIC).clip(0, 1)


def _texture(values: np.ndarray, hole: Region, region: Region, tuning: Tuning) -> None:
    """Texture one of the region's holes, in place, with patches from near it."""
    reach = max(LEAST_REACH, tuning.reach * hole.area**0.5)
    margin = round(min(reach, max(region.size)))
    near = widened(hole.box, region.size, margin, margin).slices
    values[near] = add_texture(
        values[near], Region(hole.mask[near]), Region(region.mask[near]), tuning
    )
