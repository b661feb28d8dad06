"""The settings that decide which episodes are built."""

from typing import Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from cfvqa_core.base.errors import did_you_mean
from cfvqa_core.counterfactuals.record import REGIONS
from cfvqa_core.models.vqa.kinds import DEFAULT_MODEL, is_function
from cfvqa_core.models.vqa.spec import NamedModel, Precision, names_code
from cfvqa_core.study.groups import ATTENTION_SOURCES, DEFAULT_GROUPS, GROUPS, Group, TaskName


class OwnGroup(BaseModel):
    """A group whose examples come from the organiser's function."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    code: str = Field(pattern=r"^[A-Za-z][\w-]{0,29}$")
    label: str = Field(min_length=1, max_length=60)
    explain: str

    @model_validator(mode="after")
    def _is_new_and_names_a_function(self) -> Self:
        if self.code.casefold() in map(str.casefold, GROUPS):
            raise ValueError(f"{self.code} is one of cfvqa's groups. Choose another code.")
        if not is_function(self.explain):
            raise ValueError(f'write explain as "module:function", not {self.explain!r:.60}.')
        return self


class BuildSettings(BaseModel):
    dataset: str
    task: TaskName = "correctness"
    groups: list[str] = Field(
        default_factory=lambda given: DEFAULT_GROUPS[given.get("task", "correctness")], min_length=1
    )
    own_groups: list[OwnGroup] = Field([], max_length=10)
    pool: int = Field(40, ge=2, le=500)
    drills: int = Field(12, ge=2, le=60)
    seed: int = 0
    model: NamedModel = DEFAULT_MODEL
    revision: str = Field("", max_length=200)
    """Names the weights behind a function or an endpoint."""
    precision: Precision = "exact"
    judge: NamedModel = ""
    """A chat model or a function that judges replies, or nothing for the local judge."""
    inpainter: str = "auto"
    attention: str = "auto"
    regions: str = "boxes"
    screening: int = Field(6, ge=1, le=100)
    tests_from: list[str] = []
    """The ids of the items that may be tests. Empty for all."""
    dropped: list[str] = []

    @model_validator(mode="after")
    def _groups_are_known(self) -> Self:
        own = [group.code for group in self.own_groups]
        known = [code for code, group in GROUPS.items() if group.task == self.task] + own
        for code in self.groups:
            if code not in known:
                raise ValueError(
                    f"groups: the {self.task} task has no {code!r}. {did_you_mean(code, known)}"
                )
        for key, codes in (("groups", self.groups), ("own_groups", own)):
            if twice := [code for code in codes if codes.count(code) > 1]:
                raise ValueError(f"{key}: {twice[0]} is there twice. Remove one.")
        return self

    @model_validator(mode="after")
    def _names_are_known(self) -> Self:
        for key, known in (("attention", ATTENTION_SOURCES), ("regions", tuple(REGIONS))):
            if (name := getattr(self, key)) not in known:
                raise ValueError(f"{key}: there is no {name!r}. {did_you_mean(name, known)}")
        return self

    @property
    def group_table(self) -> dict[str, Group]:
        """This study's groups, by code and in order."""
        own = {
            each.code: Group(
                each.code,
                each.label,
                "Your own explanation.",
                "own",
                task=self.task,
                explain=each.explain,
            )
            for each in self.own_groups
        }
        return {code: own.get(code) or GROUPS[code] for code in self.groups}

    @property
    def has_drills(self) -> bool:
        return any(group.drilled for group in self.group_table.values())

    @property
    def names_code(self) -> bool:
        """Whether building would run the organiser's own Python."""
        explains = any(group.explain for group in self.group_table.values())
        return explains or is_function(self.inpainter) or any(map(names_code, self.named_models))

    @property
    def named_models(self) -> list[NamedModel]:
        return [each for each in (self.model, self.judge) if each]
