"""Open a stored data set, and look up its items, images and attention maps."""

import secrets
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import takewhile
from operator import eq
from pathlib import Path, PurePath, PureWindowsPath

import cv2
import numpy as np

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.files import Version, version_of, write_file
from cfvqa_core.base.workspace import NAME_RULE, SAMPLE, Workspace, is_name
from cfvqa_core.datasets.images import load_map
from cfvqa_core.datasets.items import Item
from cfvqa_core.datasets.stored_format import (
    CORRECTIONS_FILE,
    MANIFEST_FILE,
    PAINTED_FORMAT,
    Contents,
    Labels,
    check_painted_format,
    read_contents,
    read_corrections,
    read_labels,
    read_origins,
)
from cfvqa_core.datasets.text.questions import normalise_question


@dataclass(frozen=True, eq=False)
class Dataset(Contents):
    name: str
    folder: Path
    own_folder: Path
    """Where the workspace keeps what people add. For the sample, that is not its `folder`."""

    @property
    def painted_folder(self) -> Path:
        return self.own_folder / f"painted-v{PAINTED_FORMAT}"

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
    def labels(self) -> Labels:
        return read_labels(self.folder)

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
        origins = {image: image for image in self.by_image} | dict(read_origins(self.folder))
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
    found = (path.parent.name for path in workspace.datasets.glob(f"*/{MANIFEST_FILE}"))
    return [*sorted(filter(is_name, found)), "sample"]


def check_exists(workspace: Workspace, name: str) -> None:
    names = dataset_names(workspace)
    if name not in names:
        raise UserError(
            f"There is no data set called {name!r}. Choose from {', '.join(names)}, or add it."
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
    version = version_of(stored.own_folder / CORRECTIONS_FILE)
    return _corrected(stored, version) if version else stored


@lru_cache(maxsize=4)
def _corrected(stored: Dataset, version: Version) -> Dataset:
    given = read_corrections(stored.own_folder)
    items = (item.corrected(given[item.id]) if item.id in given else item for item in stored.items)
    return replace(stored, items=tuple(items))


def uncorrected_dataset(workspace: Workspace, name: str) -> Dataset:
    check_exists(workspace, name)
    own_folder = workspace.datasets / name
    check_painted_format(own_folder)
    folder = SAMPLE if name == "sample" else own_folder
    return _read(name, folder, own_folder, version_of(folder / MANIFEST_FILE))


@lru_cache(maxsize=8)
def _read(name: str, folder: Path, own_folder: Path, version: Version) -> Dataset:
    return Dataset(**vars(read_contents(folder)), name=name, folder=folder, own_folder=own_folder)
