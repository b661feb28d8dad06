"""The steps around the episodes: questions, the check of understanding, the comment and the end."""

import random
from collections.abc import Mapping
from dataclasses import dataclass

from cfvqa_core.participation.log.response_log import ResponseLog
from cfvqa_core.participation.log.schema import TurnKind
from cfvqa_core.participation.log.writer import Writer
from cfvqa_core.participation.recruitment import return_link
from cfvqa_core.participation.steps.step import (
    Form,
    InvalidReply,
    Screen,
    Stop,
    Values,
    Visit,
    question_asked,
)
from cfvqa_core.study.frozen import Study
from cfvqa_core.study.questions import Question

_OPTIONS = ("right", "wrong_1", "wrong_2")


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


class UnderstandingCheck(Form):
    """Its values are `choice`, counted from 0, and the `tries` that the screen came with."""

    stage = "understanding"

    def content(self, visit: Visit) -> Screen:
        def say(part: str) -> str:
            return visit.words.say(f"tasks.{visit.settings.task}.understanding.{part}")

        tries = visit.person.failed_understanding
        return question_asked(visit) | {
            "options": [say(option) for option in _order(visit)],
            "tries": tries,
            "explanation": say("explanation") if tries else None,
        }

    def accept(self, visit: Visit, values: Values, log: Writer) -> bool:
        if values.get("choice") not in range(len(_OPTIONS)):
            raise InvalidReply(f"choice: give a number below {len(_OPTIONS)}.")
        if values["choice"] == _order(visit).index("right"):
            return True
        tries = visit.person.failed_understanding
        if values.get("tries", tries) == tries:  # or it is the same try, sent again
            log.update_person(visit.person.id, failed_understanding=tries + 1)
        return False


def _order(visit: Visit) -> list[str]:
    """The same each time for one person, and not the same for all."""
    return random.Random(visit.person.id).sample(_OPTIONS, len(_OPTIONS))


class Comment(Stop):
    stage = "comment"

    def is_done(self, visit: Visit) -> bool:
        return visit.person.comment is not None

    def content(self, visit: Visit) -> Screen:
        return {}


class End(Stop):
    stage = "done"

    def is_done(self, visit: Visit) -> bool:
        return False

    def content(self, visit: Visit) -> Screen:
        person, settings = visit.person, visit.settings
        site, address = settings.recruitment, settings.return_url
        guesses = visit.log.guesses(person.id)
        screen = _score(visit, guesses, "episode") | {
            "code": person.code,
            "return_link": return_link(site, address, person.code, person.external_id),
        }
        if settings.before:
            screen["before"] = _score(visit, guesses, "before")
        if has_guide(visit.study):
            link = f"{visit.guide}?language={visit.words.language}"
            screen["guide"] = {"link": None if guide_waits(visit.study, visit.log) else link}
        return screen


def has_guide(study: Study) -> bool:
    return bool(study.manifest.lesson and study.manifest.lesson.cards)


def guide_waits(study: Study, log: ResponseLog) -> bool:
    """A guide that was passed round would teach the other groups too."""
    return len(study.settings.groups) > 1 and log.status(study).state != "closed"


def _score(visit: Visit, guesses: Mapping[int, bool], kind: TurnKind) -> Screen:
    hits = [
        visit.study.by_id[visit.plan[turn].episode].outcome == guess
        for turn, guess in guesses.items()
        if visit.plan[turn].kind == kind
    ]
    return {"score": sum(hits), "out_of": len(hits)}
