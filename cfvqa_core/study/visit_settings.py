"""The settings that shape a visit. None of them needs a model to change."""

import re
from typing import Literal, Self

from pydantic import BaseModel, Field, model_validator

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


class VisitSettings(BaseModel):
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
