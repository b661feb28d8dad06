"""Write files and folders whole or not at all, and read them only in a known format."""

import base64
import hashlib
import io
import json
import secrets
import shutil
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cfvqa_core.errors import UserError


def digest(*parts: object, length: int = 32) -> str:
    """A stable hexadecimal hash of bytes, and of anything else by its text."""
    hashed = hashlib.sha256()
    for part in parts:
        data = part if isinstance(part, bytes) else str(part).encode(errors="surrogatepass")
        hashed.update(len(data).to_bytes(8, "big") + data)
    return hashed.hexdigest()[:length]


def _beside(path: Path) -> Path:
    return path.with_name(f".{secrets.token_hex(4)}-{path.name}")


@contextmanager
def new_file(path: Path) -> Iterator[Path]:
    """A path to write to, which replaces `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = _beside(path)
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_file(path: Path, data: bytes) -> None:
    with new_file(path) as partial:
        partial.write_bytes(data)


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """An empty folder to fill, which replaces `path` if the block succeeds."""
    partial, old = _beside(path), _beside(path)
    partial.mkdir(parents=True)
    try:
        yield partial
        if path.exists():
            path.rename(old)
        partial.rename(path)
        shutil.rmtree(old, ignore_errors=True)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def data_url(data: bytes, kind: str = "image/jpeg") -> str:
    return f"data:{kind};base64,{base64.b64encode(data).decode()}"


def zipped(files: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def check_format(found: int, known: int, what: object) -> None:
    if found > known:
        raise UserError(
            f"{what} is in format {found}, and this cfvqa reads up to format {known}. "
            "Upgrade cfvqa to open it. Nothing was changed."
        )


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Report any failure to read or understand one of our own files as damage to that file."""
    try:
        yield
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise UserError(f"{path} is missing or damaged. Restore it from a backup.") from error


def read_manifest(path: Path, known_format: int) -> dict[str, Any]:
    with reading(path):
        manifest: dict[str, Any] = json.loads(path.read_bytes())
        check_format(manifest["format"], known_format, path)
    return manifest
