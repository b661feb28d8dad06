"""The files in a data set's folder, and how each is read and written."""

import json
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from pydantic import TypeAdapter

from cfvqa_core.base.csv_files import csv_bytes
from cfvqa_core.base.files import lock, write_file
from cfvqa_core.base.formats import check_format, read_manifest, reading
from cfvqa_core.datasets.extra_columns import number_notes
from cfvqa_core.datasets.items import (
    NOTHING_KNOWN,
    VERDICTS,
    About,
    Correction,
    Corrections,
    Item,
    Skipped,
)
from cfvqa_core.datasets.objects import OBJECTS, Detection

# In format 1, every question has a true answer from a table, and every list of answers is votes.
FORMAT = 2
PAINTED_FORMAT = 1  # in their folder's name, since the sample's have no manifest beside them
CORRECTIONS_FORMAT = 1
MANIFEST_FILE = "dataset.json"
ITEMS_FILE = "items.jsonl"
# A file of its own, since a release that does not know of extra columns can then read the rest.
EXTRA_FILE = "extra.jsonl"
LABELS_FILE = "labels.json"
ORIGINS_FILE = "origins.json"
SKIPPED_FILE = "skipped.csv"
CORRECTIONS_FILE = "corrections.json"
_ALWAYS_STORED = ("id", "image", "question", "answer", "answers", "maps", "accepted", "truth_from")

Labels = Mapping[str, tuple[Detection, ...]]
"""By image, the objects that a team labelled."""
Origins = Mapping[str, str]
"""Each image's stored name, by the end of the path that it had."""


@dataclass(frozen=True, eq=False)
class Contents:
    """What is read whenever a data set is opened."""

    items: tuple[Item, ...]
    maps_by: str
    """Who made the imported maps: "human" or "renderer"."""
    skipped: tuple[Skipped, ...]
    notes: tuple[str, ...]
    """What the user should know of how it was read, such as rows that contradict each other."""


@dataclass(frozen=True)
class _StoredCorrections:
    format: int
    items: Corrections


_CORRECTIONS = TypeAdapter(_StoredCorrections)


def read_contents(folder: Path) -> Contents:
    manifest = read_manifest(folder / MANIFEST_FILE, FORMAT)
    items = read_items(folder)
    with reading(folder / MANIFEST_FILE):
        skipped = tuple(Skipped(**row) for row in manifest["skipped"])
        notes = tuple(manifest.get("notes", ()))
        if manifest["format"] == 1:
            notes += tuple(number_notes(item.extra for item in items))
        return Contents(items, manifest["maps_by"], skipped, notes)


def write_contents(folder: Path, contents: Contents, labels: Labels, origins: Origins) -> None:
    _write_items(folder, contents.items)
    (folder / ORIGINS_FILE).write_text(json.dumps(origins), "utf-8")
    if labels:
        (folder / LABELS_FILE).write_text(json.dumps(labels, default=asdict), "utf-8")
    manifest = {
        "format": FORMAT,
        "maps_by": contents.maps_by,
        "skipped": [asdict(each) for each in contents.skipped],
        "notes": contents.notes,
    }
    with (folder / MANIFEST_FILE).open("w", encoding="utf-8") as file:
        json.dump(manifest, file, indent=1)
    if contents.skipped:
        (folder / SKIPPED_FILE).write_bytes(skipped_table(contents.skipped))


def skipped_table(skipped: Iterable[Skipped]) -> bytes:
    return csv_bytes([("where", "reason"), *((each.where, each.reason) for each in skipped)])


def read_items(folder: Path) -> tuple[Item, ...]:
    """Equal texts are shared, since a million items repeat a few thousand images and answers."""
    extras, items = _read_extras(folder / EXTRA_FILE), []
    with reading(folder / ITEMS_FILE), (folder / ITEMS_FILE).open(encoding="utf-8") as lines:
        for row in map(json.loads, lines):
            row["image"], row["answer"] = sys.intern(row["image"]), sys.intern(row["answer"])
            row["answers"], row["maps"] = tuple(map(sys.intern, row["answers"])), tuple(row["maps"])
            row["accepted"] = tuple(row.get("accepted", ()))
            row["truth_from"] = sys.intern(row.get("truth_from", "table"))
            if "about" in row:
                row["about"] = About(**row["about"])
            if "verdicts" in row:
                row["verdicts"] = VERDICTS.validate_python(row["verdicts"])
            items.append(Item(**row, extra=extras.get(row["id"], {})))
    return tuple(items)


def _read_extras(path: Path) -> dict[str, dict[str, str]]:
    extras: dict[str, dict[str, str]] = {}
    if path.exists():
        with reading(path), path.open(encoding="utf-8") as lines:
            for item_id, cells in map(json.loads, lines):
                extras[item_id] = {sys.intern(title): sys.intern(cells[title]) for title in cells}
    return extras


def _write_items(folder: Path, items: Iterable[Item]) -> None:
    with (
        (folder / ITEMS_FILE).open("w", encoding="utf-8") as lines,
        (folder / EXTRA_FILE).open("w", encoding="utf-8") as extras,
    ):
        for item in items:
            row = {name: getattr(item, name) for name in _ALWAYS_STORED}
            if item.about != NOTHING_KNOWN:
                row["about"] = asdict(item.about)
            if item.verdicts:
                row["verdicts"] = VERDICTS.dump_python(item.verdicts)
            print(json.dumps(row), file=lines)
            if item.extra:
                print(json.dumps([item.id, item.extra]), file=extras)


def read_labels(folder: Path) -> Labels:
    if not (path := folder / LABELS_FILE).exists():
        return {}
    with reading(path):
        stored = json.loads(path.read_bytes())
        return {image: OBJECTS.validate_python(objects) for image, objects in stored.items()}


def read_origins(folder: Path) -> Origins:
    if not (path := folder / ORIGINS_FILE).exists():
        return {}
    with reading(path):
        return dict(json.loads(path.read_bytes()))


def check_painted_format(folder: Path) -> None:
    for path in folder.glob("painted-v*"):
        if (version := path.name.removeprefix("painted-v")).isdecimal():
            check_format(int(version), PAINTED_FORMAT, path)


def read_corrections(folder: Path) -> Corrections:
    if not (path := folder / CORRECTIONS_FILE).exists():
        return {}
    stored = read_manifest(path, CORRECTIONS_FORMAT)
    with reading(path):
        return _CORRECTIONS.validate_python(stored).items


def write_corrections(folder: Path, corrections: Corrections) -> None:
    stored = _StoredCorrections(CORRECTIONS_FORMAT, corrections)
    write_file(folder / CORRECTIONS_FILE, _CORRECTIONS.dump_json(stored))


def change_correction(folder: Path, item: str, change: Callable[[Correction], Correction]) -> None:
    """Several people may be checking at once."""
    with lock(folder / ".corrections.lock"):
        corrections = read_corrections(folder)
        changed = change(corrections.pop(item, Correction()))
        if changed != Correction():
            corrections[item] = changed
        write_corrections(folder, corrections)
