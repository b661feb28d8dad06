"""Unpack a zip, unless it is too large or reaches outside its folder."""

import shutil
import zipfile
import zlib
from pathlib import Path, PureWindowsPath

from cfvqa_core.base.errors import UserError

MAX_BYTES = 5_000_000_000
MAX_MEMBERS = 200_000
_UTF8_NAMES = 0x800


def unpack(archive: Path, folder: Path) -> None:
    try:
        with zipfile.ZipFile(archive) as opened:
            members = [
                member for member in opened.infolist() if not member.filename.endswith(("/", "\\"))
            ]
            # zipfile stops at a member's stated size, so the stated sizes bound what is written.
            if (
                len(members) > MAX_MEMBERS
                or sum(member.file_size for member in members) > MAX_BYTES
            ):
                raise UserError(
                    f"{archive.name} unpacks to over {MAX_BYTES // 10**9} GB or {MAX_MEMBERS:,} files. "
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
