"""Images that are in the table itself, as bytes, base64, or objects in a data frame."""

import base64
import binascii
import io
import re
from pathlib import Path, PureWindowsPath

import numpy as np
from PIL import Image

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.hashes import digest
from cfvqa_core.datasets import images
from cfvqa_core.datasets.images.opening import suffix_of

_BASE64 = re.compile(r"(data:[\w/+.-]*;base64,)?([A-Za-z0-9+/_\s-]{60,}+)=*\s*")
_LONGEST_PATH = 260
_PNG_MODES = ("1", "L", "LA", "P", "RGB", "RGBA", "I;16")


def embedded_bytes(value: object) -> bytes | None:
    """The image file that a cell holds, or None if the cell only names one."""
    match value:
        case bytes() | bytearray() | memoryview():
            return bytes(value)
        case {"bytes": inner}:
            return embedded_bytes(inner)
        case Image.Image():
            return _encoded(value)
        case np.ndarray():
            return _encoded(_from_array(value))
        case str():
            return _from_base64(value)
    return None


def save_embedded(data: bytes, name: str, scratch: Path) -> Path:
    """Under the name that came with it, if that is a plain one, and else under its hash."""
    suffix, content = suffix_of(data), digest(data)
    if not suffix:
        raise UserError("The embedded image is damaged or not an image. Put a JPEG or PNG there.")
    name = PureWindowsPath(name).name
    is_plain = re.fullmatch(r"\w[\w .-]{0,99}", name, re.ASCII)
    if not (is_plain and name.lower().endswith(images.SUFFIXES)):
        name = content[:16] + suffix
    path = scratch / "embedded" / content / name
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    return path


def _from_base64(text: str) -> bytes | None:
    # Python's own spelling of bytes gets into tables too: b'/9j/…'.
    match = _BASE64.fullmatch(text[2:-1] if text.startswith("b'") else text)
    if not match:
        return None
    try:
        data = base64.urlsafe_b64decode(match[2] + "==")
    except binascii.Error:
        data = b""
    return data if len(text) > _LONGEST_PATH or match[1] or suffix_of(data) else None


def _from_array(pixels: np.ndarray) -> Image.Image:
    try:
        return Image.fromarray(pixels)
    except (TypeError, ValueError):
        raise UserError(
            f"An array of {pixels.dtype} with shape {pixels.shape} is no image. Give a PIL image."
        ) from None


def _encoded(image: Image.Image) -> bytes:
    """Without loss, and with the orientation and colour profile that the image came with."""
    buffer = io.BytesIO()
    kept = {key: image.info[key] for key in ("exif", "icc_profile") if image.info.get(key)}
    try:
        image.save(buffer, "PNG" if image.mode in _PNG_MODES else "TIFF", **kept)
    except (OSError, ValueError) as error:
        raise UserError(f"The image cannot be read ({error}). Open it again.") from error
    return buffer.getvalue()
