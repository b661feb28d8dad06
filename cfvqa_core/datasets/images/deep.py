"""Images of more than eight bits, such as scans, which often use little of their range."""

import io
import math
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageFile, TiffImagePlugin

_SAMPLED_PIXELS = 4_000_000
_OUTLIERS = 0.01  # percent at each end, so that a hot pixel does not set the white
_STRIP = 256  # rows


class Levels(NamedTuple):
    """The values that are shown as black and as white."""

    black: float
    white: float

    def apply(self, values: np.ndarray) -> np.ndarray:
        values = np.nan_to_num(np.asarray(values, np.float32), nan=self.black)
        values = values.clip(self.black, self.white) - np.float32(self.black)
        return np.asarray((values * (255 / (self.white - self.black))).round(), np.uint8)


def is_deep_grey(image: Image.Image) -> bool:
    return image.mode.startswith(("I", "F"))


def levels_of_image(image: Image.Image, from_zero: bool) -> Levels:
    step = _step(image.width * image.height)
    size = max(1, image.width // step), max(1, image.height // step)
    return levels_of(np.asarray(image.resize(size, Image.Resampling.NEAREST)), from_zero)


def levels_of(values: np.ndarray, from_zero: bool = False) -> Levels:
    """The range of the bits in use or, if that would look dark or flat, that of the values."""
    values = values[np.isfinite(values)].astype(np.float32)
    values = values.clip(0) if from_zero else values
    if not values.size:
        return Levels(0, 1)
    least, most = float(values.min()), float(values.max())
    full = next((2**bits - 1 for bits in (1, 8, 12, 16) if most < 2**bits), most)
    if least == most:
        return Levels(0, full)
    if from_zero:  # an attention map: its peak and its proportions must stay
        return Levels(0, full if most >= full / 2 else most)
    low, high = map(float, np.percentile(values, [_OUTLIERS, 100 - _OUTLIERS], method="nearest"))
    if low == high:
        low, high = least, most
    fits_the_range = low >= -0.05 * full and high <= 1.05 * full
    is_bright_enough = high >= full / 2 and high - low >= full / 4
    return Levels(0, full) if fits_the_range and is_bright_enough else Levels(low, high)


def has_deep_colour(image: ImageFile.ImageFile) -> bool:
    """Of an image not yet loaded. Pillow keeps only the upper eight bits of each colour."""
    if image.format not in ("PNG", "TIFF") or image.mode not in ("RGB", "RGBA"):
        return False
    return ";16" in str(image.tile[0].args)


def is_dark(image: Image.Image) -> bool:
    brightest = max(high for _, high in image.getextrema()[:3])  # type: ignore[misc]
    return bool(brightest < 128)


def size_of_tiff(data: bytes) -> tuple[int, int] | None:
    """Pillow reads the directory of a TIFF even where it cannot decode its floats."""
    if not data.startswith((b"II*\0", b"MM\0*")):
        return None
    directory, file = TiffImagePlugin.ImageFileDirectory_v2(data[:8]), io.BytesIO(data)
    file.seek(directory.next)
    directory.load(file)
    return directory[TiffImagePlugin.IMAGEWIDTH], directory[TiffImagePlugin.IMAGELENGTH]


def decoded_by_opencv(data: bytes, size: tuple[int, int]) -> Image.Image:
    import cv2

    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    try:
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    except cv2.error as error:
        raise OSError(error) from error
    if pixels is None:
        raise OSError("OpenCV cannot decode it either")
    if pixels.ndim == 3:
        pixels = pixels[..., 2::-1]  # from BGR
    step = _step(size[0] * size[1])
    levels = levels_of(pixels[::step, ::step])
    strips = [levels.apply(pixels[top : top + _STRIP]) for top in range(0, len(pixels), _STRIP)]
    return Image.fromarray(np.concatenate(strips))


def _step(pixels: int) -> int:
    return math.ceil(math.sqrt(pixels / _SAMPLED_PIXELS))
