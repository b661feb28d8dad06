import io
import struct
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
from fakes import block_image
from PIL import Image, ImageCms, ImageOps

from cfvqa_core import UserError
from cfvqa_core.datasets import colours
from cfvqa_core.datasets.images import as_shown, decode, encode, light_copy, load_image, load_map

RAMP = np.tile(np.linspace(0, 1, 128), (64, 1))


def saved(image, kind, **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def distance(first, second):
    return np.abs(np.asarray(first, int) - np.asarray(second)).mean()


@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_is_upright_and_stripped(orientation):
    upright, exif = block_image(0)[0], Image.Exif()
    exif[0x0112], exif[0x010F] = orientation, "Secret camera"
    undo = Image.Exif()
    undo[0x0112] = {6: 8, 8: 6}.get(orientation, orientation)
    stored = ImageOps.exif_transpose(Image.open(io.BytesIO(saved(upright, "PNG", exif=undo))))
    shown = as_shown(saved(stored, "JPEG", exif=exif, comment="Secret place"))
    assert distance(load_image(shown), upright) < 3
    assert b"Secret" not in shown


@pytest.mark.parametrize(
    ("image", "kind", "colour"),
    [
        (Image.new("L", (40, 40), 90), "JPEG", (90, 90, 90)),
        (Image.new("I;16", (40, 40), 32896), "PNG", (128, 128, 128)),
        (Image.new("CMYK", (40, 40), (0, 255, 255, 0)), "JPEG", (255, 0, 0)),
        (Image.new("RGB", (40, 40), "blue").convert("P"), "GIF", (0, 0, 255)),
        (Image.new("RGBA", (40, 40), (0, 0, 0, 0)), "PNG", (255, 255, 255)),
        (Image.new("RGB", (40, 40), "lime"), "WEBP", (0, 255, 0)),
        (Image.new("LAB", (40, 40), (255, 128, 128)), "TIFF", (255, 255, 255)),
    ],
)
def test_image_modes_under_a_wrong_extension(tmp_path, image, kind, colour):
    (tmp_path / "x.bmp").write_bytes(saved(image, kind))
    assert load_image(tmp_path / "x.bmp").getpixel((9, 9)) == pytest.approx(colour, abs=3)


def test_a_heic_photo_opens_upright():
    """The file holds block_image(0), stored on its side."""
    assert distance(load_image(Path(__file__).with_name("block.heic")), block_image(0)[0]) < 3


def test_working_in_strips_changes_no_byte(monkeypatch):
    image = Image.fromarray(np.random.default_rng(0).integers(0, 256, (700, 90, 4), np.uint8))
    on_white = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
    monkeypatch.setattr(colours, "_STRIP_PIXELS", 1000)
    expected = on_white.resize((82, 640), Image.Resampling.LANCZOS, reducing_gap=3)
    assert encode(load_image(saved(image, "PNG"))) == encode(expected)


@pytest.mark.parametrize(
    ("least", "most", "kind", "channels"),
    [
        (0, 300, "uint16", 1),
        (0, 4500, "uint16", 1),
        (0, 65535, "uint16", 1),
        (32000, 33500, "uint16", 1),
        (0, 4500, "uint16", 3),
        (-1000, 3000, "int16", 1),
        (0, 2.5, "float32", 1),
        (0, 0.01, "float32", 1),
        (0, 2.5, "float64", 1),
        (0, 2.5, "float32", 3),
    ],
)
def test_a_deep_scan_runs_from_black_to_white(least, most, kind, channels):
    values = np.dstack([least + RAMP * (most - least)] * channels).astype(kind)
    scan = cv2.imencode(".png" if kind == "uint16" else ".tif", values)[1].tobytes()
    assert distance(load_image(scan).convert("L"), RAMP * 255) < 2


def test_a_hot_pixel_does_not_darken_a_scan():
    values = (RAMP * 4500).astype("uint16")
    values[0, 0] = 65535
    assert distance(load_image(saved(Image.fromarray(values), "PNG")).convert("L"), RAMP * 255) < 2


def swapped_profile():
    """A profile whose red is sRGB's blue."""
    data = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    data = data.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")
    return data.replace("sRGB".encode("utf-16-be"), "Swap".encode("utf-16-be"))


def linear_grey_profile():
    data = swapped_profile().replace(b"RGB ", b"GRAY", 1).replace(b"rTRC", b"kTRC")
    curve = data.index(b"para")
    return data[:curve] + b"curv" + bytes(8) + data[curve + 12 :]


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "P"])
def test_a_colour_profile_is_applied_in_every_mode(mode):
    png = saved(
        Image.new("RGB", (40, 40), "red").convert(mode), "PNG", icc_profile=swapped_profile()
    )
    assert load_image(png).getpixel((9, 9)) == pytest.approx((0, 0, 255), abs=3)


@pytest.mark.parametrize("mode", ["L", "LA"])
def test_a_grey_profile_is_applied(mode):
    png = saved(
        Image.new("L", (40, 40), 128).convert(mode), "PNG", icc_profile=linear_grey_profile()
    )
    assert load_image(png).getpixel((9, 9)) == pytest.approx((188, 188, 188), abs=3)


def test_a_tag_of_the_wrong_type_does_not_stop_a_photo_being_turned():
    tags = struct.pack("<HHI4sHHI4s", 274, 3, 1, b"\6", 282, 2, 3, b"72")
    exif = b"Exif\0\0II*\0\x08\0\0\0\2\0" + tags + bytes(4)
    assert load_image(saved(Image.new("RGB", (96, 64)), "JPEG", exif=exif)).size == (64, 96)


ODD_METADATA = {
    "large text": ("PNG", 33, chunk(b"zTXt", b"k\0\0" + zlib.compress(bytes(2**21)))),
    "wrong checksum": ("PNG", 33, chunk(b"tEXt", b"k\0v")[:-1] + b"?"),
    "short resolution": ("PNG", 33, chunk(b"pHYs", b"\0")),
    "profile of no known compression": ("PNG", 33, chunk(b"iCCP", b"k\0\7?")),
    "broken EXIF": ("PNG", 33, chunk(b"eXIf", b"nonsense")),
    "short JFIF": ("JPEG", 2, b"\xff\xe0\0\x07JFIF\0"),
    "short profile": ("JPEG", 2, b"\xff\xe2\0\x0eICC_PROFILE\0"),
}


@pytest.mark.parametrize("oddity", ODD_METADATA)
def test_odd_metadata_changes_nothing_and_the_photo_is_still_turned(oddity):
    (kind, at, inserted), exif = ODD_METADATA[oddity], Image.Exif()
    exif[0x0112] = 6
    plain = saved(block_image(0)[0], kind, exif=exif)
    assert as_shown(plain[:at] + inserted + plain[at:]) == as_shown(plain)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP"])
def test_half_a_file_is_refused(kind):
    whole = saved(Image.effect_noise((200, 200), 60), kind)
    with pytest.raises(UserError, match="damaged"):
        load_image(whole[: len(whole) // 2])


def test_a_phone_photo_shrinks():
    assert load_image(saved(Image.new("L", (8000, 6000)), "JPEG")).size == (640, 480)


def test_a_strip_too_long_for_a_jpeg_is_shortened():
    assert decode(as_shown(saved(Image.new("L", (32, 70_000)), "PNG"))).size == (32, 4096)


@pytest.mark.parametrize("side", [12_000, 90_000])
def test_a_huge_image_is_refused_unread(side):
    png = saved(Image.new("L", (40, 40)), "PNG")
    header = chunk(b"IHDR", struct.pack(">II", side, side) + png[24:29])
    with pytest.raises(UserError, match="megapixels"):
        load_image(png[:8] + header + png[33:])


def test_a_map_with_a_transparent_margin_is_read_by_its_brightness():
    heat = Image.new("RGBA", (96, 96), (255, 255, 255, 0))
    heat.paste("black", (2, 2, 94, 94))
    heat.paste("white", (70, 70, 90, 90))
    assert (
        load_map(saved(heat, "PNG")).sum()
        == load_map(saved(heat, "PNG"))[70:90, 70:90].sum()
        == 400
    )


def test_paint_of_any_colours_is_read_by_its_opacity():
    paint = Image.new("RGBA", (96, 96))
    paint.paste("black", (0, 0, 10, 10))
    paint.paste("yellow", (70, 70, 80, 80))
    assert load_map(saved(paint, "PNG")).sum() == 200


def test_a_model_gets_up_to_2048_pixels_and_a_page_a_light_copy():
    shown = as_shown(saved(Image.new("L", (4000, 3000)), "JPEG"))
    assert [decode(each).size for each in (shown, light_copy(shown))] == [(2048, 1536), (640, 480)]
