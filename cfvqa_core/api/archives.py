"""The zip behind a pack and a backup: files, and a list of their hashes that is checked on reading."""

import hashlib
import shutil
import time
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO, Literal

from pydantic import TypeAdapter
from rich.filesize import decimal

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.files import new_large_file
from cfvqa_core.base.formats import check_format
from cfvqa_core.base.progress import Progress, silent

FORMAT = 1
MAX_LIST_BYTES = 500_000_000
MAX_PACK_BYTES = 5_000_000_000
MAX_PACKED_FILE_BYTES = 1_000_000_000
MAX_PACKED_FILES = 50_000
Kind = Literal["pack", "backup"]
_LIST = "cfvqa.json"
_HOW_TO_OPEN = {"pack": "Unpack it instead.", "backup": "Open it with `cfvqa restore`."}
_COMPRESSED = {".jpg", ".jpeg", ".png", ".webp", ".heic", ".safetensors"}


@dataclass(frozen=True)
class _Header:
    """What every format has, and so can be read before the format is known to fit."""

    format: int
    kind: Kind


@dataclass(frozen=True)
class Contents(_Header):
    made_at: float
    files: dict[str, str]
    """Each file's SHA-256, by its path in the zip."""


_HEADER, _CONTENTS = TypeAdapter(_Header), TypeAdapter(Contents)


@contextmanager
def zip_file(to: Path | IO[bytes], private: bool = False) -> Iterator[IO[bytes]]:
    """An open file as it is. At a path, the zip appears only once it is whole."""
    if not isinstance(to, Path):
        yield to
        return
    if to.suffix.lower() != ".zip" or to.is_dir():
        raise UserError(f"{to} cannot be written as a zip. Name a file that ends in .zip.")
    with new_large_file(to, private) as partial, partial.open("wb") as file:
        yield file


def write_archive(
    file: IO[bytes], kind: Kind, files: Sequence[tuple[str, Path]], progress: Progress = silent
) -> None:
    hashes = {}
    with zipfile.ZipFile(file, "w") as archive:
        for done, (name, path) in enumerate(files):
            progress(f"Writing the {kind}", done, len(files))
            with (
                path.open("rb") as source,
                archive.open(_member(name, kind), "w", force_zip64=True) as target,
            ):
                hashes[name] = _copy(source, target)
        contents = Contents(FORMAT, kind, time.time(), hashes)
        archive.writestr(_member(_LIST, kind), _CONTENTS.dump_json(contents, indent=1))


def read_archive(
    path: Path,
    kind: Kind,
    folder: Path,
    belongs: Callable[[str], object],
    progress: Progress = silent,
) -> Contents:
    """Write the listed files under `folder`. One that does not belong, or is damaged, stops it."""
    with _opened(path, kind) as archive:
        _check_inside(path, archive.namelist())
        top, contents = _read_list(path, archive, kind)
        _check_inside(path, contents.files)
        if stray := next((name for name in contents.files if not belongs(name)), None):
            raise UserError(f"{path.name} holds {stray!r:.80}, which is no part of a {kind}.")
        present = set(archive.namelist())
        if missing := next((name for name in contents.files if top + name not in present), None):
            raise _damaged(path, f"{missing} is missing")
        # zipfile stops at a member's stated size, so the stated sizes bound what is written.
        sizes = [archive.getinfo(top + name).file_size for name in contents.files]
        if kind == "pack":  # a backup is one's own, and as large as one's data
            _check_limits(path, sizes)
        _check_room(path, sum(sizes), folder)
        for done, (name, expected) in enumerate(contents.files.items()):
            progress(f"Checking the {kind}", done, len(contents.files))
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with archive.open(top + name) as source, (folder / name).open("wb") as target:
                if _copy(source, target) != expected:
                    raise _damaged(path, f"{name} has changed")
    return contents


def _member(name: str, kind: Kind) -> zipfile.ZipInfo:
    member = zipfile.ZipInfo(name, time.localtime()[:6])
    if PurePosixPath(name).suffix.lower() not in _COMPRESSED:
        member.compress_type = zipfile.ZIP_DEFLATED
    # A backup stays private if it is unzipped by hand.
    member.external_attr = (0o100600 if kind == "backup" else 0o100644) << 16
    return member


def _copy(source: IO[bytes], target: IO[bytes]) -> str:
    hashed = hashlib.sha256()
    while chunk := source.read(1 << 20):
        hashed.update(chunk)
        target.write(chunk)
    return hashed.hexdigest()


@contextmanager
def _opened(path: Path, kind: Kind) -> Iterator[zipfile.ZipFile]:
    if not path.is_file():
        raise UserError(f"There is no file at {path}. Name the zip that `cfvqa {kind}` wrote.")
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError) as error:
        raise _damaged(
            path, str(error).splitlines()[0] if str(error) else "it ends early"
        ) from error


def _read_list(path: Path, archive: zipfile.ZipFile, kind: Kind) -> tuple[str, Contents]:
    """Also the folder that the files are in, since people unzip an archive and zip it again."""
    lists = [name for name in archive.namelist() if PurePosixPath(name).name == _LIST]
    if not lists:
        raise UserError(f"{path.name} is not a {kind}. Give a zip that cfvqa wrote as one.")
    name = min(lists, key=len)
    if archive.getinfo(name).file_size > MAX_LIST_BYTES:
        raise _damaged(path, f"{_LIST} is too large")
    listed = archive.read(name)
    header = _HEADER.validate_json(listed)
    check_format(header.format, FORMAT, path.name)
    if header.kind != kind:
        raise UserError(f"{path.name} is a {header.kind}. {_HOW_TO_OPEN[header.kind]}")
    return name.removesuffix(_LIST), _CONTENTS.validate_json(listed)


def _check_inside(path: Path, names: Iterable[str]) -> None:
    for name in names:
        place = PureWindowsPath(name)  # which takes either kind of slash, and knows of drives
        if place.anchor or any(part == ".." or PureWindowsPath(part).drive for part in place.parts):
            raise UserError(
                f"{path.name} holds {name!r:.80}, which lies outside it, so it is refused."
            )


def _check_limits(path: Path, sizes: Sequence[int]) -> None:
    too_large = sum(sizes) > MAX_PACK_BYTES or max(sizes, default=0) > MAX_PACKED_FILE_BYTES
    if too_large or len(sizes) > MAX_PACKED_FILES:
        raise UserError(
            f"{path.name} is past a pack's limits of {MAX_PACK_BYTES // 10**9} GB unpacked, "
            f"{MAX_PACKED_FILE_BYTES // 10**9} GB a file and {MAX_PACKED_FILES:,} files."
        )


def _check_room(path: Path, size: int, folder: Path) -> None:
    if size > (free := shutil.disk_usage(folder).free):
        raise UserError(
            f"{path.name} unpacks to {decimal(size)}, and the workspace's disk has {decimal(free)} "
            "free. Make room, and try again."
        )


def _damaged(path: Path, how: str) -> UserError:
    return UserError(
        f"{path.name} is damaged ({how:.120}). Nothing was changed. Use another copy of the file."
    )
