import io
import json
import struct
import zipfile
import zlib

import numpy as np
import openpyxl
import pytest
from fakes import block_image
from harness import cfvqa
from PIL import Image, ImageOps

from cfvqa_core import UserError
from cfvqa_core.base.workspace import SAMPLE
from cfvqa_core.datasets.dataset import dataset_names, open_dataset
from cfvqa_core.datasets.images import as_shown, load_image
from cfvqa_core.datasets.importing import add_dataset, start_table
from cfvqa_core.datasets.readers import archives

ROWS = [
    ["pics/a.png", "Café, or not?", "NA"],
    ["pics/b.png", "How many?", "2"],
    ["pics/b.png", "Who?", "none"],
]
CLEAN = 'image,question,answer\npics/a.png,"Café, or not?",NA\npics/b.png,How many?,2\npics/b.png,Who?,none\n'
SEMICOLONS = "File Name;Question ;ANSWER\n" + "".join(";".join(row) + "\n" for row in ROWS)


def workbook():
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Notes"])
    sheet = book.create_sheet()
    for row in (
        ["My data"],
        [],
        ["Image", "Question", "Answer"],
        ROWS[0],
        [*ROWS[1][:2], 2.0],
        ROWS[2],
    ):
        sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in" / "pics").mkdir(parents=True)
    for number, name in enumerate("ab"):
        block_image(number)[0].save(tmp_path / "in" / "pics" / f"{name}.png")
    return tmp_path / "in"


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("clean.csv", CLEAN.encode()),
        (
            "excel.csv",
            ("sep=;\nMy data;;\n;;\n" + SEMICOLONS + ";;\n").replace("\n", "\r\n").encode("cp1252"),
        ),
        ("bom.csv", CLEAN.replace("pics/", "C:\\Users\\me\\PICS\\").encode("utf-8-sig")),
        ("unicode.txt", SEMICOLONS.replace(";", "\t").encode("utf-16")),
        ("book.xlsx", workbook()),
        (
            "rows.jsonl",
            "\n\n".join(
                json.dumps({"image": i, "question": q, "answers": [a]}) for i, q, a in ROWS
            ).encode(),
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_tables_as_people_save_them_read_alike(workspace, folder, name, data):
    (folder / name).write_bytes(data)
    dataset = add_dataset(workspace, "mine", folder)
    assert [[f"pics/{item.image}", item.question, item.answer] for item in dataset.items] == ROWS
    assert not dataset.skipped


def test_bad_rows_are_named_and_the_rest_goes_on(workspace, folder):
    (folder / "broken.jpg").write_bytes(as_shown(folder / "pics/a.png")[:300])
    (folder.parent / "outside.png").write_bytes((folder / "pics/a.png").read_bytes())
    bad = (
        "broken.jpg,Why?,no\ngone.png,Why?,no\n../outside.png,Why?,no\npics/a.png,Why?,\n"
        "pics/a.png,Red, or blue?,red\n"
    )
    (folder / "t.csv").write_text(CLEAN + bad, encoding="utf-8")
    result = cfvqa(workspace, "data", "add", "mine", folder / "t.csv")
    assert (result["items"], result["images"]) == (3, 2)
    assert [each["where"] for each in result["skipped"]] == [
        f"t.csv, line {n}" for n in range(5, 10)
    ]
    assert "broken.jpg is damaged" in result["skipped"][0]["reason"]
    assert "already" in cfvqa(workspace, "data", "add", "mine", folder, ok=False)


def test_neither_a_namesake_file_nor_a_label_column_is_taken_by_mistake(workspace, folder):
    (folder / "t.csv").write_text(
        "image,question,answer,label\na.png,Why?,no,pets\nx/cats/b.png,Why?,no,pets\n"
    )
    dataset = add_dataset(workspace, "mine", folder)
    assert [item.answers for item in dataset.items] == [("no",)]
    assert "x/cats/b.png was not found" in dataset.skipped[0].reason


def test_a_missing_column_is_named_and_nothing_is_added(workspace, folder):
    (folder / "t.csv").write_text("image,question\npics/a.png,Why?\n")
    with pytest.raises(UserError, match="no column for: answer"):
        add_dataset(workspace, "mine", folder)
    assert dataset_names(workspace) == ["sample"] and not list(workspace.datasets.iterdir())


def saved(image, kind, **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_is_upright_and_stripped(orientation):
    upright, exif = block_image(0)[0], Image.Exif()
    exif[0x0112], exif[0x010F] = orientation, "Secret camera"
    undo = Image.Exif()
    undo[0x0112] = {6: 8, 8: 6}.get(orientation, orientation)
    stored = ImageOps.exif_transpose(Image.open(io.BytesIO(saved(upright, "PNG", exif=undo))))
    shown = as_shown(saved(stored, "JPEG", exif=exif, comment="Secret place"))
    assert np.abs(np.asarray(load_image(shown), int) - np.asarray(upright)).mean() < 3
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
    ],
)
def test_image_modes_under_a_wrong_extension(tmp_path, image, kind, colour):
    (tmp_path / "x.bmp").write_bytes(saved(image, kind))
    assert load_image(tmp_path / "x.bmp").getpixel((9, 9)) == pytest.approx(colour, abs=3)


def test_a_phone_photo_shrinks_and_a_huge_image_is_refused_unread():
    assert load_image(saved(Image.new("L", (8000, 6000)), "JPEG")).size == (640, 480)
    png = bytearray(saved(Image.new("L", (40, 40)), "PNG"))
    for side in (12_000, 90_000):
        png[16:24] = struct.pack(">II", side, side)
        png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
        with pytest.raises(UserError, match="megapixels"):
            load_image(bytes(png))


@pytest.mark.parametrize(
    "name", ["../out.txt", "/tmp/out.txt", "a\\..\\..\\out.txt", "C:\\out.txt"]
)
def test_a_zip_that_reaches_outside_is_refused(workspace, tmp_path, name):
    with zipfile.ZipFile(tmp_path / "bad.zip", "w") as archive:
        archive.writestr(name, "x")
    with pytest.raises(UserError, match="outside"):
        add_dataset(workspace, "bad", tmp_path / "bad.zip")
    assert not list(tmp_path.rglob("out.txt"))


def test_a_zip_that_unpacks_too_large_is_refused(workspace, tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "MAX_BYTES", 1000)
    with zipfile.ZipFile(tmp_path / "big.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("zeros", bytes(2000))
    with pytest.raises(UserError, match="unpacks to over"):
        add_dataset(workspace, "big", tmp_path / "big.zip")


def test_painted_maps_are_averaged_and_never_mixed_with_the_renderers(workspace):
    dataset = open_dataset(workspace, "sample")
    item = dataset.items[0]
    assert dataset.map_maker(item) == "renderer"
    for corners in ((0, 0, 4, 4), (12, 12, 20, 20)):
        paint = Image.new("RGBA", (20, 20))
        paint.paste((0, 0, 0, 255), corners)
        dataset.add_painted(item, saved(paint, "PNG"))
    mean = dataset.attention(item, (20, 20))
    assert (mean[:4, :4].sum(), mean[12:, 12:].sum()) == pytest.approx((0.5, 0.5))
    assert dataset.map_maker(item) == "human" and dataset.painted(item)[0].is_relative_to(
        workspace.root
    )


def test_a_started_table_lists_the_images_and_reads_back_once_filled_in(workspace, tmp_path):
    folder = tmp_path / "photos"
    (folder / "more").mkdir(parents=True)
    for number, name in enumerate(["=1+1.png", "caf\u00e9, au lait.png", "more/c.PNG"]):
        block_image(number)[0].save(folder / name)
    (folder / "notes.pdf").touch()
    blank = start_table(str(folder), [])
    assert b"\n=" not in blank and b"notes" not in blank
    (folder / "questions.csv").write_bytes(blank.replace(b",,\r", b",Why?,no\r"))
    dataset = add_dataset(workspace, "mine", folder)
    assert len(dataset.by_image) == 3 and not dataset.skipped
    with pytest.raises(UserError, match="unzipped"):
        start_table("", ["photos.zip"])


def test_the_sample_is_large_enough_and_small_enough(workspace):
    dataset = open_dataset(workspace, "sample")
    assert len(dataset.by_image) >= 150 and all(item.maps for item in dataset.items)
    assert sum(path.stat().st_size for path in SAMPLE.rglob("*") if path.is_file()) < 15_000_000
