"""Keep what models give, under a hash of all that it depends on, and erase it by its picture."""

import shutil
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from cfvqa_core.base.files import move, remove_folder, write_file
from cfvqa_core.base.hashes import digest
from cfvqa_core.base.workspace import Workspace

FORMAT = 1
CHECKSUM_LENGTH = 32
_EDIT = "edit-"
# Earlier versions filled these, with entries that cannot be found by their picture.
_UNSORTED = ("outputs", "fills", "segments", "series")

Key = tuple[object, ...]


@dataclass(frozen=True)
class Cache:
    """An entry is a file: its data, and then a checksum."""

    folder: Path
    picture: str = ""
    """The digest of the picture that its entries are about, which names their folder."""

    def about(self, image: bytes) -> "Cache":
        return replace(self, picture=digest(image))

    def get(self, key: Key) -> bytes | None:
        """None if the entry is missing or damaged, so that it is computed again."""
        path = self._path(key)
        try:
            entry = path.read_bytes()
        except OSError:
            return None
        data, checksum = entry[:-CHECKSUM_LENGTH], entry[-CHECKSUM_LENGTH:]
        return data if checksum == self._checksum(path, data) else None

    def put(self, key: Key, data: bytes) -> bytes:
        path = self._path(key)
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        for folder in (self.folder, path.parent.parent, path.parent):
            if folder.is_file():
                folder.unlink(missing_ok=True)
        write_file(path, data + self._checksum(path, data))
        return data

    def _path(self, key: Key) -> Path:
        name = digest(FORMAT, *key)
        if self.picture:
            return _folder_of(self.folder, self.picture) / name
        return self.folder / name[:2] / name

    def _checksum(self, path: Path, data: bytes) -> bytes:
        """Of the place too, so that a whole entry in another's place counts as damaged."""
        return digest(self.picture + path.name, data, length=CHECKSUM_LENGTH).encode()


@dataclass(frozen=True)
class MemoryCache:
    """The same, for results that must not outlast their user."""

    entries: dict[tuple[str, Key], bytes] = field(default_factory=dict)
    picture: str = ""

    def about(self, image: bytes) -> "MemoryCache":
        return replace(self, picture=digest(image))

    def get(self, key: Key) -> bytes | None:
        return self.entries.get((self.picture, key))

    def put(self, key: Key, data: bytes) -> bytes:
        self.entries[self.picture, key] = data
        return data


def picture_cache(workspace: Workspace) -> Cache:
    """For whatever a known model says about a picture, or makes of it. Use it through `about`."""
    return Cache(workspace.cache / "pictures")


def work_cache(workspace: Workspace, work: str) -> Cache:
    """For answers that may serve only one piece of work."""
    return Cache(workspace.cache / "work" / digest(work))


def forget_work(workspace: Workspace, *works: str) -> None:
    for work in works:
        if (folder := work_cache(workspace, work).folder).exists():
            remove_folder(folder)


def rename_work(workspace: Workspace, work: str, new_name: str) -> None:
    if work != new_name:
        forget_work(workspace, new_name)
        if (folder := work_cache(workspace, work).folder).exists():
            move(folder, work_cache(workspace, new_name).folder)


def note_edit(workspace: Workspace, image: bytes, edited: bytes) -> None:
    """So that forgetting a picture also forgets what is known of its edits."""
    folder = _folder_of(picture_cache(workspace).folder, digest(image))
    if not (note := folder / f"{_EDIT}{digest(edited)}").exists():
        write_file(note, b"")


def forget_pictures(workspace: Workspace, images: Iterable[bytes]) -> None:
    """Erase every entry about these encoded pictures, and about each edit of them."""
    for name in _UNSORTED:
        shutil.rmtree(workspace.cache / name, ignore_errors=True)
    shared = picture_cache(workspace).folder
    caches = [shared, *(workspace.cache / "work").glob("[!.]*")]
    left = [digest(image) for image in images]
    while left:
        picture = left.pop()
        notes = _folder_of(shared, picture).glob(f"{_EDIT}*")
        left += [note.name.removeprefix(_EDIT) for note in notes]
        for cache in caches:
            shutil.rmtree(_folder_of(cache, picture), ignore_errors=True)


def _folder_of(cache: Path, picture: str) -> Path:
    return cache / picture[:2] / picture
