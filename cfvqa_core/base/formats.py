"""Read our own files only in a format that this release knows, and pack several as one."""

import io
import json
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cfvqa_core.base.errors import UserError


class NewerFormat(UserError):
    """Nothing is wrong with the file, so it must be left alone."""


def check_format(found: int, known: int, what: object) -> None:
    if found > known:
        raise NewerFormat(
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


def flatten(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """`{"a": {"b": 1}}` gives `("a.b", 1)`."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def zipped(files: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()
