"""OpenCV's Telea method: a baseline that smears the region's edges inward."""

import cv2
import numpy as np

from cfvqa_core.base.region import Region
from cfvqa_core.models.inpainting.contract import Inpainter


class Model(Inpainter):
    def _fill(self, pixels: np.ndarray, region: Region) -> np.ndarray:
        return cv2.inpaint(pixels, region.mask.astype(np.uint8), 3, cv2.INPAINT_TELEA)
