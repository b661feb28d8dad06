"""Keep what models give on disk, under a hash of all that it depends on."""

from dataclasses import dataclass
from pathlib import Path

from cfvqa_core.base.files import write_file
from cfvqa_core.base.hashes import digest

FORMAT = 1

Key = tuple[object, ...]


@dataclass(frozen=True)
class Cache:
    """One kind of result, in a folder of its own."""

    folder: Path

    def get(self, key: Key) -> bytes | None:
        path = self._path(key)
        # A power cut can leave an empty file.
        return (path.read_bytes() or None) if path.exists() else None

    def put(self, key: Key, data: bytes) -> bytes:
        write_file(self._path(key), data)
        return data

    def _path(self, key: Key) -> Path:
        name = digest(FORMAT, *key)
        return self.folder / name[:2] / name
