"""Notice which files a user's model reads: its weights, its settings and its own modules.

Python reports each file that it opens, but not those that a library opens in C++ or Rust. So weights
in such formats count as read if they lie beside a file that was, such as a config.json.
"""

import hashlib
import importlib.util
import os
import re
import stat
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

MOST_FILES = 1000
LARGEST_HASHED = 16_000_000  # bytes; a larger file is known by its size and times
OPENED_UNSEEN = (".safetensors", ".onnx", ".gguf", ".tflite")
_PACKAGE = Path(__file__).parents[2]
_NOT_THE_USERS = tuple(
    f"{folder}{os.sep}"
    for folder in (sysconfig.get_path("stdlib"), _PACKAGE, "/proc", "/sys", "/dev", "/etc")
)
_INSTALLED = re.compile(r"[/\\](site|dist)-packages[/\\]")

_opened: ContextVar[list[tuple[str, int]] | None] = ContextVar("opened", default=None)


class FilesRead:
    def __init__(self) -> None:
        self.stamps: dict[str, str] = {}
        """By path. A stamp changes when its file does."""
        self._written: set[str] = set()
        self._folders: set[str] = set()

    @contextmanager
    def watch(self) -> Iterator[None]:
        """Add what this thread reads in the block. A file that it also writes is a log or a cache."""
        _start_listening()
        opened: list[tuple[str, int]] = []
        token = _opened.set(opened)
        try:
            yield
        finally:
            _opened.reset(token)
            for path, flags in dict.fromkeys(opened):
                self._note(_source_of(path), writing=bool(flags & (os.O_WRONLY | os.O_RDWR)))

    def _note(self, path: str, writing: bool) -> None:
        if path in self._written or path.startswith(_NOT_THE_USERS) or _INSTALLED.search(path):
            return
        if writing:
            self._written.add(path)
            self.stamps.pop(path, None)
            return
        self._add(path)
        if path in self.stamps and (folder := os.path.dirname(path)) not in self._folders:
            self._folders.add(folder)
            for beside in sorted(Path(folder).glob("*")):
                if beside.suffix in OPENED_UNSEEN:
                    self._add(str(beside))

    def _add(self, path: str) -> None:
        if path not in self.stamps and len(self.stamps) >= MOST_FILES:
            return
        with suppress(OSError, ValueError):
            status = os.stat(path)
            if stat.S_ISREG(status.st_mode):
                times = (status.st_mtime_ns, status.st_ctime_ns)
                self.stamps[path] = _stamp(path, status.st_size, times)


@cache
def _start_listening() -> None:
    sys.addaudithook(_listen)


def _listen(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open" and (opened := _opened.get()) is not None:
        path, _, flags = arguments
        if not isinstance(path, int):
            opened.append((os.path.abspath(os.fsdecode(path)), flags))


def _source_of(path: str) -> str:
    """An import opens a module's compiled form, and its source only if that is out of date."""
    if path.endswith(".pyc"):
        with suppress(ValueError):
            return importlib.util.source_from_cache(path)
    return path


@lru_cache(maxsize=MOST_FILES)
def _stamp(path: str, size: int, times: tuple[int, int]) -> str:
    if size > LARGEST_HASHED:
        return f"{size} {times}"
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
