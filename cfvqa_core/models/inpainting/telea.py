"""OpenCV's Telea method: a baseline that smears the box's edges inward."""

import cv2
import numpy as np

from cfvqa_core.base.box import Box
from cfvqa_core.models.inpainting.contract import Inpainter


class Model(Inpainter):
    def _fill(self, pixels: np.ndarray, box: Box) -> np.ndarray:
        hole = np.zeros(pixels.shape[:2], np.uint8)
        hole[box.slices] = 255
        return cv2.inpaint(pixels, hole, 3, cv2.INPAINT_TELEA)
