"""Open any photo as upright RGB, and encode the one form that models and participants see."""

import io

import numpy as np
from PIL import Image

from cfvqa_core.datasets.images.colours import in_srgb
from cfvqa_core.datasets.images.opening import SUFFIXES as SUFFIXES
from cfvqa_core.datasets.images.opening import Source, open_image, upright

MIN_SIDE = 32
SIDE = 640
LONGEST_STRIP = 4096  # pixels; a strip that is MIN_SIDE wide cannot be scaled down to SIDE
_LARGEST_MAP = 4096  # pixels across


def load_image(source: Source, side: int = SIDE, min_side: int = MIN_SIDE) -> Image.Image:
    """Upright sRGB without metadata, at most `side` pixels across. Transparency becomes white."""
    image, orientation = open_image(source, max(side, min_side), min_side)
    image = upright(in_srgb(image, keep_alpha=False), orientation)
    scale = min(1, max(side / max(image.size), min_side / min(image.size)))
    width, height = (min(round(length * scale), max(side, LONGEST_STRIP)) for length in image.size)
    if (width, height) != image.size:
        image = image.resize((width, height), Image.Resampling.LANCZOS, reducing_gap=3)
    image.info = {}
    return image


def load_map(source: Source) -> np.ndarray:
    """An attention map of any size or mode as float32 [H, W]: brighter is more attended."""
    image, orientation = open_image(source, SIDE, 1)
    image = in_srgb(image, keep_alpha=True, from_zero=True).convert("LA")
    image.thumbnail((_LARGEST_MAP, _LARGEST_MAP), Image.Resampling.BOX)
    grey, alpha = (np.asarray(band, np.float32) for band in upright(image, orientation).split())
    if not np.ptp(alpha):
        return grey / 255
    if _is_margin(grey, alpha):
        return np.asarray(grey * alpha / 255**2)
    return alpha / 255  # paint on a transparent layer counts by its opacity, whatever its colour


def _is_margin(grey: np.ndarray, alpha: np.ndarray) -> bool:
    """Whether what is transparent only surrounds a picture with its own light and dark."""
    solid = alpha == alpha.max()
    enclosing_area = solid.any(axis=0).sum() * solid.any(axis=1).sum()
    fills_a_rectangle = solid.sum() >= 0.95 * enclosing_area
    return bool((fills_a_rectangle or solid.mean() > 0.5) and np.ptp(grey[solid]) > 16)


def encode(image: Image.Image) -> bytes:
    """Always the same JPEG settings, so that encoding an edit barely moves the rest of it."""
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=85, optimize=True)
    return buffer.getvalue()


def decode(data: bytes) -> Image.Image:
    return Image.open(io.BytesIO(data)).convert("RGB")


def size_of(data: bytes) -> tuple[int, int]:
    return Image.open(io.BytesIO(data)).size


def as_shown(source: Source) -> bytes:
    """The file that participants get and the model is asked about."""
    return encode(load_image(source))
