"""The organiser's questions, on one screen before the episodes and one after."""

from dataclasses import dataclass

from cfvqa_core.participation.log.writer import Writer
from cfvqa_core.participation.steps.contract import Form, InvalidReply, Screen, Values, Visit
from cfvqa_core.study.questions import Question


@dataclass(frozen=True)
class Questions(Form):
    """Its values are by question's id: a text, or the place of a choice, counted from 0."""

    stage = "questions"
    when: str
    questions: list[Question]

    @property
    def name(self) -> str:
        return f"questions-{self.when}"

    def content(self, visit: Visit) -> Screen:
        return {"when": self.when, "questions": [_shown(visit, each) for each in self.questions]}

    def accept(self, visit: Visit, values: Values, log: Writer) -> bool:
        if unknown := values.keys() - {question.id for question in self.questions}:
            raise InvalidReply(f"This screen has no question {min(unknown)!r:.50}.")
        replies = {}
        for question in self.questions:
            if reply := _to_store(
                question, values.get(question.id, ""), visit.settings.languages[0]
            ):
                replies[question.id] = reply
            elif question.required:
                raise InvalidReply(f"The question {question.id!r} needs a reply.")
        log.add_replies(visit.person.id, replies)
        return True


def typed_text(text: str) -> str:
    """What a person typed, as any database can store it."""
    return text.replace("\0", "").strip()


def _shown(visit: Visit, question: Question) -> Screen:
    return {
        "id": question.id,
        "kind": question.kind,
        "text": visit.own_text(question.text),
        "options": question.choices(visit.words.language, visit.settings.languages[0]),
        "required": question.required,
    }


def _to_store(question: Question, value: int | str, first_language: str) -> str:
    """Nothing for a question that was skipped."""
    if isinstance(value, str) and (question.kind == "text" or not value):
        return typed_text(value)
    choices = question.choices(first_language, first_language)
    if isinstance(value, int) and 0 <= value < len(choices):
        return choices[value]
    raise InvalidReply(f"The question {question.id!r} cannot have the reply {value!r:.50}.")
