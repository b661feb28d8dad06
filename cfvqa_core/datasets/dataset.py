"""A stored data set: items, their images, and attention maps imported or painted."""

import json
import secrets
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path

import cv2
import numpy as np

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.files import write_file
from cfvqa_core.base.formats import check_format, read_manifest, reading
from cfvqa_core.base.workspace import SAMPLE, Workspace, is_name
from cfvqa_core.datasets.images import load_map
from cfvqa_core.datasets.text.questions import normalise_question

FORMAT = 1
PAINTED_FORMAT = 1  # in their folder's name, since the sample's have no manifest beside them
# A file of its own, since a release that does not know of extra columns can then read the rest.
EXTRA_FILE = "extra.json"
_STORED = ("id", "image", "question", "answer", "answers", "maps")


@dataclass(frozen=True, slots=True)
class Item:
    """One question about one image. `answers` holds all that were given, `answer` the commonest."""

    id: str
    image: str
    question: str
    answer: str
    answers: tuple[str, ...]
    maps: tuple[str, ...] = ()
    extra: Mapping[str, str] = field(default_factory=dict, compare=False)
    """The other columns of the user's table, by header. An empty cell has no entry."""


@dataclass(frozen=True)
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

    def image_path(self, item: Item) -> Path:
        return self.folder / "images" / item.image

    def painted(self, item: Item) -> list[Path]:
        return sorted((self.painted_folder / item.id).glob("[!.]*.png"))

    def painted_ids(self) -> set[str]:
        return {path.parent.name for path in self.painted_folder.glob("*/[!.]*.png")}

    def mapped_items(self) -> list[Item]:
        painted = self.painted_ids()
        return [item for item in self.items if item.maps or item.id in painted]

    def map_maker(self, item: Item) -> str:
        return "human" if self.painted(item) else self.maps_by

    def attention(self, item: Item, size: tuple[int, int]) -> np.ndarray:
        """The mean of an item's maps as [H, W]. People's maps are never mixed with a renderer's."""
        paths = self.painted(item)
        if self.maps_by == "human" or not paths:
            paths += [self.folder / "attention" / name for name in item.maps]
        if not paths:
            raise UserError("This question has no attention map. Paint one on the Attention page.")
        maps = [cv2.resize(load_map(path), size) for path in paths]
        return np.asarray(np.mean([each / max(each.sum(), 1e-9) for each in maps], axis=0))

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


def open_dataset(workspace: Workspace, name: str) -> Dataset:
    names = dataset_names(workspace)
    if name not in names:
        raise UserError(
            f"There is no data set called {name!r}. Choose from {', '.join(names)}, "
            "or add it with `cfvqa data add NAME PATH`."
        )
    folder = SAMPLE if name == "sample" else workspace.datasets / name
    for path in (workspace.datasets / name).glob("painted-v*"):
        if (version := path.name.removeprefix("painted-v")).isdecimal():
            check_format(int(version), PAINTED_FORMAT, path)
    painted = workspace.datasets / name / f"painted-v{PAINTED_FORMAT}"
    return _read(name, folder, painted, (folder / "dataset.json").stat().st_mtime_ns)


@lru_cache(maxsize=8)
def _read(name: str, folder: Path, painted: Path, written: int) -> Dataset:
    manifest = read_manifest(folder / "dataset.json", FORMAT)
    items = _read_items(folder)
    with reading(folder / "dataset.json"):
        skipped = tuple(Skipped(**row) for row in manifest["skipped"])
        return Dataset(name, folder, painted, items, manifest["maps_by"], skipped)


def _read_items(folder: Path) -> tuple[Item, ...]:
    extra_file, items_file = folder / EXTRA_FILE, folder / "items.jsonl"
    with reading(extra_file):
        extras = json.loads(extra_file.read_bytes()) if extra_file.exists() else {}
    items = []
    with reading(items_file), items_file.open(encoding="utf-8") as lines:
        for row in map(json.loads, lines):
            row["answers"], row["maps"] = tuple(row["answers"]), tuple(row["maps"])
            items.append(Item(**row, extra=extras.get(row["id"], {})))
    return tuple(items)


def write_items(folder: Path, items: Iterable[Item]) -> None:
    extras = {}
    with (folder / "items.jsonl").open("w", encoding="utf-8") as lines:
        for item in items:
            lines.write(json.dumps({name: getattr(item, name) for name in _STORED}) + "\n")
            if item.extra:
                extras[item.id] = item.extra
    if extras:
        (folder / EXTRA_FILE).write_text(json.dumps(extras), encoding="utf-8")
