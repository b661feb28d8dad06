"""Read a team's own detection labels, in COCO's, YOLO's or Pascal VOC's format."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any
from xml.etree import ElementTree

import cv2
import numpy as np
import yaml

from cfvqa_core.base.errors import UserError
from cfvqa_core.datasets.images import MAX_PIXELS
from cfvqa_core.datasets.objects import Detection
from cfvqa_core.datasets.readers.folders import Folders, is_zip

MAX_BYTES = 1_000_000_000
CROWD = 0.5  # as a score: the class is neither absent nor to be counted
_NAMES_FILES = ("*.yaml", "*.yml", "classes.txt", "labels.txt", "*.names", "*.labels")
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, SyntaxError)
Size = tuple[float, float]


@dataclass(frozen=True)
class Labelled:
    """One photo's labels."""

    photo: Path
    """Where the labels suggest that it is. Only the name's stem is sure to be right."""
    objects: Sequence[Detection]
    size: Size | None = None
    """The width and height that were labelled, if the format gives them."""


def read_labels(path: Path, scratch: Path) -> list[Labelled]:
    """From a file, or from all that a folder or a zip holds of one format."""
    if not path.exists():
        raise UserError(f"There are no labels at {path}. Name their file or their folder.")
    if path.suffix.lower() in (".yaml", ".yml"):
        labelled = list(_yolo(list(Folders([path.parent], scratch).files), path))
    else:
        is_one = path.is_file() and not is_zip(path)
        files = [path] if is_one else list(Folders([path], scratch).files)
        labelled = list(_coco(files)) or list(_voc(files)) or list(_yolo(files))
    if not any(each.objects for each in labelled):
        raise UserError(
            f"{path.name} holds no labelled objects. Name a COCO .json file, a folder of YOLO .txt "
            "files or a folder of Pascal VOC .xml files."
        )
    return labelled


@contextmanager
def _reading(file: Path, kind: str) -> Iterator[bytes]:
    if file.stat().st_size > MAX_BYTES:
        raise UserError(f"{file.name} is over {MAX_BYTES // 10**9} GB. Give a part of the labels.")
    try:
        yield file.read_bytes()
    except (*_MALFORMED, yaml.YAMLError, RecursionError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else str(error)[:120]
        raise UserError(f"{file.name} is not valid {kind} ({cause}). Export it again.") from error


def _with_suffix(files: Iterable[Path], suffix: str) -> list[Path]:
    return [file for file in files if file.suffix.lower() == suffix]


def _object(
    name: object,
    corners: Sequence[float],
    size: Size,
    polygons: Iterable[Sequence[float]] = (),
    score: float = 1,
) -> Detection:
    """From pixels of an image of that size."""

    def in_shares(values: Sequence[float]) -> list[float]:
        points = np.asarray_chkfinite(np.array(values, float).reshape(-1, 2))
        return list(map(float, (points / size).clip(0, 1).round(5).flat))

    if not (label := " ".join(str(name or "").split())) or min(size) <= 0:
        raise ValueError("a class has no name, or an image no size")
    left, top, right, bottom = in_shares(corners)
    outline = tuple(tuple(in_shares(polygon)) for polygon in polygons if len(polygon) >= 6)
    has_area = right > left and bottom > top
    return Detection(label, score if has_area else CROWD, (left, top, right, bottom), outline)


def _coco(files: Iterable[Path]) -> Iterator[Labelled]:
    for file in _with_suffix(files, ".json"):
        with _reading(file, "COCO labels") as data:
            if b'"categories"' not in data or b'"bbox"' not in data:
                continue
            stored = json.loads(data)
            names = {each["id"]: each["name"] for each in stored["categories"]}
            by_image = defaultdict(list)
            for each in stored["annotations"]:
                by_image[each["image_id"]].append(each)
            for image in stored["images"]:
                size = float(image["width"]), float(image["height"])
                objects = [_coco_object(each, names, size) for each in by_image[image["id"]]]
                name = Path(*PureWindowsPath(image["file_name"]).parts)
                yield Labelled(file.with_suffix("") / name, objects, size)


def _coco_object(label: dict[str, Any], names: dict[int, str], size: Size) -> Detection:
    left, top, width, height = map(float, label["bbox"])
    name, corners = names[label["category_id"]], (left, top, left + width, top + height)
    if label.get("iscrowd"):
        return _object(name, corners, size, score=CROWD)
    drawn = label.get("segmentation") or []
    return _object(name, corners, size, _around_runs(drawn) if isinstance(drawn, dict) else drawn)


def _around_runs(drawn: dict[str, Any]) -> list[list[float]]:
    """The polygons around a mask that is stored as the lengths of its runs, column by column."""
    runs = _unpacked(drawn["counts"]) if isinstance(drawn["counts"], str) else drawn["counts"]
    if sum(runs) > MAX_PIXELS:
        raise ValueError("a mask is too large")
    mask = np.repeat(np.arange(len(runs), dtype=np.uint8) % 2, runs).reshape(drawn["size"][::-1]).T
    edges, _ = cv2.findContours(mask.copy(), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return [edge.ravel().tolist() for edge in edges]


def _unpacked(text: str) -> list[int]:
    """A character holds five bits and a flag for more. Later runs are given as differences."""
    runs: list[int] = []
    value = shift = 0
    for code in (ord(character) - 48 for character in text):
        value, shift = value | (code & 31) << shift, shift + 5
        if not code & 32:
            value -= (1 << shift) if code & 16 else 0
            runs.append(value + runs[-2] if len(runs) > 2 else value)
            value = shift = 0
    return runs


def _voc(files: Iterable[Path]) -> Iterator[Labelled]:
    for file in _with_suffix(files, ".xml"):
        with _reading(file, "Pascal VOC labels") as data:
            root = ElementTree.fromstring(data)
            if root.tag == "annotation":
                width, height = (float(root.findtext(f"size/{n}", "")) for n in ("width", "height"))
                objects = [_voc_object(each, (width, height)) for each in root.findall("object")]
                yield Labelled(file, objects, (width, height))


def _voc_object(label: ElementTree.Element, size: Size) -> Detection:
    corners = [float(label.findtext(f"bndbox/{n}", "")) for n in ("xmin", "ymin", "xmax", "ymax")]
    polygons = [
        [float(each.text or "") for each in polygon.iter() if each.tag[0] in "xy"]
        for polygon in label.findall("polygon")
    ]
    score = CROWD if label.findtext("difficult", "").strip() == "1" else 1
    return _object(label.findtext("name"), corners, size, polygons, score)


def _yolo(files: Sequence[Path], names_file: Path | None = None) -> Iterator[Labelled]:
    """Text files that start with no number, such as the class names, are not labels."""
    names: dict[int, str] = {}
    for file in _with_suffix(files, ".txt"):
        with _reading(file, "YOLO labels") as data:
            rows = [line.split() for line in data.decode("utf-8-sig", "replace").splitlines()]
            rows = list(filter(None, rows))
            is_other = rows and not (rows[0][0].isdecimal() and len(rows[0]) > 1)
            if not (is_other or any(map(file.match, _NAMES_FILES))):
                names = names or _class_names(file, names_file)
                yield Labelled(file, [_yolo_object(row, names) for row in rows])


def _yolo_object(row: Sequence[str], names: dict[int, str]) -> Detection:
    """A box may be followed by a confidence. More numbers than that are a polygon."""
    number, values = int(row[0]), np.array(row[1:], float)
    if number not in names:
        raise ValueError(f"class {number} has no name")
    if len(values) < 4 or values.max() > 1.5:
        raise ValueError("a line needs a class and four shares of the image, from 0 to 1")
    if len(values) < 6:
        centre, sides = values[:2], values[2:4]
        return _object(names[number], [*centre - sides / 2, *centre + sides / 2], (1, 1))
    points = values[: len(values) // 2 * 2].reshape(-1, 2)
    return _object(names[number], [*points.min(0), *points.max(0)], (1, 1), [list(points.flat)])


def _class_names(labels: Path, named: Path | None) -> dict[int, str]:
    """From beside a file of labels, or as far above it as data.yaml is from labels/train/."""
    nearby = (
        file
        for folder in labels.absolute().parents[:3]
        for pattern in _NAMES_FILES
        for file in sorted(folder.glob(pattern))
    )
    for file in [named] if named else nearby:
        with _reading(file, "class names") as data:
            if file.suffix in (".yaml", ".yml"):
                settings = yaml.load(data, yaml.BaseLoader)  # which leaves a class called "no" text
                names = settings.get("names") if isinstance(settings, dict) else None
            else:
                names = data.decode("utf-8-sig").strip().splitlines()
            if names:
                numbered = names.items() if isinstance(names, dict) else enumerate(names)
                return {int(number): name for number, name in numbered}
    raise UserError(
        f"The classes in {labels.name} have no names. Put a data.yaml with `names`, or a "
        "classes.txt with one name on each line, beside the labels."
    )
