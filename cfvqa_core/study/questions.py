"""The organiser's own texts and questions, for everyone or for each language."""

import re
from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

Text = str | dict[str, str]
MAX_QUESTIONS = 40
MAX_OPTIONS = 50
SCALE = tuple("1234567")
# A question's id names its column in the participants' export, beside these.
TAKEN_IDS = frozenset(
    """participant arm status responses failed_checks median_ms external_id completion_code comment
    joined_at finished_at excluded excluded_because simulated language failed_understanding""".split()
)


def in_language(text: Text, language: str, default: str) -> str:
    """A text that lacks `language` is given in the study's `default` one."""
    if isinstance(text, str):
        return text
    return text.get(language) or text.get(default) or next(iter(text.values()), "")


def check_text(text: Text, languages: Sequence[str], longest: int, where: str) -> None:
    """Raise a ValueError that starts with `where`, unless everyone in the study can be shown it."""
    versions = [text] if isinstance(text, str) else list(text.values())
    if not all(version.strip() for version in versions):
        raise ValueError(f"{where}: the text is empty. Write something there.")
    if any(len(version) > longest for version in versions):
        raise ValueError(f"{where}: shorten the text to {longest:,} characters.")
    if isinstance(text, str):
        return
    missing = [language for language in languages if language not in text]
    unused = [language for language in text if language not in languages]
    if missing and unused:
        raise ValueError(
            f"{where}: it has a text in {unused[0]!r}, which is not in languages, and none in "
            f'{missing[0]!r}. Add {missing[0]} = "...", or correct languages.'
        )
    if languages[0] in missing:
        raise ValueError(
            f'{where}: add {languages[0]} = "...", since that is the study\'s first language.'
        )


class Question(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    id: str
    when: Literal["before", "after"] = "before"
    kind: Literal["choice", "scale", "text"]
    text: Text
    options: list[Text] = Field([], max_length=MAX_OPTIONS)
    required: bool = True

    def choices(self, language: str, default: str) -> list[str]:
        """What can be chosen, in order. A reply is stored as its choice in the default language."""
        if self.kind == "scale" and not self.options:
            return list(SCALE)
        return [in_language(option, language, default) for option in self.options]


def check_questions(questions: Sequence[Question], languages: Sequence[str]) -> None:
    """Raise a ValueError that names the first question that cannot be asked or exported."""
    ids = [question.id.casefold() for question in questions]
    for question in questions:
        where = f"questions: {question.id!r:.50}"
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,39}", question.id):
            raise ValueError(
                f"{where}: as an id, use up to 40 letters, digits, dashes or underscores, "
                "starting with a letter."
            )
        if question.id.casefold() in TAKEN_IDS:
            raise ValueError(f"{where}: the export has such a column already. Choose another id.")
        if ids.count(question.id.casefold()) > 1:
            raise ValueError(f"{where}: two questions have this id. Rename one.")
        check_text(question.text, languages, 1_000, where)
        _check_options(question, languages, where)


def _check_options(question: Question, languages: Sequence[str], where: str) -> None:
    if question.kind == "text":
        if question.options:
            raise ValueError(
                f'{where}: a text has no options. Remove them, or use kind = "choice".'
            )
        return
    for number, option in enumerate(question.options, 1):
        check_text(option, languages, 200, f"{where}, option {number}")
    for language in languages:
        choices = question.choices(language, languages[0])
        if len(choices) < 2:
            raise ValueError(f'{where}: give two options or more, as options = ["Yes", "No"].')
        if len(set(choices)) < len(choices):
            raise ValueError(f"{where}: two options read the same. Remove or reword one.")
