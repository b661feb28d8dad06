"""A stored data set: items, their images, and attention maps imported or painted."""

import json
import secrets
import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import takewhile
from operator import eq
from pathlib import Path, PurePath, PureWindowsPath
from typing import Literal

import cv2
import numpy as np

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.files import write_file
from cfvqa_core.base.formats import check_format, read_manifest, reading
from cfvqa_core.base.workspace import NAME_RULE, SAMPLE, Workspace, is_name
from cfvqa_core.datasets.corrections import (
    VERDICTS,
    Correction,
    GivenVerdict,
    corrections_version,
    read_corrections,
)
from cfvqa_core.datasets.extra_columns import number_notes
from cfvqa_core.datasets.images import load_map
from cfvqa_core.datasets.objects import OBJECTS, Detection
from cfvqa_core.datasets.text.answers import agreed, normalise
from cfvqa_core.datasets.text.questions import normalise_question

FORMAT = (
    2  # in 1, every question has a true answer from a table, and every list of answers is votes
)
PAINTED_FORMAT = 1  # in their folder's name, since the sample's have no manifest beside them
# A file of its own, since a release that does not know of extra columns can then read the rest.
EXTRA_FILE = "extra.jsonl"
LABELS_FILE = "labels.json"
ORIGINS_FILE = "origins.json"
SKIPPED_FILE = "skipped.csv"
_STORED = ("id", "image", "question", "answer", "answers", "maps", "accepted", "truth_from")
TruthFrom = Literal["table", "labels", "detector", "person", ""]
"""Who gave a true answer. It is empty where there is none, unless a person found that there is none."""
Role = Literal["original", "removed", "sham", "other", ""]


@dataclass(frozen=True, slots=True)
class About:
    """What is known of a question that cfvqa wrote. These are not the user's columns."""

    object: str = ""
    size: float | None = None
    """The share of the photo within the largest box of that object. None if it is absent."""
    pair: str = ""
    """Shared by all the items that were made from one photo."""
    role: Role = ""
    mask: str = ""
    """For an edited image, the file in masks/ that is white where it was filled."""


NOTHING_KNOWN = About()  # shared by the million items that a table may have


@dataclass(frozen=True, slots=True)
class Item:
    """One question about one image. `answers` holds the votes, and `answer` the commonest.

    Any choices are part of `question`, and the answers are then the texts of choices.
    With no true answer, `answer` and `answers` are empty.
    """

    id: str
    image: str
    question: str
    answer: str
    answers: tuple[str, ...]
    maps: tuple[str, ...] = ()
    extra: Mapping[str, str] = field(default_factory=dict, compare=False)
    """The other columns of the user's table, by header. An empty cell has no entry."""
    accepted: tuple[str, ...] = ()
    """Several answers that are each right, `answer` first. `answers` then holds that one alone."""
    truth_from: TruthFrom = "table"
    about: About = NOTHING_KNOWN
    verdicts: tuple[GivenVerdict, ...] = ()

    def verdict_on(self, reply: str) -> bool | None:
        """Whether a person found that reply right, if one has judged it."""
        given = (each.right for each in self.verdicts if each.is_about(self.answer, reply))
        return next(given, None)

    def corrected(self, correction: Correction) -> "Item":
        """An answer that only confirms the true one leaves its votes and any that are also accepted."""
        item, answer = (
            replace(self, verdicts=correction.verdicts + self.verdicts),
            correction.answer,
        )
        if answer is None:
            return item
        if agreed(self.answers) and normalise(answer) in map(
            normalise, (self.answer, *self.accepted)
        ):
            return replace(item, truth_from="person")
        votes = (answer,) if answer else ()
        return replace(item, answer=answer, answers=votes, accepted=(), truth_from="person")

    @property
    def photo(self) -> str:
        """The same for an image and all its edits, which count as one image."""
        return self.about.pair or self.image

    @property
    def is_edited(self) -> bool:
        """A pair's other object is asked about before and after, and only its mask tells which."""
        return self.about.role in ("removed", "sham") or bool(self.about.mask)

    @property
    def can_be_test(self) -> bool:
        """In the correctness task. Of a pair, only the picture without the object is one."""
        return self.about.role in ("", "removed") and agreed(self.answers)

    @property
    def shown_answer(self) -> str:
        """The true answer in words for an organiser, which say so if the detector wrote it."""
        mark = " (by the detector)" if self.truth_from == "detector" else ""
        return (" or ".join(self.accepted) or self.answer or "not given") + mark


@dataclass(frozen=True, slots=True)
class Skipped:
    where: str
    reason: str


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str
    folder: Path
    painted_folder: Path
    items: tuple[Item, ...]
    maps_by: str
    """Who made the imported maps: "human" or "renderer"."""
    skipped: tuple[Skipped, ...]
    notes: tuple[str, ...] = ()
    """What the user should know of how it was read, such as rows that contradict each other."""

    @property
    def own_folder(self) -> Path:
        """Where the workspace keeps what people add. For the sample, that is not its `folder`."""
        return self.painted_folder.parent

    @cached_property
    def by_id(self) -> dict[str, Item]:
        return {item.id: item for item in self.items}

    @cached_property
    def by_question(self) -> dict[str, list[Item]]:
        """Items under their normalised question, the most repeated first."""
        found = defaultdict(list)
        for item in self.items:
            found[normalise_question(item.question)].append(item)
        return dict(sorted(found.items(), key=lambda pair: -len(pair[1])))

    @cached_property
    def by_image(self) -> dict[str, list[Item]]:
        found = defaultdict(list)
        for item in self.items:
            found[item.image].append(item)
        return dict(found)

    def __contains__(self, item: Item) -> bool:
        return item in self.by_image.get(item.image, ())

    @cached_property
    def photos(self) -> int:
        return len(set(map(self.photo_of, self.by_image)))

    def photo_of(self, image: str) -> str:
        """A study may name an image that is no longer here."""
        return self.by_image[image][0].photo if image in self.by_image else image

    @cached_property
    def pairs(self) -> dict[str, list[Item]]:
        """The items of each pair."""
        found = defaultdict(list)
        for item in self.items:
            if item.about.pair:
                found[item.about.pair].append(item)
        return dict(found)

    @cached_property
    def labels(self) -> dict[str, tuple[Detection, ...]]:
        """By image, the objects that a team labelled."""
        if not (path := self.folder / LABELS_FILE).exists():
            return {}
        with reading(path):
            stored = json.loads(path.read_bytes())
            return {image: OBJECTS.validate_python(objects) for image, objects in stored.items()}

    def images_named(self, written: str) -> list[str]:
        """The stored images that a path in another table fits best, with or without its suffix."""
        given = PureWindowsPath(written).parts[::-1]
        fits = {
            image: sum(takewhile(bool, map(eq, folders[::-1], given[1:])))
            for folders, image in self._by_file_name.get(given[0] if given else "", ())
        }
        return [image for image, fit in fits.items() if fit == max(fits.values())]

    @cached_property
    def _by_file_name(self) -> dict[str, list[tuple[tuple[str, ...], str]]]:
        """Equal files were stored as one, and different files of one name under other names."""
        origins, path = {image: image for image in self.by_image}, self.folder / ORIGINS_FILE
        if path.exists():
            with reading(path):
                origins |= json.loads(path.read_bytes())
        found = defaultdict(list)
        for origin, image in origins.items():
            for name in {PurePath(origin).name, PurePath(origin).stem}:
                found[name].append((PurePath(origin).parts[:-1], image))
        return found

    def image_path(self, item: Item) -> Path:
        return self.folder / "images" / item.image

    def mask_path(self, item: Item) -> Path:
        return self.folder / "masks" / item.about.mask

    def painted(self, item: Item) -> list[Path]:
        return sorted((self.painted_folder / item.id).glob("[!.]*.png"))

    def painted_ids(self) -> set[str]:
        return {path.parent.name for path in self.painted_folder.glob("*/[!.]*.png")}

    def mapped_items(self) -> list[Item]:
        painted = self.painted_ids()
        return [item for item in self.items if item.maps or item.id in painted]

    def map_maker(self, item: Item) -> str:
        return "human" if self.painted(item) else self.maps_by

    def maps_of_people(self, item: Item) -> list[Path]:
        return self.painted(item) + (self._imported_maps(item) if self.maps_by == "human" else [])

    def _imported_maps(self, item: Item) -> list[Path]:
        return [self.folder / "attention" / name for name in item.maps]

    def attention(self, item: Item, size: tuple[int, int]) -> np.ndarray:
        """The mean of an item's maps as [H, W]. People's maps are never mixed with a renderer's."""
        if not (paths := self.maps_of_people(item) or self._imported_maps(item)):
            raise UserError("This question has no attention map. Paint one on the Attention page.")
        maps = [cv2.resize(load_map(path), size) for path in paths]
        equally_weighted = [each / max(each.sum(), 1e-9) for each in maps]
        return np.asarray(np.mean(equally_weighted, axis=0))

    def add_painted(self, item: Item, png: bytes) -> None:
        if not np.ptp(load_map(png)):
            raise UserError("Paint the part that one must look at, and leave the rest clear.")
        write_file(self.painted_folder / item.id / f"{secrets.token_hex(6)}.png", png)

    def clear_painted(self, item: Item) -> None:
        for path in self.painted(item):
            path.unlink()


def dataset_names(workspace: Workspace) -> list[str]:
    """The user's data sets, then the sample."""
    found = (path.parent.name for path in workspace.datasets.glob("*/dataset.json"))
    return [*sorted(filter(is_name, found)), "sample"]


def check_exists(workspace: Workspace, name: str) -> None:
    names = dataset_names(workspace)
    if name not in names:
        raise UserError(
            f"There is no data set called {name!r}. Choose from {', '.join(names)}, "
            "or add it with `cfvqa data add NAME PATH`."
        )


def check_new_name(workspace: Workspace, name: str) -> None:
    if not name:
        raise UserError("Give the data set a name.")
    if not is_name(name):
        raise UserError(f"{name!r} cannot name a data set: {NAME_RULE}.")
    if name.casefold() in map(str.casefold, dataset_names(workspace)):
        raise UserError(f"There is already a data set called {name!r}. Choose another name.")


def open_dataset(workspace: Workspace, name: str) -> Dataset:
    """With the corrections that people have made."""
    stored = uncorrected_dataset(workspace, name)
    version = corrections_version(stored.own_folder)
    return _corrected(stored, version) if version else stored


@lru_cache(maxsize=4)
def _corrected(stored: Dataset, version: tuple[int, ...]) -> Dataset:
    given = read_corrections(stored.own_folder)
    items = (item.corrected(given[item.id]) if item.id in given else item for item in stored.items)
    return replace(stored, items=tuple(items))


def uncorrected_dataset(workspace: Workspace, name: str) -> Dataset:
    check_exists(workspace, name)
    folder = SAMPLE if name == "sample" else workspace.datasets / name
    for path in (workspace.datasets / name).glob("painted-v*"):
        if (version := path.name.removeprefix("painted-v")).isdecimal():
            check_format(int(version), PAINTED_FORMAT, path)
    painted = workspace.datasets / name / f"painted-v{PAINTED_FORMAT}"
    return _read(name, folder, painted, (folder / "dataset.json").stat().st_mtime_ns)


@lru_cache(maxsize=8)
def _read(name: str, folder: Path, painted: Path, written: int) -> Dataset:
    manifest = read_manifest(folder / "dataset.json", FORMAT)
    items = read_items(folder)
    with reading(folder / "dataset.json"):
        skipped = tuple(Skipped(**row) for row in manifest["skipped"])
        notes = tuple(manifest.get("notes", ()))
        if manifest["format"] == 1:
            notes += tuple(number_notes(item.extra for item in items))
        return Dataset(name, folder, painted, items, manifest["maps_by"], skipped, notes)


def read_items(folder: Path) -> tuple[Item, ...]:
    """Equal texts are shared, since a million items repeat a few thousand images and answers."""
    extras, items = _read_extras(folder / EXTRA_FILE), []
    with reading(folder / "items.jsonl"), (folder / "items.jsonl").open(encoding="utf-8") as lines:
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


def write_items(folder: Path, items: Iterable[Item]) -> None:
    with (
        (folder / "items.jsonl").open("w", encoding="utf-8") as lines,
        (folder / EXTRA_FILE).open("w", encoding="utf-8") as extras,
    ):
        for item in items:
            row = {name: getattr(item, name) for name in _STORED}
            if item.about != NOTHING_KNOWN:
                row["about"] = asdict(item.about)
            if item.verdicts:
                row["verdicts"] = VERDICTS.dump_python(item.verdicts)
            print(json.dumps(row), file=lines)
            if item.extra:
                print(json.dumps([item.id, item.extra]), file=extras)
