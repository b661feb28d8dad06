"""Draw a heatmap over its image."""

import cv2
import numpy as np
from PIL import Image

from cfvqa_core.datasets.images import decode, encode


def draw_heatmap(image: bytes, heatmap: np.ndarray) -> bytes:
    """The image, dimmed, under the heatmap in a palette that gets brighter with attention."""
    heat = (heatmap - heatmap.min()) / (np.ptp(heatmap) or 1)
    colours = cv2.applyColorMap((heat**0.6 * 255).astype(np.uint8), cv2.COLORMAP_INFERNO)[..., ::-1]
    grey = np.asarray(decode(image).convert("L"))[..., None]
    return encode(Image.fromarray((0.42 * grey + 0.58 * colours).astype(np.uint8)))
