"""What every reader finds: a question with its files, before they are checked and stored."""

import os
from dataclasses import dataclass
from pathlib import Path

from cfvqa_core.base.errors import UserError

MAX_FILES = 500_000


@dataclass(frozen=True, slots=True)
class Entry:
    where: str
    image: Path
    question: str
    answers: tuple[str, ...]
    maps: tuple[Path, ...] = ()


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
