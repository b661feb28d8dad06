"""What every reader finds: questions with their files, before they are checked and stored."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from cfvqa_core.base.errors import UserError
from cfvqa_core.datasets.dataset import Skipped
from cfvqa_core.datasets.readers.columns import Found

MAX_ROWS = 1_000_000
MAX_VALUES = 20_000_000  # votes and extra cells


@dataclass(frozen=True, slots=True)
class Entry:
    where: str
    image: Path
    question: str
    answers: tuple[str, ...]
    maps: tuple[Path, ...] = ()
    extra: Mapping[str, str] = field(default_factory=dict)
    accepted: bool = False
    """Whether each of `answers` is right. Otherwise they are votes."""


@dataclass
class Reading:
    """All that was read from one source."""

    entries: list[Entry | Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What the user should know of how it was read."""
    columns: Found = field(default_factory=dict)
    _values: int = 0

    def add(self, entry: Entry | Skipped) -> None:
        self.entries.append(entry)
        if isinstance(entry, Entry):
            self._values += len(entry.answers) + len(entry.extra)
        if len(self.entries) > MAX_ROWS or self._values > MAX_VALUES:
            raise too_many_rows()


def too_many_rows() -> UserError:
    return UserError(
        f"A data set can have {MAX_ROWS:,} rows, with {MAX_VALUES:,} votes and extra cells in all. "
        "Add a part of this one."
    )
