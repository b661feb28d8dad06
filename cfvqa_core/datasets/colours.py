"""Bring any mode, colour profile and depth into eight-bit sRGB. Scans often use little of their range."""

import io
import math
from typing import BinaryIO, NamedTuple

import numpy as np
from PIL import Image, ImageCms, ImageFile, TiffImagePlugin

_STRIP_PIXELS = 4_000_000
_SAMPLED_PIXELS = 4_000_000
_OUTLIERS = 0.01  # percent at each end, so that a hot pixel does not set the white
_STRIP = 256  # rows


def in_srgb(image: Image.Image, keep_alpha: bool, from_zero: bool = False) -> Image.Image:
    """RGBA, or RGB on white. It works in strips, since each step would copy a large image whole."""
    levels = _levels_of_image(image, from_zero) if _is_deep_grey(image) else None
    transform = _to_srgb(image)
    result = Image.new("RGBA" if keep_alpha else "RGB", image.size)
    rows = max(1, _STRIP_PIXELS // image.width)
    for top in range(0, image.height, rows):
        strip = image.crop((0, top, image.width, min(top + rows, image.height)))
        if levels:
            strip = Image.fromarray(levels.apply(np.asarray(strip)))
        result.paste(_converted(strip, transform, keep_alpha), (0, top))
    return result


def _converted(
    strip: Image.Image, transform: ImageCms.ImageCmsTransform | None, keep_alpha: bool
) -> Image.Image:
    has_alpha = strip.has_transparency_data
    if has_alpha:
        strip = strip.convert("RGBA")
    if transform:
        coloured = transform.apply(strip.convert(transform.input_mode))
        if has_alpha:
            coloured.putalpha(strip.getchannel("A"))
        strip = coloured
    if has_alpha and not keep_alpha:
        strip = Image.alpha_composite(Image.new("RGBA", strip.size, "white"), strip)
    return strip if strip.mode == "RGBA" and keep_alpha else strip.convert("RGB")


def _to_srgb(image: Image.Image) -> ImageCms.ImageCmsTransform | None:
    """A profile is applied before it is stripped, or a phone's wide colours would fade."""
    data = image.info.get("icc_profile")
    if not data:
        return None
    if image.mode in ("CMYK", "LAB"):
        mode = image.mode
    else:
        is_grey = image.mode in ("1", "L", "LA") or _is_deep_grey(image)
        mode = "L" if is_grey else "RGB"
    try:
        profile = ImageCms.getOpenProfile(io.BytesIO(data))
        # From sRGB to sRGB moves a value by one at most, which would only spoil cached answers.
        if image.mode != "RGB" and ImageCms.getProfileDescription(profile).startswith("sRGB"):
            return None
        return ImageCms.buildTransform(profile, ImageCms.createProfile("sRGB"), mode, "RGB")
    except (ImageCms.PyCMSError, TypeError):
        return None


class _Levels(NamedTuple):
    """The values that are shown as black and as white."""

    black: float
    white: float

    def apply(self, values: np.ndarray) -> np.ndarray:
        values = np.nan_to_num(np.asarray(values, np.float32), nan=self.black)
        values = values.clip(self.black, self.white) - np.float32(self.black)
        return np.asarray((values * (255 / (self.white - self.black))).round(), np.uint8)


def _is_deep_grey(image: Image.Image) -> bool:
    return image.mode.startswith(("I", "F"))


def _levels_of_image(image: Image.Image, from_zero: bool) -> _Levels:
    step = _step(image.width * image.height)
    size = max(1, image.width // step), max(1, image.height // step)
    return _levels_of(np.asarray(image.resize(size, Image.Resampling.NEAREST)), from_zero)


def _levels_of(values: np.ndarray, from_zero: bool = False) -> _Levels:
    """The range of the bits in use or, if that would look dark or flat, that of the values."""
    values = values[np.isfinite(values)].astype(np.float32)
    values = values.clip(0) if from_zero else values
    if not values.size:
        return _Levels(0, 1)
    least, most = float(values.min()), float(values.max())
    full = next((2**bits - 1 for bits in (1, 8, 12, 16) if most < 2**bits), most)
    if least == most:
        return _Levels(0, full)
    if from_zero:  # an attention map: its peak and its proportions must stay
        return _Levels(0, full if most >= full / 2 else most)
    low, high = map(float, np.percentile(values, [_OUTLIERS, 100 - _OUTLIERS], method="nearest"))
    if low == high:
        low, high = least, most
    fits_the_range = low >= -0.05 * full and high <= 1.05 * full
    is_bright_enough = high >= full / 2 and high - low >= full / 4
    return _Levels(0, full) if fits_the_range and is_bright_enough else _Levels(low, high)


def has_deep_colour(image: ImageFile.ImageFile) -> bool:
    """Of an image not yet loaded. Pillow keeps only the upper eight bits of each colour."""
    if image.format not in ("PNG", "TIFF") or image.mode not in ("RGB", "RGBA"):
        return False
    return ";16" in str(image.tile[0].args)


def is_dark(image: Image.Image) -> bool:
    brightest = max(high for _, high in image.getextrema()[:3])  # type: ignore[misc]
    return bool(brightest < 128)


def size_of_tiff(file: BinaryIO) -> tuple[int, int] | None:
    """Pillow reads a TIFF's directory even where it cannot decode the rest."""
    file.seek(0)
    if not (start := file.read(8)).startswith((b"II*\0", b"MM\0*")):
        return None
    tags = TiffImagePlugin.ImageFileDirectory_v2(start)
    file.seek(tags.next)
    tags.load(file)
    return tags[TiffImagePlugin.IMAGEWIDTH], tags[TiffImagePlugin.IMAGELENGTH]


def decoded_in_depth(file: BinaryIO, size: tuple[int, int]) -> Image.Image:
    import cv2

    file.seek(0)
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    try:
        pixels = cv2.imdecode(np.frombuffer(file.read(), np.uint8), cv2.IMREAD_UNCHANGED)
    except cv2.error as error:
        raise OSError(error) from error
    if pixels is None:
        raise OSError("OpenCV cannot decode it")
    if pixels.ndim == 3:
        pixels = pixels[..., 2::-1]  # from BGR
    step = _step(size[0] * size[1])
    levels = _levels_of(pixels[::step, ::step])
    strips = [levels.apply(pixels[top : top + _STRIP]) for top in range(0, len(pixels), _STRIP)]
    return Image.fromarray(np.concatenate(strips))


def _step(pixels: int) -> int:
    return math.ceil(math.sqrt(pixels / _SAMPLED_PIXELS))
