"""The files that come with a table: in its folder, in zips, or in a place that the user names."""

import os
from functools import cached_property
from pathlib import Path

from cfvqa_core.base.errors import UserError
from cfvqa_core.datasets import images
from cfvqa_core.datasets.readers import tables
from cfvqa_core.datasets.readers.archives import unpack

MAX_FILES = 500_000
_MAX_ZIPS = 20


def files_in(folder: Path) -> list[Path]:
    """All files below a folder, but for hidden ones and those that macOS and Office leave about."""
    found: list[Path] = []
    visited = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(parent)) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        found += [Path(parent, name) for name in sorted(names) if not name.startswith((".", "~$"))]
        if len(found) > MAX_FILES:
            raise UserError(
                f"{folder} holds over {MAX_FILES:,} files. Give the data a folder of its own."
            )
    return found


def is_image(path: Path) -> bool:
    return path.suffix.lower() in images.SUFFIXES


def is_table(path: Path) -> bool:
    return path.suffix.lower() in tables.SUFFIXES


def is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and path.is_file()


class Folders:
    """Folders and zips, which are looked through only once a file is wanted from them."""

    def __init__(self, places: list[Path], scratch: Path) -> None:
        self._places, self._scratch = places, scratch
        self._unpacked = 0

    @cached_property
    def files(self) -> dict[Path, Path]:
        """Each file, with the top of the folder or zip that it is in."""
        found: dict[Path, Path] = {}
        for place in self._places:
            found |= self._files_of(place)
        # Beside their unpacked contents, zips are leftovers.
        if not (any(map(is_image, found)) and any(map(is_table, found))):
            for archive in list(filter(is_zip, found))[:_MAX_ZIPS]:
                found |= self._files_of(archive)
        return found

    def _files_of(self, place: Path) -> dict[Path, Path]:
        if is_zip(place):
            self._unpacked += 1
            # Under the zip's name, which may say which split it holds.
            archive, place = place, self._scratch / f"zip-{self._unpacked}" / place.stem
            unpack(archive, place)
        return dict.fromkeys(files_in(place), place)
