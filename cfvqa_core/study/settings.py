"""A study's settings: the one schema behind study.toml and the form."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

import tomlkit
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from cfvqa_core.base.errors import UserError, did_you_mean
from cfvqa_core.base.workspace import NAME_RULE, is_name
from cfvqa_core.datasets.readers.text_files import read_text
from cfvqa_core.models.vqa.spec import parse_model_file, read_model
from cfvqa_core.study.build_settings import BuildSettings, OwnGroup
from cfvqa_core.study.groups import default_contrast
from cfvqa_core.study.questions import MAX_QUESTIONS, Question, Text, check_questions, check_text

# Every study without a consent text of its own has this one stored, so it can never change.
# Its participants are shown the catalogue's text, in their language.
CONSENT = (
    "You will see how an AI model answers questions about pictures, and predict what it does next.\n\n"
    "We record your predictions and how long they take, but not your name or your IP address. "
    "Taking part is voluntary. You can withdraw at any time, which erases your answers."
)
ID_PARAMETERS = {
    "prolific": "PROLIFIC_PID",
    "sona": "id",
    "cloudresearch": "participantId",
}
MAX_TEXT = 20_000
Recruitment = Literal["link", "prolific", "sona", "cloudresearch"]

Exclusion = Literal["unfinished", "failed-check", "too-fast", "failed-understanding"]
EXCLUSIONS: tuple[Exclusion, ...] = ("unfinished", "failed-check", "too-fast")
_TABLES: dict[str, type[BaseModel]] = {"questions": Question, "own_groups": OwnGroup}
_UNION_MEMBER = re.compile(r"(constrained-)?str|\S+\[.*\]")


class VisitSettings(BaseModel):
    """Those that shape a visit. None of them needs a model to change."""

    languages: list[str] = Field(["en"], min_length=1, max_length=30)
    consent: Text = CONSENT
    instructions: Text = ""
    understanding_check: bool = False
    confidence: bool = False
    label_examples: bool = False
    questions: list[Question] = Field([], max_length=MAX_QUESTIONS)
    attention_checks: int = Field(0, ge=0, le=4)
    ask_comment: bool = True
    outline: bool = True
    shared_computer: bool = False
    abandon_minutes: float = Field(30, gt=0, le=100_000)

    recruitment: Recruitment = "link"
    id_parameter: str = Field("", pattern=r"^[\w-]{0,40}$")
    completion_code: str = Field("", max_length=40)
    return_url: str = Field("", max_length=2000)

    @model_validator(mode="after")
    def _texts_can_be_shown(self) -> Self:
        for language in self.languages:
            if not re.fullmatch(r"[a-z]{2,3}(-[A-Za-z0-9]{2,8}){0,2}", language):
                raise ValueError(
                    f'languages: {language!r:.40} is not a language code, such as "de" or "pt-BR".'
                )
            if self.languages.count(language) > 1:
                raise ValueError(f"languages: {language} is there twice. Remove one.")
        check_text(self.consent, self.languages, MAX_TEXT, "consent")
        if self.instructions:
            check_text(self.instructions, self.languages, MAX_TEXT, "instructions")
        check_questions(self.questions, self.languages)
        return self

    @model_validator(mode="after")
    def _recruitment_is_complete(self) -> Self:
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
    def id_in_link(self) -> str:
        """The link parameter that identifies a person, or nothing if they are anonymous."""
        return self.id_parameter or ID_PARAMETERS.get(self.recruitment, "")


class Settings(VisitSettings, BuildSettings):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    name: str
    episodes: int = Field(20, ge=2, le=200)
    before: int = Field(0, ge=0, le=200)
    """Further episodes, which everyone answers before any explanation."""
    participants: int = Field(30, ge=1, le=100_000)
    design: Literal["between", "within"] = "between"

    contrast: tuple[str, str] | None = None
    exclude: list[Exclusion] = Field(list(EXCLUSIONS))
    fastest_seconds: float = Field(1.0, ge=0, le=60)

    @model_validator(mode="before")
    @classmethod
    def _sizes_follow_each_other(cls, given: dict[str, Any]) -> dict[str, Any]:
        """A small pool, or many episodes, need not be said twice."""
        before, episodes = given.get("before", 0), given.get("episodes", 20)
        if not (isinstance(before, int) and isinstance(episodes, int)):
            return given
        if isinstance(pool := given.get("pool"), int):
            return {"episodes": min(20, max(2, pool - before))} | given
        if before + episodes > 40:
            return {"pool": min(before + episodes, 400)} | given
        return given

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not is_name(self.name):
            raise ValueError(f"name: {NAME_RULE}.")
        if self.episodes > self.pool:
            raise ValueError(
                f"episodes: {self.episodes} is more than the pool of {self.pool}. Raise pool."
            )
        if self.contrast and len(set(self.contrast) & set(self.groups)) < 2:
            raise ValueError(f"contrast: name two of {', '.join(self.groups)}.")
        if not set(self.exclude) <= set(self.exclusion_rules):
            raise ValueError("exclude: failed-understanding needs understanding_check = true.")
        return self

    @model_validator(mode="after")
    def _before_test_fits(self) -> Self:
        if self.before == 1:
            raise ValueError("before: a before-test needs both outcomes, so give 2 or more, or 0.")
        if self.before + self.episodes > self.pool:
            raise ValueError(
                f"before: {self.before} before and {self.episodes} after are more than the pool of "
                f"{self.pool}, and nobody meets an episode twice. Raise pool."
            )
        if self.before and self.design == "within":
            raise ValueError('before: a before-test needs design = "between".')
        if self.has_drills and len(self.groups) == 1 and not self.before:
            raise ValueError(
                "before: training alone has nothing to be compared with. Add before = 12, or a "
                "second group."
            )
        return self

    @model_validator(mode="after")
    def _blocks_fit(self) -> Self:
        if self.design != "within":
            return self
        if lasting := [code for code, group in self.group_table.items() if group.lasting]:
            raise ValueError(
                f"design: a lesson cannot be unlearnt, so a within design cannot have {lasting[0]}. "
                'Use design = "between".'
            )
        count = len(self.groups)
        if self.episodes % count or self.episodes < 2 * count:
            fitting = max(2, self.episodes // count) * count
            raise ValueError(
                f"episodes: a within design needs {count} equal blocks. Try {fitting}."
            )
        return self

    @property
    def exclusion_rules(self) -> tuple[Exclusion, ...]:
        """The rules that `exclude` can name in this study."""
        return (*EXCLUSIONS, "failed-understanding") if self.understanding_check else EXCLUSIONS

    @property
    def main_contrast(self) -> tuple[str, str] | None:
        return self.contrast or default_contrast(self.groups)

    def chosen(self) -> dict[str, Any]:
        """The settings that differ from the defaults, which a new setting therefore leaves alone."""
        return self.model_dump(mode="json", exclude_defaults=True)

    def to_toml(self) -> str:
        return tomlkit.dumps({"name": self.name} | self.model_dump(mode="json", exclude_none=True))


def parse_settings(given: Mapping[str, Any], where: str = "", folder: Path = Path()) -> Settings:
    """A model file is read now, from `folder`, and the settings hold its contents."""
    given = dict(given)
    for key in ("model", "judge"):
        if isinstance(model := given.get(key), str | Path):
            given[key] = read_model(str(model), folder)
        elif isinstance(model, Mapping):
            given[key] = parse_model_file(model, f"{where} [{key}]".strip())
    try:
        return Settings.model_validate(given)
    except ValidationError as error:
        first_at: dict[tuple[Any, ...], str] = {}
        for each in error.errors():
            if each["type"] != "default_factory_not_called":
                first_at.setdefault(_path(each), _explain(each))
        problems = first_at.values()
        raise UserError("\n".join(f"{where}: {p}" if where else p for p in problems)) from None


def read_settings(path: Path) -> Settings:
    text = read_text(path).replace("\xa0", " ")
    try:
        return parse_settings(tomllib.loads(text), path.name, path.parent)
    except tomllib.TOMLDecodeError as error:
        raise UserError(
            f'{path.name}: {error}. Write each line as key = "text" or key = 20.'
        ) from None


def _explain(problem: Mapping[str, Any]) -> str:
    path, kind = _path(problem), problem["type"]
    place = ", ".join(f"number {part + 1}" if isinstance(part, int) else part for part in path)
    if kind == "value_error":
        return f"{place}: {problem['ctx']['error']}" if place else str(problem["ctx"]["error"])
    if kind == "extra_forbidden":
        return _unknown_setting(path)
    if kind == "missing" and isinstance(path[-1], str):
        return f'{place} is required. Add a line such as {path[-1]} = "...".'
    message = problem["msg"][0].lower() + problem["msg"][1:]
    return f"{place}: {message}, not {problem['input']!r:.60}."


def _unknown_setting(path: tuple[Any, ...]) -> str:
    table, key = path[0], str(path[-1])
    if len(path) == 1:
        return f"there is no setting {key!r}. {did_you_mean(key, Settings.model_fields)}"
    if key in Settings.model_fields:
        return f"{key} is the study's own setting. Move it above the first [[{table}]]."
    close = did_you_mean(key, _TABLES[table].model_fields)
    return f"there is no setting {key!r} in [[{table}]]. {close}"


def _path(problem: Mapping[str, Any]) -> tuple[Any, ...]:
    """Where a problem is, less the names that pydantic gives to the members of a union."""
    return tuple(part for part in problem["loc"] if not _UNION_MEMBER.fullmatch(str(part)))
