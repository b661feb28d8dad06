"""The built-in GAN's generator, and the view of a photo that it works on."""

from pathlib import Path

import cv2
import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file
from torch import nn
from torch.nn import functional

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.formats import check_format
from cfvqa_core.base.region import Box, Region
from cfvqa_core.models.inpainting.inpainter import smooth_fill

FORMAT = 1  # of stored weights
SIZE = 96


def surroundings(box: Box, size: tuple[int, int], context: float) -> Box:
    """The box on an image of (width, height), with `context` times its size on each side."""
    across, down = max(8, round(box.width * context)), max(8, round(box.height * context))
    return widened(box, size, across, down)


def widened(box: Box, size: tuple[int, int], across: int, down: int) -> Box:
    """The box with that many more pixels on each side, within an image of (width, height)."""
    width, height = size
    return Box(
        max(box.left - across, 0),
        max(box.top - down, 0),
        min(box.right + across, width),
        min(box.bottom + down, height),
    )


def shrink(pixels: np.ndarray, view: Box) -> np.ndarray:
    """The view of an [H, W, ...] array, at the generator's size."""
    return cv2.resize(pixels[view.slices], (SIZE, SIZE), interpolation=cv2.INTER_AREA)


def generator_input(pixels: np.ndarray, region: Region, view: Box) -> torch.Tensor:
    """[4, SIZE, SIZE]: colours with a smooth fill, then the hole.

    `pixels` is float32 [H, W, 3] in 0..1, and zero in the region.
    """
    hidden = shrink(region.mask.astype(np.float32), view)
    # Along an outline, a cell that is at least half known counts as known.
    small_hole = hidden > (0 if region.is_box else max(0.5, hidden.min()))
    colours = shrink(pixels, view) / np.maximum(1 - hidden, 1e-6)[..., None]
    filled = smooth_fill(colours, ~small_hole)
    stacked = np.dstack([filled, small_hole.astype(np.float32)])
    return torch.from_numpy(stacked).permute(2, 0, 1)


def _layer(inputs: int, outputs: int, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, stride, dilation, dilation, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


class _Block(nn.Module):
    """A residual block with a local, dilated path and a global path through the spectrum."""

    def __init__(self, channels: int, dilation: int) -> None:
        super().__init__()
        half = channels // 2
        self.local = _layer(channels, channels, dilation=dilation)
        self.narrow = nn.Conv2d(channels, half, 1)
        self.spectral = nn.Sequential(
            nn.Conv2d(channels, channels, 1, bias=False), nn.BatchNorm2d(channels), nn.ReLU()
        )
        self.widen = nn.Conv2d(half, channels, 1)
        norm = nn.BatchNorm2d(channels)
        nn.init.constant_(norm.weight, 0.3)
        self.merge = nn.Sequential(nn.Conv2d(channels, channels, 3, padding=1, bias=False), norm)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        spectrum = torch.fft.rfft2(self.narrow(features).float(), norm="ortho")
        parts = self.spectral(torch.cat([spectrum.real, spectrum.imag], 1)).float().chunk(2, 1)
        mixed = torch.fft.irfft2(torch.complex(*parts), features.shape[-2:], norm="ortho")
        return features + self.merge(self.local(features) + self.widen(mixed))


class Generator(nn.Module):
    """A U-Net that corrects the smooth fill: [N, 4, SIZE, SIZE] to [N, 3, SIZE, SIZE] in 0..1."""

    def __init__(self) -> None:
        super().__init__()
        self.down1 = nn.Sequential(nn.PixelUnshuffle(2), _layer(16, 32))
        self.down2 = nn.Sequential(_layer(32, 64, stride=2), _layer(64, 64))
        self.middle = nn.Sequential(
            _layer(64, 128, stride=2),
            *(_Block(128, dilation) for dilation in (1, 2, 3, 2, 1)),
            _layer(128, 64),
        )
        self.up2 = nn.Sequential(_layer(64, 64), _layer(64, 32))
        last = nn.Conv2d(32, 12, 3, padding=1)
        nn.init.zeros_(last.weight)
        self.up1 = nn.Sequential(_layer(32, 32), last, nn.PixelShuffle(2))

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        half = self.down1(inputs * 2 - 1)
        quarter = self.down2(half)
        quarter = quarter + _double(self.middle(quarter))
        correction = self.up1(half + _double(self.up2(quarter)))
        return inputs[:, :3] + inputs[:, 3:] * correction * 0.5


def load_generator(path: Path | str) -> Generator:
    generator = Generator()
    try:
        with safe_open(path, "pt") as file:
            check_format(int(file.metadata()["format"]), FORMAT, path)
        generator.load_state_dict(load_file(path))
    except (SafetensorError, RuntimeError, KeyError, TypeError, ValueError) as error:
        raise UserError(f"{path} was not written by `cfvqa train-inpainter`.") from error
    return generator


def _double(features: torch.Tensor) -> torch.Tensor:
    return functional.interpolate(features, scale_factor=2.0, mode="bilinear")
