"""Open any photo as upright RGB, and encode the one form that models and participants see."""

import io
import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from cfvqa_core.base.errors import UserError

FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF")
SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".tif", ".tiff", ".bmp", ".gif", ".avif")
MAX_PIXELS = 120_000_000
MIN_SIDE = 32
SIDE = 640
Source = Path | bytes


def load_image(source: Source, side: int = SIDE, min_side: int = MIN_SIDE) -> Image.Image:
    """Upright sRGB without metadata, at most `side` pixels across. Transparency becomes white."""
    image = _open(source, side, min_side)
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    image = image.convert("RGB")
    scale = max(side / max(image.size), min_side / min(image.size))
    if scale < 1:
        size = round(image.width * scale), round(image.height * scale)
        image = image.resize(size, Image.Resampling.LANCZOS, reducing_gap=3)
    image.info = {}
    return image


def load_map(source: Source) -> np.ndarray:
    """An attention map of any size or mode as float32 [H, W]: brighter is more attended."""
    image = _open(source, SIDE, 1).convert("RGBA")
    grey, alpha = (np.asarray(band, np.float32) for band in image.convert("LA").split())
    # Paint on a transparent layer counts by its opacity, whatever its colour.
    return (alpha if np.ptp(alpha) else grey) / 255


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


def _open(source: Source, side: int, min_side: int) -> Image.Image:
    name = source.name if isinstance(source, Path) else "The file"
    too_large = UserError(f"{name} has over {MAX_PIXELS // 10**6} megapixels. Scale it down.")
    file = source if isinstance(source, Path) else io.BytesIO(source)
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(file, formats=FORMATS) as opened:
            if opened.width * opened.height > MAX_PIXELS:
                raise too_large
            if min(opened.size) < min_side:
                raise UserError(
                    f"{name} is under {min_side} pixels wide or high. Use a larger image."
                )
            opened.draft(None, (max(side, min_side),) * 2)
            image = ImageOps.exif_transpose(opened)
    except Image.DecompressionBombError:
        raise too_large from None
    except FileNotFoundError:
        raise UserError(f"There is no image at {source!s}. Check the path.") from None
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        raise UserError(
            f"{name} is damaged or not an image. Save it again as JPEG or PNG."
        ) from error
    return _in_srgb(_eight_bit(image))


def _eight_bit(image: Image.Image) -> Image.Image:
    """Pillow clips deep greys at 255 where they need scaling."""
    if not image.mode.startswith(("I", "F")):
        return image
    values = np.nan_to_num(np.asarray(image, np.float32)).clip(0)
    white = next((2**bits - 1 for bits in (1, 8, 12, 16) if values.max() < 2**bits), values.max())
    return Image.fromarray((values * (255 / white)).clip(0, 255).round().astype(np.uint8))


def _in_srgb(image: Image.Image) -> Image.Image:
    """Apply a colour profile before it is stripped, or a phone's wide colours would fade."""
    profile = image.info.get("icc_profile")
    if not profile or image.mode not in ("RGB", "CMYK"):
        return image
    from PIL import ImageCms

    try:
        srgb = ImageCms.createProfile("sRGB")
        return (
            ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB") or image
        )
    except ImageCms.PyCMSError:
        return image
