"""The built-in inpainter: our GAN lays out the hole, and patches from the photo give it texture."""

import cv2
import numpy as np
import torch

from cfvqa_core.base.box import Box
from cfvqa_core.models.inpainting.catalogue import BUILTIN_WEIGHTS
from cfvqa_core.models.inpainting.contract import Inpainter, InpainterInfo
from cfvqa_core.models.inpainting.generator import (
    generator_input,
    load_generator,
    surroundings,
)
from cfvqa_core.models.inpainting.patches import add_texture


class Model(Inpainter):
    def __init__(self, info: InpainterInfo) -> None:
        super().__init__(info)
        self._generator = load_generator(info.file or BUILTIN_WEIGHTS).eval()

    @torch.no_grad()
    def lay_out(self, pixels: np.ndarray, box: Box) -> np.ndarray:
        """The generator's own fill, enlarged: float32 [H, W, 3] in 0..1."""
        values = pixels.astype(np.float32) / 255
        view = surroundings(box, pixels.shape[1], pixels.shape[0])
        small = (
            self._generator(generator_input(values, box, view)[None])[0].permute(1, 2, 0).numpy()
        )
        laid = np.zeros_like(values)
        laid[view.slices] = cv2.resize(
            small, (view.width, view.height), interpolation=cv2.INTER_CUBIC
        )
        values[box.slices] = laid[box.slices].clip(0, 1)
        return values

    def _fill(self, pixels: np.ndarray, box: Box) -> np.ndarray:
        textured = add_texture(self.lay_out(pixels, box), box)
        return np.asarray(textured.clip(0, 1) * 255 + 0.5, dtype=np.uint8)
