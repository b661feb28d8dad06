"""The settings that decide which episodes are built."""

from typing import Self

from pydantic import BaseModel, Field, model_validator

from cfvqa_core.base.spelling import did_you_mean
from cfvqa_core.models.vqa.names import DEFAULT_MODEL
from cfvqa_core.study.groups import ATTENTION_SOURCES, DEFAULT_GROUPS, GROUPS, Group, TaskName


class BuildSettings(BaseModel):
    dataset: str
    task: TaskName = "correctness"
    groups: list[str] = Field(
        default_factory=lambda given: DEFAULT_GROUPS[given.get("task", "correctness")], min_length=1
    )
    pool: int = Field(40, ge=2, le=500)
    seed: int = 0
    model: str = DEFAULT_MODEL
    inpainter: str = "auto"
    attention: str = "auto"
    screening: int = Field(6, ge=1, le=100)
    dropped: list[str] = []

    @model_validator(mode="after")
    def _names_are_known(self) -> Self:
        known = [code for code, group in GROUPS.items() if group.task == self.task]
        for code in self.groups:
            if code not in known:
                raise ValueError(
                    f"groups: the {self.task} task has no {code!r}. {did_you_mean(code, known)}"
                )
            if self.groups.count(code) > 1:
                raise ValueError(f"groups: {code} is there twice. Remove one.")
        if self.attention not in ATTENTION_SOURCES:
            nearest = did_you_mean(self.attention, ATTENTION_SOURCES)
            raise ValueError(f"attention: there is no {self.attention!r}. {nearest}")
        return self

    @property
    def group_table(self) -> dict[str, Group]:
        """This study's groups, by code and in order."""
        return {code: GROUPS[code] for code in self.groups}
