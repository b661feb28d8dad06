"""A study's settings: the one schema behind study.toml and the form."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self, get_args

import tomlkit
from pydantic import ConfigDict, Field, ValidationError, model_validator

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.spelling import did_you_mean
from cfvqa_core.base.workspace import NAME_RULE, is_name
from cfvqa_core.datasets.readers.tables import read_text
from cfvqa_core.study.build_settings import BuildSettings
from cfvqa_core.study.groups import default_contrast
from cfvqa_core.study.visit_settings import VisitSettings

Exclusion = Literal["unfinished", "failed-check", "too-fast"]
EXCLUSIONS: tuple[Exclusion, ...] = get_args(Exclusion)


class Settings(VisitSettings, BuildSettings):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    name: str
    episodes: int = Field(20, ge=2, le=200)
    participants: int = Field(30, ge=1, le=100_000)
    design: Literal["between", "within"] = "between"

    contrast: tuple[str, str] | None = None
    exclude: list[Exclusion] = Field(list(EXCLUSIONS))
    fastest_seconds: float = Field(1.0, ge=0, le=60)

    @model_validator(mode="before")
    @classmethod
    def _sizes_follow_each_other(cls, given: dict[str, Any]) -> dict[str, Any]:
        """A small pool, or many episodes, need not be said twice."""
        if isinstance(pool := given.get("pool"), int):
            return {"episodes": min(20, pool)} | given
        if isinstance(episodes := given.get("episodes"), int):
            return {"pool": max(40, episodes)} | given
        return given

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not is_name(self.name):
            raise ValueError(f"name: {NAME_RULE}.")
        if self.episodes > self.pool:
            raise ValueError(
                f"episodes: {self.episodes} is more than the pool of {self.pool}. Raise pool."
            )
        count = len(self.groups)
        if self.design == "within" and (self.episodes % count or self.episodes < 2 * count):
            fitting = max(2, self.episodes // count) * count
            raise ValueError(
                f"episodes: a within design needs {count} equal blocks. Try {fitting}."
            )
        if self.contrast and len(set(self.contrast) & set(self.groups)) < 2:
            raise ValueError(f"contrast: name two of {', '.join(self.groups)}.")
        return self

    @property
    def main_contrast(self) -> tuple[str, str] | None:
        return self.contrast or default_contrast(self.groups)

    def chosen(self) -> dict[str, Any]:
        """The settings that differ from the defaults, which a new setting therefore leaves alone."""
        return self.model_dump(mode="json", exclude_defaults=True)

    def to_toml(self) -> str:
        return tomlkit.dumps({"name": self.name} | self.model_dump(mode="json", exclude_none=True))


def parse_settings(given: Mapping[str, Any], where: str = "") -> Settings:
    try:
        return Settings.model_validate(dict(given))
    except ValidationError as error:
        problems = [
            _explain(each)
            for each in error.errors()
            if each["type"] != "default_factory_not_called"
        ]
        raise UserError("\n".join(f"{where}: {p}" if where else p for p in problems)) from None


def read_settings(path: Path) -> Settings:
    text = read_text(path).replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")
    try:
        return parse_settings(tomllib.loads(text), path.name)
    except tomllib.TOMLDecodeError as error:
        raise UserError(
            f'{path.name}: {error}. Write each line as key = "text" or key = 20.'
        ) from None


def _explain(problem: Mapping[str, Any]) -> str:
    if not problem["loc"]:
        return str(problem["ctx"]["error"])
    key = str(problem["loc"][0])
    if problem["type"] == "extra_forbidden":
        return f"there is no setting {key!r}. {did_you_mean(key, Settings.model_fields)}"
    if problem["type"] == "missing" and len(problem["loc"]) == 1:
        return f'{key} is required. Add a line such as {key} = "...".'
    return f"{key}: {problem['msg'][0].lower()}{problem['msg'][1:]}, not {problem['input']!r:.60}."
