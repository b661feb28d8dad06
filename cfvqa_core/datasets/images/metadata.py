"""Take the metadata out of a JPEG or PNG that Pillow refuses for it, though viewers show the photo."""

import zlib
from collections.abc import Iterator

_PNG_START = b"\x89PNG\r\n\x1a\n"
_PNG_PIXELS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND")
_PNG_APPEARANCE = (b"eXIf", b"iCCP")
_JPEG_START = b"\xff\xd8"
_JPEG_APPEARANCE = (b"Exif\0", b"ICC_PROFILE\0")
_START_OF_SCAN, _ADOBE, _COMMENT = 0xDA, 0xEE, 0xFE


def without_metadata(data: bytes, keep_appearance: bool) -> bytes:
    """`keep_appearance` keeps the orientation and the colour profile."""
    if data.startswith(_PNG_START):
        kept = _PNG_PIXELS + (_PNG_APPEARANCE if keep_appearance else ())
        return b"".join([_PNG_START, *_png_chunks(memoryview(data), kept)])
    if data.startswith(_JPEG_START):
        return b"".join([_JPEG_START, *_jpeg_segments(data, keep_appearance)])
    return data


def _png_chunks(data: memoryview, kept: tuple[bytes, ...]) -> Iterator[memoryview]:
    at = len(_PNG_START)
    while at + 12 <= len(data):
        end = at + 12 + int.from_bytes(data[at : at + 4])
        kind, checksum = bytes(data[at + 4 : at + 8]), int.from_bytes(data[end - 4 : end])
        if kind in _PNG_PIXELS or (kind in kept and zlib.crc32(data[at + 4 : end - 4]) == checksum):
            yield data[at:end]
        at = end


def _jpeg_segments(data: bytes, keep_appearance: bool) -> Iterator[bytes]:
    at = len(_JPEG_START)
    while at + 4 <= len(data) and data[at] == 0xFF and data[at + 1] != _START_OF_SCAN:
        marker, end = data[at + 1], at + 2 + int.from_bytes(data[at + 2 : at + 4])
        is_metadata = marker == _COMMENT or (0xE0 <= marker <= 0xEF and marker != _ADOBE)
        if not is_metadata or (keep_appearance and data.startswith(_JPEG_APPEARANCE, at + 4)):
            yield data[at:end]
        at = end
    yield data[at:]
