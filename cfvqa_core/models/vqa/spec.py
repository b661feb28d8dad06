"""What to ask and how: the settings that a user states, and the model that they add up to."""

import json
import re
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

import tomlkit
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    JsonValue,
    PlainSerializer,
    ValidationError,
    field_validator,
)

from cfvqa_core.base.errors import UserError, did_you_mean
from cfvqa_core.base.hashes import digest
from cfvqa_core.models.hub import is_folder
from cfvqa_core.models.vqa.kinds import KINDS, is_function, is_model_file

Precision = Literal["exact", "fast"]
ANY_MODEL_METHODS = ("occlusion", "random")
UNVERSIONED = "unversioned"
MOST_AT_ONCE = 128
LONGEST_PROMPT, LARGEST_FILE = 100_000, 1_000_000
_WRITTEN_BY_CFVQA = ("model", "messages", "stream")


class ModelSettings(BaseModel):
    """All that a model file may say besides the model's name and revision."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    label: str = Field(default="", max_length=80)
    system: str = Field(default="", max_length=LONGEST_PROMPT)
    prompt: str = Field(default="", max_length=LONGEST_PROMPT)
    """Empty for the one that the kind of model usually gets."""
    concurrency: int = Field(default=4, ge=1, le=MOST_AT_ONCE)
    device: str = "auto"
    max_pixels: int = Field(default=0, ge=0)
    """0 for no limit."""
    split_images: bool = False
    key_variable: str = "CFVQA_API_KEY"
    proxy: str = ""
    request: dict[str, JsonValue] = {}

    def stated(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)

    def __hash__(self) -> int:
        return hash(json.dumps(self.stated(), sort_keys=True))

    @field_validator("prompt")
    @classmethod
    def _has_the_question(cls, prompt: str) -> str:
        if prompt and "{question}" not in prompt:
            raise ValueError("write {question} where the question goes")
        return prompt

    @field_validator("device")
    @classmethod
    def _is_a_device(cls, device: str) -> str:
        if not re.fullmatch(r"auto|cpu|mps|cuda(:[0-9]{1,2})?", device):
            raise ValueError('write "auto", "cpu", "mps", "cuda" or one such as "cuda:1"')
        return device

    @field_validator("max_pixels")
    @classmethod
    def _is_an_area(cls, pixels: int) -> int:
        if 0 < pixels < 4096:
            raise ValueError("this is width times height, such as 1_000_000, and at least 4096")
        return pixels

    @field_validator("key_variable")
    @classmethod
    def _is_no_key(cls, name: str) -> str:
        if not re.fullmatch(r"[A-Z_][A-Z0-9_]{0,79}", name):
            raise ValueError("name the variable that holds the key, in capitals, and not the key")
        return name

    @field_validator("proxy")
    @classmethod
    def _is_an_address(cls, proxy: str) -> str:
        if proxy and not re.fullmatch(r"https?://([\w.-]+|\[[\w:]+\])(:[0-9]{1,5})?/?", proxy):
            raise ValueError("write it as http://host:3128, with no password, since it is stored")
        return proxy

    @field_validator("request")
    @classmethod
    def _leaves_the_question_alone(cls, request: dict[str, JsonValue]) -> dict[str, JsonValue]:
        if taken := [name for name in _WRITTEN_BY_CFVQA if request.get(name)]:
            raise ValueError(f"cfvqa writes {taken[0]} itself, so leave it out")
        return request


class ModelFile(ModelSettings):
    model: str = Field(min_length=1)
    revision: str = Field(default="", max_length=200)

    @property
    def settings(self) -> ModelSettings:
        return ModelSettings(**self.model_dump(exclude={"model", "revision"}))

    def __str__(self) -> str:
        return self.label or self.model

    def to_toml(self) -> str:
        return tomlkit.dumps(_as_stored(self))

    @field_validator("model")
    @classmethod
    def _is_no_file(cls, model: str) -> str:
        if is_model_file(model):
            raise ValueError("name a model here, and not another model file")
        return model


def _as_stored(model: str | ModelFile) -> Any:
    return model if isinstance(model, str) else {"model": model.model} | model.stated()


NamedModel = Annotated[str | ModelFile, PlainSerializer(_as_stored)]
"""As settings hold a model: by its name, or as the contents of its model file."""


def parse_model_file(given: Mapping[str, Any], where: str) -> ModelFile:
    """No value is repeated in a message, since it may be a key that was put in the wrong place."""
    try:
        return ModelFile.model_validate(dict(given))
    except ValidationError as error:
        problem = error.errors()[0]
    key = str(problem["loc"][0])
    if problem["type"] == "extra_forbidden":
        close = did_you_mean(key, ModelFile.model_fields)
        raise UserError(f"{where}: there is no setting {key!r}. {close}")
    if problem["type"] == "missing":
        raise UserError(
            f'{where} names no model. Add a line such as model = "https://host/v1#name".'
        )
    what = problem["msg"].removeprefix("Value error, ")
    raise UserError(f"{where}: {key}: {what[0].lower()}{what[1:]}.")


def declared(name: NamedModel, folder: Path = Path()) -> ModelFile:
    """What a name states: the contents of the model file that it names, or else only itself."""
    if isinstance(name, ModelFile):
        return name
    if not is_model_file(name):
        return parse_model_file({"model": name}, "The model's name")
    try:
        path = folder / Path(name).expanduser()
        if not path.is_file() or path.stat().st_size > LARGEST_FILE:
            raise UserError(f"There is no model file of up to 1 MB at {path}. Check the path.")
        given = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, RuntimeError, ValueError) as error:
        raise UserError(
            f'{name} cannot be read: {error}. Save it as UTF-8, with lines such as key = "text".'
        ) from None
    if isinstance(model := given.get("model"), str) and is_folder(str(path.parent / model)):
        given["model"] = model and str((path.parent / model).resolve())
    return parse_model_file(given, path.name)


def read_model(name: NamedModel, folder: Path = Path()) -> NamedModel:
    """A model file's contents in place of its name, so that nothing depends on the file later."""
    return declared(name, folder) if is_unread(name) else name


def is_unread(model: NamedModel) -> bool:
    return isinstance(model, str) and is_model_file(model)


def names_code(model: NamedModel) -> bool:
    """Whether asking it may run the user's Python. A file that was not read may name anything."""
    return is_unread(model) or is_function(model if isinstance(model, str) else model.model)


@dataclass(frozen=True)
class ModelSpec:
    """Names a model exactly: enough to load it anywhere, key the cache, and credit a study."""

    name: str
    kind: str
    revision: str = UNVERSIONED
    precision: Precision = "exact"
    settings: ModelSettings = field(default_factory=ModelSettings)
    function: Callable[..., object] | None = field(default=None, compare=False, repr=False)
    """The model itself, if it was given as a callable and not by name."""
    device: str = ""
    dtype: str = ""
    """Where and in what a local model computes. Both are empty until its workers have said."""

    @property
    def is_local(self) -> bool:
        """Whether cfvqa itself runs the weights."""
        return KINDS[self.kind].architectures is not None

    @property
    def can_be_asked(self) -> bool:
        """Whether it answers any picture, and not only its data set's."""
        return self.kind != "predictions"

    @property
    def may_vary(self) -> bool:
        """Whether one picture may get two answers. A local model does only if told to sample."""
        samples = any(map(self.settings.request.get, ("temperature", "do_sample")))
        return self.can_be_asked and (samples or not self.is_local)

    @property
    def in_threads(self) -> bool:
        return KINDS[self.kind].runs_in == "threads"

    @property
    def concurrency(self) -> int:
        """The requests that this process has under way at once, apart from those in workers."""
        return self.settings.concurrency if self.in_threads else 1

    @property
    def versioned(self) -> bool:
        return self.revision != UNVERSIONED

    @property
    def methods(self) -> tuple[str, ...]:
        return KINDS[self.kind].methods + ANY_MODEL_METHODS

    @property
    def prompt(self) -> str | None:
        return self.settings.prompt or KINDS[self.kind].prompt

    @cached_property
    def key(self) -> str:
        """A hash of all that can change an answer."""
        stated = self.settings.model_dump(
            exclude={"label", "concurrency", "proxy", "device", "prompt"}, exclude_defaults=True
        )
        what = (self.kind, KINDS[self.kind].version, self.name, self.revision)
        how = (self.prompt, json.dumps(stated, sort_keys=True), self.precision, self.dtype)
        return digest(*what, *how, self.device.partition(":")[0])

    def record(self) -> dict[str, Any]:
        """What a study or a report stores, as JSON, to credit the model."""
        return {
            "name": self.name,
            "kind": self.kind,
            "revision": self.revision,
            "methods": list(self.methods),
            "prompt": self.prompt,
            "precision": self.precision,
            "dtype": self.dtype or None,
            "device": self.device or None,
            "split_images": self.settings.split_images if self.kind == "chat" else None,
            "settings": self.settings.stated(),
        }

    @property
    def named(self) -> NamedModel:
        """As settings hold it."""
        stated = self.settings.stated()
        return ModelFile(model=self.name, **stated) if stated else self.name

    def check_method(self, method: str) -> None:
        if method not in self.methods:
            raise UserError(
                f"{self.name} has no {method!r} attention. Choose from {', '.join(self.methods)}."
            )
