"""Keep what a person said of a data set's questions: true answers, and verdicts on replies."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import TypeAdapter

from cfvqa_core.base.files import lock, write_file
from cfvqa_core.base.formats import read_manifest, reading

FORMAT = 1
CORRECTIONS_FILE = "corrections.json"


@dataclass(frozen=True, slots=True)
class GivenVerdict:
    """It holds for any model that gives this reply, for as long as the true answer is `truth`."""

    truth: str
    reply: str
    right: bool

    def is_about(self, truth: str, reply: str) -> bool:
        return self.truth == truth and self.reply.split() == reply.split()


VERDICTS = TypeAdapter(tuple[GivenVerdict, ...])


@dataclass(frozen=True)
class Correction:
    answer: str | None = None
    """The true answer, if one was given. It is empty if the picture does not tell."""
    verdicts: tuple[GivenVerdict, ...] = ()

    def with_verdict(self, truth: str, reply: str, right: bool | None) -> "Correction":
        """None takes an earlier one back."""
        others = tuple(each for each in self.verdicts if not each.is_about(truth, reply))
        given = () if right is None else (GivenVerdict(truth, reply, right),)
        return replace(self, verdicts=others + given)


Corrections = dict[str, Correction]
"""By item id, the one that was changed last at the end."""


@dataclass(frozen=True)
class _Stored:
    format: int
    items: Corrections


_STORED = TypeAdapter(_Stored)


def read_corrections(folder: Path) -> Corrections:
    if not (path := folder / CORRECTIONS_FILE).exists():
        return {}
    stored = read_manifest(path, FORMAT)
    with reading(path):
        return _STORED.validate_python(stored).items


def write_corrections(folder: Path, corrections: Corrections) -> None:
    write_file(folder / CORRECTIONS_FILE, _STORED.dump_json(_Stored(FORMAT, corrections)))


def change_correction(folder: Path, item: str, change: Callable[[Correction], Correction]) -> None:
    """Several people may be checking at once."""
    with lock(folder / ".corrections.lock"):
        corrections = read_corrections(folder)
        changed = change(corrections.pop(item, Correction()))
        if changed != Correction():
            corrections[item] = changed
        write_corrections(folder, corrections)


def corrections_version(folder: Path) -> tuple[int, ...]:
    """Differs after each change, even within one tick of the disk's clock. Empty if there is none."""
    try:
        found = (folder / CORRECTIONS_FILE).stat()
    except FileNotFoundError:
        return ()
    return found.st_mtime_ns, found.st_ino, found.st_size
