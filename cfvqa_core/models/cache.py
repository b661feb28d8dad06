"""Keep what models give on disk, under a hash of all that it depends on."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from cfvqa_core.base.files import write_file
from cfvqa_core.base.hashes import digest

FORMAT = 1
CHECKSUM_LENGTH = 32

Key = tuple[object, ...]


@dataclass(frozen=True)
class Cache:
    """One kind of result, in a folder of its own. An entry is its data and then a checksum."""

    folder: Path

    def get(self, key: Key, is_whole: Callable[[bytes], bool] | None = None) -> bytes | None:
        """None if the entry is missing or damaged, so that it is computed again.

        Version 0.1 wrote no checksums. Such an entry is used only if `is_whole` vouches for it.
        """
        path = self._path(key)
        try:
            entry = path.read_bytes()
        except OSError:
            return None
        data, checksum = entry[:-CHECKSUM_LENGTH], entry[-CHECKSUM_LENGTH:]
        if checksum == _checksum(path, data):
            return data
        return entry if is_whole and is_whole(entry) else None

    def put(self, key: Key, data: bytes) -> bytes:
        path = self._path(key)
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        for folder in (self.folder, path.parent):
            if folder.is_file():
                folder.unlink(missing_ok=True)
        write_file(path, data + _checksum(path, data))
        return data

    def _path(self, key: Key) -> Path:
        name = digest(FORMAT, *key)
        return self.folder / name[:2] / name


def _checksum(path: Path, data: bytes) -> bytes:
    """Of the name too, so that a whole entry in another's place counts as damaged."""
    return digest(path.name, data, length=CHECKSUM_LENGTH).encode()
