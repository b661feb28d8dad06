"""The files in folders and zips: those that come with a table, or a plain folder of photos."""

import hashlib
import os
import shutil
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path, PureWindowsPath

from PIL import Image

from cfvqa_core.base.errors import UserError
from cfvqa_core.datasets import images
from cfvqa_core.datasets.readers import tables

MAX_FILES = 500_000
MAX_UNPACKED = 5_000_000_000  # bytes
MAX_MEMBERS = 200_000
_MAX_ZIPS = 20
_UTF8_NAMES = 0x800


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


def unpack(archive: Path, folder: Path) -> None:
    try:
        with zipfile.ZipFile(archive) as opened:
            members = [
                member for member in opened.infolist() if not member.filename.endswith(("/", "\\"))
            ]
            # zipfile stops at a member's stated size, so the stated sizes bound what is written.
            if (
                len(members) > MAX_MEMBERS
                or sum(member.file_size for member in members) > MAX_UNPACKED
            ):
                raise UserError(
                    f"{archive.name} unpacks to over {MAX_UNPACKED // 10**9} GB or {MAX_MEMBERS:,} files. "
                    "Unpack it yourself and name the folder."
                )
            targets = [folder.joinpath(*_parts(archive, member)) for member in members]
            for member, target in zip(members, targets, strict=True):
                target.parent.mkdir(parents=True, exist_ok=True)
                with opened.open(member) as source, target.open("wb") as copy:
                    shutil.copyfileobj(source, copy)
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        raise UserError(
            f"{archive.name} is damaged or has a password. Zip the folder again."
        ) from error


def _parts(archive: Path, member: zipfile.ZipInfo) -> tuple[str, ...]:
    name = member.filename
    if not member.flag_bits & _UTF8_NAMES:
        try:  # macOS writes UTF-8 names without saying so
            name = name.encode("cp437").decode()
        except UnicodeError:
            name = member.filename
    path = PureWindowsPath(name)
    if (
        path.anchor
        or not path.parts
        or any(part == ".." or PureWindowsPath(part).drive for part in path.parts)
    ):
        raise UserError(
            f"{archive.name} holds {name!r}, which lies outside it. Zip the folder again."
        )
    return path.parts


def split_photos(folder: Path, hold_out: int = 0) -> tuple[list[Path], list[Path]]:
    """The photos to train on and those held out, by a hash of their names and so always the same."""
    photos = list(filter(is_image, files_in(folder)))
    if len(photos) <= hold_out:
        raise UserError(f"{folder} has {len(photos)} photos. Name a folder with over {hold_out}.")
    photos.sort(key=lambda path: hashlib.sha256(path.name.encode()).hexdigest())
    return photos[hold_out:], photos[:hold_out]


def read_photos(paths: list[Path], warn: Callable[[str], None]) -> Iterator[Image.Image]:
    for path in paths:
        try:
            yield images.load_image(path)
        except UserError as error:
            warn(f"Skipped: {error}")
