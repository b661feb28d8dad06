"""A frozen study: a folder with a manifest, episodes, and images named by their hash."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Literal

from pydantic import TypeAdapter

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.files import new_folder
from cfvqa_core.base.formats import read_manifest, reading
from cfvqa_core.base.hashes import digest
from cfvqa_core.base.workspace import Workspace, is_name
from cfvqa_core.study.episodes import Episode, Episodes, image_name
from cfvqa_core.study.lesson import Lesson
from cfvqa_core.study.settings import Settings

FORMAT = 1
Skip = Literal["unclear", "dropped"]
"""Why a test was left out: a person could dispute its outcome, or the organiser dropped it."""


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
    format: int = FORMAT


@dataclass(frozen=True, eq=False)
class Study:
    folder: Path
    manifest: Manifest
    episodes: Episodes
    key: str
    """Names this very build in the response log: changed settings or episodes make another key."""

    @property
    def settings(self) -> Settings:
        return self.manifest.settings

    @property
    def name(self) -> str:
        return self.folder.name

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
        """The model, inpainter and attention, in a line."""
        parts = [f"Model: {self.manifest.model['name']}"]
        if inpainter := self.manifest.inpainter:
            parts.append(f"Inpainter: {inpainter['label']}")
        if attention := self.manifest.attention:
            parts.append(f"Attention: {attention.replace('human', self.manifest.maps_by)}")
        return " · ".join(parts)

    def is_same_build(self, settings: Settings, episodes: Episodes) -> bool:
        return self.episodes == episodes and self.settings.chosen() == settings.chosen()

    def settings_without(self, episodes: Iterable[str]) -> Settings:
        """Settings that replace those episodes only: what `auto` chose is not chosen again."""
        changes: dict[str, Any] = {"dropped": sorted({*self.settings.dropped, *episodes})}
        if inpainter := self.manifest.inpainter:
            changes["inpainter"] = inpainter["file"] or inpainter["name"]
        if self.manifest.attention:
            changes["attention"] = self.manifest.attention
        return self.settings.model_copy(update=changes)

    def image_path(self, name: str) -> Path:
        return self.folder / "images" / name

    def damaged_images(self) -> list[str]:
        paths = [self.image_path(name) for name in sorted(self.images)]
        return [p.name for p in paths if not p.is_file() or image_name(p.read_bytes()) != p.name]

    def check_images(self) -> None:
        if bad := self.damaged_images():
            raise UserError(
                f"{len(bad)} of {self.name}'s images are missing or damaged, such as "
                f"{self.image_path(bad[0])}. "
                "Restore them from a backup, or build the study again."
            )


_MANIFEST, _EPISODES = TypeAdapter(Manifest), TypeAdapter(Episodes)


def study_key(manifest: Manifest, episodes: Episodes) -> str:
    return digest(manifest.settings.model_dump_json(), _EPISODES.dump_json(episodes), length=20)


def write_study(
    folder: Path, manifest: Manifest, episodes: Episodes, images: Mapping[str, bytes]
) -> Study:
    # The key is stored, so that later releases, whose settings may grow, find the same responses.
    stored = _MANIFEST.dump_python(manifest, mode="json") | {"key": study_key(manifest, episodes)}
    with new_folder(folder) as partial:
        (partial / "images").mkdir()
        for name, data in images.items():
            (partial / "images" / name).write_bytes(data)
        (partial / "episodes.json").write_bytes(_EPISODES.dump_json(episodes))
        (partial / "manifest.json").write_text(json.dumps(stored, indent=1) + "\n")
    return read_study(folder)


def study_names(workspace: Workspace) -> list[str]:
    """The newest first."""
    found = [
        path for path in workspace.studies.glob("*/manifest.json") if is_name(path.parent.name)
    ]
    return [path.parent.name for path in sorted(found, key=lambda path: -path.stat().st_mtime)]


def find_study(workspace: Workspace, name: str) -> Study | None:
    exists = is_name(name) and (workspace.studies / name / "manifest.json").is_file()
    return read_study(workspace.studies / name) if exists else None


def open_study(workspace: Workspace, name: str) -> Study:
    if study := find_study(workspace, name):
        return study
    names = study_names(workspace)
    fix = (
        f"Choose from {', '.join(names)}."
        if names
        else "Make one with `cfvqa build` or `cfvqa demo`."
    )
    raise UserError(f"There is no study called {name!r} in {workspace.root}. {fix}")


def read_study(folder: Path) -> Study:
    written = (folder / "manifest.json").stat()
    return _read(folder, written.st_mtime_ns, written.st_ino)


@lru_cache(maxsize=64)
def _read(folder: Path, *written: int) -> Study:
    stored = read_manifest(folder / "manifest.json", FORMAT)
    with reading(folder / "manifest.json"):
        manifest, key = _MANIFEST.validate_python(stored), stored["key"]
    with reading(folder / "episodes.json"):
        episodes = _EPISODES.validate_json((folder / "episodes.json").read_bytes())
    return Study(folder, manifest, episodes, key)
