"""Tell whether a study's manifest and episodes are still what was built."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pydantic_core

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.hashes import digest


def with_hashes(manifest: Mapping[str, Any], episodes: bytes) -> dict[str, Any]:
    """The manifest to store. The images need no entry, since the episodes name them by hash."""
    hashes = {"manifest.json": _hash_of(manifest), "episodes.json": digest(episodes)}
    return {**manifest, "hashes": hashes}


def check_hashes(folder: Path, manifest: Mapping[str, Any], episodes: bytes) -> None:
    """`manifest` is as it was stored, so that settings added since then play no part."""
    if manifest["format"] == 1:
        # Its key was one hash of the settings and the episodes together.
        settings = pydantic_core.to_json(manifest["settings"])
        if manifest["key"] != digest(settings, episodes, length=20):
            raise _changed(f"{folder / 'episodes.json'}, or a setting in manifest.json beside it,")
        return
    for name, found in with_hashes(manifest, episodes)["hashes"].items():
        if manifest["hashes"][name] != found:
            raise _changed(folder / name)


def _hash_of(manifest: Mapping[str, Any]) -> str:
    contents = {name: value for name, value in manifest.items() if name != "hashes"}
    return digest(json.dumps(contents, sort_keys=True))


def _changed(what: object) -> UserError:
    return UserError(
        f"{what} is damaged or was edited after the study was built. "
        "Undo the edit, or restore the file from a backup. The responses are untouched."
    )
