"""A frozen study: a folder with a manifest, episodes, and images named by their hash."""

import json
import re
import secrets
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Literal

import pydantic_core
from pydantic import TypeAdapter

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.files import Version, new_folder, version_of, write_file
from cfvqa_core.base.formats import read_manifest, reading
from cfvqa_core.base.hashes import digest
from cfvqa_core.base.workspace import Workspace, is_name
from cfvqa_core.study.build_settings import BuildSettings
from cfvqa_core.study.episodes import Episode, Episodes, image_name
from cfvqa_core.study.lesson import Lesson
from cfvqa_core.study.settings import Settings

FORMAT = 3
Skip = Literal["unclear", "dropped", "uneditable"]
"""Why a test was left out: its verdict was unsure or its reply failed, the organiser dropped it, or
none of its originals had edits that pass."""


@dataclass(frozen=True)
class Screened:
    """How many tests of each outcome were met."""

    true: int
    false: int


@dataclass(frozen=True)
class Manifest:
    settings: Settings
    model: dict[str, Any]
    inpainter: dict[str, Any] | None
    attention: str | None
    """The answer-change task's attention source."""
    maps_by: str
    """Who made the data set's maps that were used: "human", "renderer" or both."""
    screened: dict[str, Screened]
    """By box, or under "all"."""
    skipped: dict[Skip, int]
    segmenter: dict[str, Any] | None = None
    lesson: Lesson | None = None
    references: dict[str, float | None] = field(default_factory=dict)
    """What observers score on the pool: "test_alone", and by following the "lesson"."""
    flat_maps: tuple[str, ...] = ()
    """The ids of the episodes whose heatmap had no signal."""
    judge: str = ""
    """The model that decided what the judge's rules left open. Stored since format 3."""
    passed_over: int = 0
    """How many photos could not be originals, because their edits would show."""
    unpacked: bool = False
    """It came from elsewhere, so the code that its settings name is not this user's."""
    format: int = FORMAT

    def named(self, name: str) -> "Manifest":
        return replace(self, settings=self.settings.model_copy(update={"name": name}))


@dataclass(frozen=True, eq=False)
class Study:
    folder: Path
    manifest: Manifest
    episodes: Episodes
    key: str
    """The study's identity: a random id, to which its responses and links belong."""
    built_as: str
    """The name that the manifest gives, which a folder renamed by hand no longer has."""

    @property
    def settings(self) -> Settings:
        return self.manifest.settings

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def workspace(self) -> Workspace:
        return Workspace(self.folder.parents[2])

    @cached_property
    def by_id(self) -> dict[str, Episode]:
        return {episode.id: episode for episode in self.episodes.practice + self.episodes.pool}

    @cached_property
    def images(self) -> frozenset[str]:
        on_cards = self.manifest.lesson.images if self.manifest.lesson else ()
        return frozenset(on_cards).union(*(episode.images for episode in self.by_id.values()))

    @cached_property
    def labels(self) -> dict[str, str]:
        return {
            code: group.label_for(self.manifest.maps_by)
            for code, group in self.settings.group_table.items()
        }

    @property
    def made_with(self) -> str:
        """The model, judge, segmenter, inpainter and attention, in a line."""
        model = self.manifest.model
        parts = [f"Model: {model['name']}"]
        if (precision := model.get("precision", "exact")) != "exact":
            parts.append(f"Precision: {precision}")
        if self.manifest.judge:
            parts.append(f"Judge: {self.manifest.judge}")
        if segmenter := self.manifest.segmenter:
            parts.append(f"Objects: {segmenter.get('label') or segmenter['name']}")
        if inpainter := self.manifest.inpainter:
            parts.append(f"Inpainter: {inpainter['label']}")
        if attention := self.manifest.attention:
            parts.append(f"Attention: {attention.replace('human', self.manifest.maps_by)}")
        return " · ".join(parts)

    def is_same_build(self, settings: Settings, episodes: Episodes) -> bool:
        return self.episodes == episodes and self.settings.chosen() == settings.chosen()

    def settings_without(self, episodes: Iterable[str]) -> Settings:
        return self.settings.model_copy(
            update={"dropped": sorted({*self.settings.dropped, *episodes})}
        )

    def differs_in(self, settings: BuildSettings) -> list[str]:
        """Those of the changed settings that decide which episodes are built."""
        return [
            name
            for name in BuildSettings.model_fields
            if getattr(settings, name) != getattr(self.settings, name)
        ]

    def has_model(self, model: Mapping[str, Any]) -> bool:
        """Whether a model's record names the weights and the precision that it was built with."""
        own = self.manifest.model
        same_precision = own.get("precision", "exact") == model.get("precision", "exact")
        return same_precision and own["revision"] == model["revision"]

    def image_path(self, name: str) -> Path:
        return self.folder / "images" / name

    def image(self, name: str) -> bytes:
        """One of its JPEG files, checked against the hash that is its name."""
        path = self.image_path(name)
        with reading(path):
            if image_name(data := path.read_bytes()) != name:
                raise ValueError("another hash")
        return data

    def damaged_images(self) -> list[str]:
        return [name for name in sorted(self.images) if not _is_intact(self.image_path(name))]

    def check_images(self) -> None:
        if bad := self.damaged_images():
            raise UserError(
                f"{len(bad)} of {self.name}'s images are missing or damaged, such as "
                f"{self.image_path(bad[0])}. "
                "Restore them from a backup, or build the study again."
            )


_MANIFEST, _EPISODES = TypeAdapter(Manifest), TypeAdapter(Episodes)


def new_key() -> str:
    return secrets.token_hex(10)


def write_study(
    folder: Path,
    manifest: Manifest,
    episodes: Episodes,
    images: Mapping[str, bytes],
    replace: bool = True,
) -> Study:
    """A new study, with a key of its own."""
    with new_folder(folder, replace) as partial:
        fill_folder(partial, new_key(), manifest, episodes, images.items())
    return read_study(folder)


def fill_folder(
    folder: Path,
    key: str,
    manifest: Manifest,
    episodes: Episodes,
    images: Iterable[tuple[str, bytes]],
) -> None:
    (folder / "images").mkdir()
    for name, data in images:
        (folder / "images" / name).write_bytes(data)
    stored = _EPISODES.dump_json(episodes)
    (folder / "episodes.json").write_bytes(stored)
    (folder / "manifest.json").write_bytes(manifest_file(manifest, key, stored))


def rewrite_manifest(study: Study, manifest: Manifest, key: str) -> None:
    read_study(study.folder)  # or episodes that were damaged meanwhile would get a hash that fits
    episodes = (study.folder / "episodes.json").read_bytes()
    write_file(study.folder / "manifest.json", manifest_file(manifest, key, episodes))


def manifest_file(manifest: Manifest, key: str, episodes: bytes) -> bytes:
    stored = _MANIFEST.dump_python(manifest, mode="json") | {"format": FORMAT, "key": key}
    return (json.dumps(with_hashes(stored, episodes), indent=1) + "\n").encode()


def stored_key(folder: Path) -> str | None:
    """None if there is no study. Nothing else is checked, so this can read a damaged one's key."""
    path = folder / "manifest.json"
    if not path.is_file():
        return None
    with reading(path):
        return _key_in(read_manifest(path, FORMAT))


def study_names(workspace: Workspace) -> list[str]:
    """The newest first."""
    found = [
        path for path in workspace.studies.glob("*/manifest.json") if is_name(path.parent.name)
    ]
    return [path.parent.name for path in sorted(found, key=lambda path: -path.stat().st_mtime)]


def read_study(folder: Path) -> Study:
    """The folder as it stands. For a study that meets the log, see participation/log/identity.py."""
    return _read(folder, version_of(folder / "manifest.json"), version_of(folder / "episodes.json"))


@lru_cache(maxsize=64)
def _read(folder: Path, *versions: Version) -> Study:
    stored = read_manifest(folder / "manifest.json", FORMAT)
    with reading(folder / "episodes.json"):
        stored_episodes = (folder / "episodes.json").read_bytes()
        episodes = _EPISODES.validate_json(stored_episodes)
    with reading(folder / "manifest.json"):
        check_hashes(folder, stored, stored_episodes)
        manifest, key = _MANIFEST.validate_python(_without_mturk(stored)), _key_in(stored)
    return Study(folder, manifest.named(folder.name), episodes, key, manifest.settings.name)


def _without_mturk(stored: Mapping[str, Any]) -> Mapping[str, Any]:
    """MTurk has closed. A study that used it is read as one whose plain link carries the same id."""
    settings = stored["settings"]
    if settings.get("recruitment") != "mturk":
        return stored
    link = {"recruitment": "link", "id_parameter": settings.get("id_parameter") or "workerId"}
    return {**stored, "settings": settings | link}


def _key_in(stored: Mapping[str, Any]) -> str:
    if not re.fullmatch(r"[0-9a-f]{20}", stored["key"]):
        raise ValueError("not a key")
    return str(stored["key"])


def _is_intact(image: Path) -> bool:
    return image.is_file() and _hashed_name(image, version_of(image)) == image.name


@lru_cache(maxsize=20_000)  # the Studies page checks on every click
def _hashed_name(image: Path, version: Version) -> str:
    return image_name(image.read_bytes())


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
