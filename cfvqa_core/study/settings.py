"""A study's settings: the one schema behind study.toml and the form."""

import difflib
import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, Self, get_args

import tomlkit
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.workspace import NAME_RULE, is_name
from cfvqa_core.datasets.readers.tables import read_text
from cfvqa_core.models.vqa.names import DEFAULT_MODEL
from cfvqa_core.study.groups import ATTENTION_SOURCES, GROUPS, Task, default_contrast

Exclusion = Literal["unfinished", "failed-check", "too-fast"]
EXCLUSIONS: tuple[Exclusion, ...] = get_args(Exclusion)
DEFAULT_GROUPS = {
    "correctness": ["CG-NoExp", "CG-RandIQ", "CF-AltImg", "CF-Grad"],
    "answer-change": ["Baseline", "Counterfactual"],
}
CONSENT = (
    "You will see how an AI model answers questions about pictures, and predict what it does next.\n\n"
    "We record your predictions and how long they take, but not your name or your IP address. "
    "Taking part is voluntary. You can withdraw at any time, which erases your answers."
)
ID_PARAMETERS = {"prolific": "PROLIFIC_PID", "mturk": "workerId", "sona": "id"}


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    name: str
    dataset: str
    task: Task = "correctness"
    groups: list[str] = Field(
        default_factory=lambda given: DEFAULT_GROUPS[given.get("task", "correctness")], min_length=1
    )
    episodes: int = Field(20, ge=2, le=200)
    pool: int = Field(40, ge=2, le=500)
    participants: int = Field(30, ge=1, le=100_000)
    seed: int = 0
    design: Literal["between", "within"] = "between"

    model: str = DEFAULT_MODEL
    inpainter: str = "auto"
    attention: str = "auto"
    screening: int = Field(6, ge=1, le=100)
    dropped: list[str] = []

    consent: str = Field(CONSENT, min_length=1, max_length=20_000)
    attention_checks: int = Field(0, ge=0, le=4)
    ask_comment: bool = True
    outline: bool = True
    shared_computer: bool = False
    abandon_minutes: float = Field(30, gt=0, le=100_000)

    recruitment: Literal["link", "prolific", "mturk", "sona"] = "link"
    id_parameter: str = Field("", pattern=r"^[\w-]{0,40}$")
    completion_code: str = Field("", max_length=40)
    return_url: str = Field("", max_length=2000)

    contrast: tuple[str, str] | None = None
    exclude: list[Exclusion] = list(EXCLUSIONS)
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
        known = [code for code, group in GROUPS.items() if group.task == self.task]
        for code in self.groups:
            if code not in known:
                raise ValueError(
                    f"groups: the {self.task} task has no {code!r}. {_nearest(code, known)}"
                )
            if self.groups.count(code) > 1:
                raise ValueError(f"groups: {code} is there twice. Remove one.")
        if self.attention not in ATTENTION_SOURCES:
            nearest = _nearest(self.attention, ATTENTION_SOURCES)
            raise ValueError(f"attention: there is no {self.attention!r}. {nearest}")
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
        if self.return_url and not re.match(r"https?://\S+$", self.return_url):
            raise ValueError("return_url: give a web address that starts with https://.")
        if self.recruitment == "prolific" and not (self.completion_code or self.return_url):
            raise ValueError("completion_code: copy the code that Prolific shows for your study.")
        if self.shared_computer and self.id_in_link:
            raise ValueError(
                "shared_computer: turn it off, since each person comes by their own link."
            )
        if self.recruitment == "sona" and not self.return_url:
            raise ValueError("return_url: copy the client-side completion URL that SONA shows.")
        return self

    @property
    def main_contrast(self) -> tuple[str, str] | None:
        return self.contrast or default_contrast(self.groups)

    @property
    def id_in_link(self) -> str:
        """The link parameter that identifies a person, or nothing if they are anonymous."""
        return self.id_parameter or ID_PARAMETERS.get(self.recruitment, "")

    def to_toml(self) -> str:
        return tomlkit.dumps(self.model_dump(mode="json", exclude_none=True))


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
        return f"there is no setting {key!r}. {_nearest(key, Settings.model_fields)}"
    if problem["type"] == "missing" and len(problem["loc"]) == 1:
        return f'{key} is required. Add a line such as {key} = "...".'
    return f"{key}: {problem['msg'][0].lower()}{problem['msg'][1:]}, not {problem['input']!r:.60}."


def _nearest(word: str, known: Iterable[str]) -> str:
    spelled = {name.casefold(): name for name in known}
    return (
        f"Did you mean {spelled[difflib.get_close_matches(word.casefold(), spelled, 1, 0)[0]]!r}?"
    )
