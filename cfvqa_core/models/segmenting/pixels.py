"""Prepare an image as both networks expect it. Their own processors would need torchvision."""

import numpy as np
import torch
from PIL import Image

MEAN, SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # ImageNet's


def network_input(image: Image.Image, size: tuple[int, int]) -> torch.Tensor:
    """float32 [1, 3, height, width], with channels last in memory, where convolutions are fastest."""
    values = np.asarray(image.resize(size, Image.Resampling.BILINEAR), np.float32) / 255
    normalised = (values - np.array(MEAN, np.float32)) / np.array(SPREAD, np.float32)
    return torch.from_numpy(normalised)[None].permute(0, 3, 1, 2)
