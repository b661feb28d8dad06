"""Pairs that are drawn, in an export's layout, and planted models to answer them."""

import csv
import json

import numpy as np
from PIL import Image, ImageDraw

BALL, MAT = (220, 30, 30), (30, 30, 220)
BALL_AT, MAT_AT = (30, 40, 60, 70), (110, 60, 150, 90)
ASKED, OTHER = "Is there a ball in the picture?", "Is there a mat in the picture?"


def scene(number, ball=True, sham=False):
    """A ball and a mat, on a grey that is lighter in every other photo."""
    image = Image.new("RGB", (200, 150), (60 + number + 100 * (number % 2),) * 3)
    draw = ImageDraw.Draw(image)
    draw.rectangle(MAT_AT, MAT)
    if ball:
        draw.ellipse(BALL_AT, BALL)
    if sham:
        draw.point((5, 5), "white")
    return image


def pair_folder(folder, photos):
    folder.mkdir()
    Image.new("L", (200, 150)).save(folder / "mask.png")
    with (folder / "metadata.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(
            ["file_name", "question", "answer", "truth_from", "object", "pair", "role", "mask"]
        )
        for number in range(photos):
            for name, role, question, answer in (
                ("original", "original", ASKED, "yes"),
                ("original", "other", OTHER, "yes"),
                ("removed", "removed", ASKED, "no"),
                ("removed", "other", OTHER, "yes"),
                ("sham", "sham", ASKED, "yes"),
            ):
                image = f"{number}-{name}.png"
                scene(number, name != "removed", name == "sham").save(folder / image)
                mask = "" if name == "original" else "mask.png"
                about = question.split()[3]
                table.writerow(
                    [image, question, answer, "detector", about, f"p{number}", role, mask]
                )
    return folder


def labelled_photos(folder):
    """One with a ball, and one with two."""
    folder.mkdir()
    twice = scene(2)
    twice.paste(twice.crop((20, 30, 70, 80)), (140, 0))
    boxes = [(0, 0, BALL_AT), (0, 1, MAT_AT), (1, 0, BALL_AT), (1, 0, (150, 10, 180, 40))]
    for number, image in enumerate([scene(0), twice]):
        image.save(folder / f"{number}.png")
    labels = {
        "categories": [{"id": 0, "name": "ball"}, {"id": 1, "name": "mat"}],
        "images": [{"id": n, "file_name": f"{n}.png", "width": 200, "height": 150} for n in (0, 1)],
        "annotations": [
            {
                "image_id": image,
                "category_id": kind,
                "bbox": [left, top, right - left, bottom - top],
                "segmentation": [[left, top, right, top, right, bottom, left, bottom]],
            }
            for image, kind, (left, top, right, bottom) in [*boxes, (1, 1, MAT_AT)]
        ],
    }
    (folder / "labels.json").write_text(json.dumps(labels))
    return folder


def _has(image, colour):
    return (abs(np.asarray(image, int) - colour).max(axis=2) < 50).sum() > 20


def looks(image, question):
    return "yes" if _has(image, BALL if "ball" in question else MAT) else "no"


def goes_by_the_mat(image, question):
    return "yes" if _has(image, MAT) else "no"


def misses_it_in_the_dark(image, question):
    return looks(image, question) if image.getpixel((190, 10))[0] > 140 else "yes"


def takes_all_for_the_ball(image, question):
    return looks(image, ASKED)
