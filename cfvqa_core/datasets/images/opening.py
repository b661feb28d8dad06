"""Decode an image file, within the limits and whatever its metadata is like."""

import io
import struct
import warnings
from contextlib import suppress
from pathlib import Path

import pi_heif
from PIL import ExifTags, Image

from cfvqa_core.base.errors import UserError
from cfvqa_core.datasets.images import deep
from cfvqa_core.datasets.images.metadata import without_metadata

pi_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)

_SUFFIXES_BY_FORMAT = {
    "JPEG": (".jpg", ".jpeg", ".jfif"),
    "PNG": (".png",),
    "WEBP": (".webp",),
    "TIFF": (".tif", ".tiff"),
    "BMP": (".bmp",),
    "GIF": (".gif",),
    "AVIF": (".avif",),
    "HEIF": (".heic", ".heif"),
    "JPEG2000": (".jp2",),
    "PPM": (".ppm", ".pgm"),
}
FORMATS = tuple(_SUFFIXES_BY_FORMAT)
SUFFIXES = tuple(suffix for suffixes in _SUFFIXES_BY_FORMAT.values() for suffix in suffixes)
MAX_PIXELS = 120_000_000
MAX_BYTES = 1_000_000_000
Source = Path | bytes
# Pillow's decoders and its parsers of metadata raise all of these.
_UNREADABLE = (
    OSError,
    ValueError,
    SyntaxError,
    EOFError,
    TypeError,
    LookupError,
    RuntimeError,
    struct.error,
)
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def open_image(source: Source, side: int, min_side: int) -> tuple[Image.Image, int]:
    """The pixels as stored, and their EXIF orientation. A JPEG is decoded no finer than `side` needs."""
    name = source.name if isinstance(source, Path) else "The file"
    try:
        if (source.stat().st_size if isinstance(source, Path) else len(source)) > MAX_BYTES:
            raise UserError(f"{name} is over {MAX_BYTES // 10**9} GB. Save it as JPEG or PNG.")
        with warnings.catch_warnings(action="ignore"):
            return _decoded_somehow(source, name, side, min_side)
    except Image.DecompressionBombError:
        raise _too_large(name) from None
    except FileNotFoundError:
        raise UserError(f"There is no image at {source!s}. Check the path.") from None
    except MemoryError:
        raise UserError(f"There is not enough memory to open {name}. Scale it down.") from None
    except _UNREADABLE as error:
        raise UserError(
            f"{name} is damaged or not an image. Save it again as JPEG or PNG."
        ) from error


def upright(image: Image.Image, orientation: int) -> Image.Image:
    return image.transpose(_TURNS[orientation]) if orientation in _TURNS else image


def suffix_of(data: bytes) -> str | None:
    """The usual suffix for the format that these bytes start as, if any."""
    Image.init()
    for kind, suffixes in _SUFFIXES_BY_FORMAT.items():
        _, accepts = Image.OPEN.get(kind, (None, None))
        if accepts and len(data) >= 16 and accepts(data[:16]):
            return suffixes[0]
    return None


def _decoded_somehow(
    source: Source, name: str, side: int, min_side: int
) -> tuple[Image.Image, int]:
    try:
        return _decoded(source, name, side, min_side)
    except _UNREADABLE:
        data = source.read_bytes() if isinstance(source, Path) else source
    if size := deep.size_of_tiff(data):
        _check_size(size, name, min_side)
        return deep.decoded_by_opencv(data, size), 1
    with suppress(*_UNREADABLE):
        return _decoded(without_metadata(data, keep_appearance=True), name, side, min_side)
    return _decoded(without_metadata(data, keep_appearance=False), name, side, min_side)


def _decoded(source: Source, name: str, side: int, min_side: int) -> tuple[Image.Image, int]:
    with source.open("rb") if isinstance(source, Path) else io.BytesIO(source) as file:
        image = Image.open(file, formats=FORMATS)
        _check_size(image.size, name, min_side)
        loses_depth = deep.has_deep_colour(image)
        image.draft(None, (side, side))
        image.load()
        orientation = _orientation(image)
        if loses_depth and deep.is_dark(image):
            file.seek(0)
            return deep.decoded_by_opencv(file.read(), image.size), orientation
    return image, orientation


def _orientation(image: Image.Image) -> int:
    try:
        return int(image.getexif().get(ExifTags.Base.Orientation, 1))
    except _UNREADABLE:
        return 1


def _check_size(size: tuple[int, int], name: str, min_side: int) -> None:
    if size[0] * size[1] > MAX_PIXELS:
        raise _too_large(name)
    if min(size) < min_side:
        raise UserError(f"{name} is under {min_side} pixels wide or high. Use a larger image.")


def _too_large(name: str) -> UserError:
    return UserError(f"{name} has over {MAX_PIXELS // 10**6} megapixels. Scale it down.")
