"""The settings that shape a visit. None of them needs a model to change."""

import re
from typing import Literal, Self

from pydantic import BaseModel, Field, model_validator

CONSENT = (
    "You will see how an AI model answers questions about pictures, and predict what it does next.\n\n"
    "We record your predictions and how long they take, but not your name or your IP address. "
    "Taking part is voluntary. You can withdraw at any time, which erases your answers."
)
ID_PARAMETERS = {"prolific": "PROLIFIC_PID", "mturk": "workerId", "sona": "id"}


class VisitSettings(BaseModel):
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
