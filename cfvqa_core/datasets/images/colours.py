"""Bring an image of any mode and colour profile into eight-bit sRGB."""

import io

import numpy as np
from PIL import Image, ImageCms

from cfvqa_core.datasets.images import deep

_STRIP_PIXELS = 4_000_000


def in_srgb(image: Image.Image, keep_alpha: bool, from_zero: bool = False) -> Image.Image:
    """RGBA, or RGB on white. It works in strips, since each step would copy a large image whole."""
    levels = deep.levels_of_image(image, from_zero) if deep.is_deep_grey(image) else None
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
        is_grey = image.mode in ("1", "L", "LA") or deep.is_deep_grey(image)
        mode = "L" if is_grey else "RGB"
    try:
        profile = ImageCms.getOpenProfile(io.BytesIO(data))
        # From sRGB to sRGB moves a value by one at most, which would only spoil cached answers.
        if image.mode != "RGB" and ImageCms.getProfileDescription(profile).startswith("sRGB"):
            return None
        return ImageCms.buildTransform(profile, ImageCms.createProfile("sRGB"), mode, "RGB")
    except (ImageCms.PyCMSError, TypeError):
        return None
