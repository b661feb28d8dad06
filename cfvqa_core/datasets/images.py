"""Open any photo as upright RGB, and encode it for models and, lighter, for pages."""

import io
import struct
import warnings
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pi_heif
from PIL import ExifTags, Image, PngImagePlugin

from cfvqa_core.base.errors import UserError
from cfvqa_core.datasets import colours

pi_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
# Photo editors and image generators keep their history in a PNG's text, which passes Pillow's 1 MB.
PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY

MIN_SIDE = 32
SIDE = 640
MODEL_SIDE = 2048
LONGEST_STRIP = 4096  # pixels; a strip that is MIN_SIDE wide cannot be scaled down to SIDE
_LARGEST_MAP = 4096  # pixels across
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
_JPEG_START, _PNG_START = b"\xff\xd8", b"\x89PNG\r\n\x1a\n"
_PNG_PIXELS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND")
_ORIENTATION, _PROFILE = (b"eXIf", b"Exif"), (b"iCCP", b"ICC_")  # as PNG and JPEG name them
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


def load_image(source: Source, side: int = SIDE, min_side: int = MIN_SIDE) -> Image.Image:
    """Upright sRGB without metadata, at most `side` pixels across. Transparency becomes white."""
    image, orientation = _opened(source, max(side, min_side), min_side)
    image = _upright(colours.in_srgb(image, keep_alpha=False), orientation)
    scale = min(1, max(side / max(image.size), min_side / min(image.size)))
    width, height = (min(round(length * scale), max(side, LONGEST_STRIP)) for length in image.size)
    if (width, height) != image.size:
        image = image.resize((width, height), Image.Resampling.LANCZOS, reducing_gap=3)
    image.info = {}
    return image


def load_map(source: Source) -> np.ndarray:
    """An attention map of any size or mode as float32 [H, W]: brighter is more attended."""
    image, orientation = _opened(source, SIDE, 1)
    image = colours.in_srgb(image, keep_alpha=True, from_zero=True).convert("LA")
    image.thumbnail((_LARGEST_MAP, _LARGEST_MAP), Image.Resampling.BOX)
    grey, alpha = (np.asarray(band, np.float32) for band in _upright(image, orientation).split())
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
    """The file that the model is asked about, and that participants can enlarge a picture to."""
    return encode(load_image(source, MODEL_SIDE))


def light_copy(source: Source, side: int = SIDE) -> bytes:
    """A JPEG at the size that a page needs, from an encoded picture or any photo's path."""
    if isinstance(source, Path):
        return _scaled_down(source, side, source.stat().st_mtime_ns if source.exists() else 0)
    return source if max(size_of(source)) <= side else _scaled_down(source, side)


@lru_cache(maxsize=128)
def _scaled_down(source: Source, side: int, written: int = 0) -> bytes:
    return encode(load_image(source, side, min_side=1))


def without_metadata(path: Path) -> bytes:
    """A JPEG stays one, and loses no quality unless it needed its metadata. Any other becomes a PNG."""
    data, picture = path.read_bytes(), load_image(path, MODEL_SIDE)
    if data.startswith(_JPEG_START):
        bare = _stripped(data, ())
        with suppress(UserError):
            if load_image(bare, MODEL_SIDE) == picture:
                return bare
    buffer = io.BytesIO()
    if data.startswith(_JPEG_START):  # turned, or in another colour space
        picture.save(buffer, "JPEG", quality=98, subsampling=0)
    else:
        picture.save(buffer, "PNG", compress_level=3)
    return buffer.getvalue()


def _stripped(data: bytes, kept: tuple[bytes, ...]) -> bytes:
    """A JPEG or PNG with no metadata but that which is named."""
    if data.startswith(_JPEG_START):
        return b"".join([_JPEG_START, *_jpeg_segments(data, kept)])
    if data.startswith(_PNG_START):
        return b"".join([_PNG_START, *_png_chunks(data, kept)])
    return data


def _jpeg_segments(data: bytes, kept: tuple[bytes, ...]) -> Iterator[bytes]:
    """Adobe's says how the colours are encoded. What a phone appends after the picture is left out."""
    at = len(_JPEG_START)
    while (marker := data[at : at + 2]).startswith(b"\xff") and marker != b"\xff\xda":
        end = at + 2 + int.from_bytes(data[at + 2 : at + 4])
        if marker < b"\xff\xe0" or marker == b"\xff\xee" or data.startswith(kept, at + 4):
            yield data[at:end]
        at = end
    yield from data[at:].partition(b"\xff\xd9")[:2]


def _png_chunks(data: bytes, kept: tuple[bytes, ...]) -> Iterator[bytes]:
    at = len(_PNG_START)
    while at + 12 <= len(data):
        end = at + 12 + int.from_bytes(data[at : at + 4])
        kind, checksum = data[at + 4 : at + 8], int.from_bytes(data[end - 4 : end])
        if kind in _PNG_PIXELS or (kind in kept and zlib.crc32(data[at + 4 : end - 4]) == checksum):
            yield data[at:end]
        at = end


def suffix_of(data: bytes) -> str | None:
    """The usual suffix for the format that these bytes start as, if any."""
    Image.init()
    for kind, suffixes in _SUFFIXES_BY_FORMAT.items():
        _, accepts = Image.OPEN.get(kind, (None, None))
        if accepts and len(data) >= 16 and accepts(data[:16]):
            return suffixes[0]
    return None


def _opened(source: Source, side: int, min_side: int) -> tuple[Image.Image, int]:
    """The pixels as stored, and their EXIF orientation. A JPEG is decoded no finer than `side` needs."""
    name = source.name if isinstance(source, Path) else "The file"
    try:
        if (source.stat().st_size if isinstance(source, Path) else len(source)) > MAX_BYTES:
            raise UserError(f"{name} is over {MAX_BYTES // 10**9} GB. Save it as JPEG or PNG.")
        file = source.open("rb") if isinstance(source, Path) else io.BytesIO(source)
        with file, warnings.catch_warnings(action="ignore"):
            return _decoded_whatever_its_metadata(file, name, side, min_side)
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


def _upright(image: Image.Image, orientation: int) -> Image.Image:
    return image.transpose(_TURNS[orientation]) if orientation in _TURNS else image


def _decoded_whatever_its_metadata(
    file: BinaryIO, name: str, side: int, min_side: int
) -> tuple[Image.Image, int]:
    """Pillow refuses a file for one bad tag or chunk, where viewers show the photo."""
    with suppress(*_UNREADABLE):
        return _decoded(file, name, side, min_side)
    if size := colours.size_of_tiff(file):  # Pillow also has no mode for most TIFFs of floats
        _check_size(size, name, min_side)
        return colours.decoded_in_depth(file, size), 1
    file.seek(0)
    data = file.read()
    for kept in (_ORIENTATION + _PROFILE, _ORIENTATION):
        with suppress(*_UNREADABLE):
            return _decoded(io.BytesIO(_stripped(data, kept)), name, side, min_side)
    return _decoded(io.BytesIO(_stripped(data, ())), name, side, min_side)


def _decoded(file: BinaryIO, name: str, side: int, min_side: int) -> tuple[Image.Image, int]:
    image = Image.open(file, formats=FORMATS)
    _check_size(image.size, name, min_side)
    loses_depth = colours.has_deep_colour(image)
    image.draft(None, (side, side))
    image.load()
    if loses_depth and colours.is_dark(image):
        return colours.decoded_in_depth(file, image.size), _orientation(image)
    return image, _orientation(image)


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
