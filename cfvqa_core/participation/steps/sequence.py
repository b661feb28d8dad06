"""The order of a visit's steps, and which of them a person has reached."""

from collections.abc import Iterator

from cfvqa_core.participation.log.schema import Turn
from cfvqa_core.participation.steps.forms import Comment, End, Questions, UnderstandingCheck
from cfvqa_core.participation.steps.lesson import LessonCards, lesson_for
from cfvqa_core.participation.steps.prediction import Instructions, OwnInstructions, Prediction
from cfvqa_core.participation.steps.step import Form, Reading, Screen, Step, Stop, Visit
from cfvqa_core.study.frozen import Study
from cfvqa_core.study.questions import Question


def list_steps(study: Study, plan: list[Turn]) -> list[Step]:
    """All that follows consent."""
    settings, first_group = study.settings, plan[0].group
    steps: list[Step] = [*_questions("before", settings.questions)]
    if settings.instructions:
        steps.append(OwnInstructions())
    steps.append(Instructions(first_group))
    if settings.understanding_check:
        steps.append(UnderstandingCheck())
    if lesson := lesson_for(study, first_group):
        steps.append(LessonCards(lesson))
    steps += _predictions(plan)
    steps += _questions("after", settings.questions)
    if settings.ask_comment:
        steps.append(Comment())
    return [*steps, End()]


def current_steps(visit: Visit) -> tuple[list[Reading], Stop]:
    """The first stop that is not done, and the readings that lead up to it."""
    readings: list[Reading] = []
    for step in list_steps(visit.study, visit.plan):
        if isinstance(step, Reading):
            readings.append(step)
        elif step.is_done(visit):
            readings = []
        else:
            return readings, step
    raise AssertionError("The last step is never done.")


def current_screen(visit: Visit) -> Screen:
    readings, stop = current_steps(visit)
    screen = {"stage": stop.stage} | stop.content(visit)
    if isinstance(stop, Form):
        screen["name"] = stop.name
    return screen | {reading.key: reading.content(visit) for reading in readings}


def _questions(when: str, questions: list[Question]) -> Iterator[Step]:
    if asked := [question for question in questions if question.when == when]:
        yield Questions(when, asked)


def _predictions(plan: list[Turn]) -> Iterator[Step]:
    for number, turn in enumerate(plan):
        if number and turn.group != plan[number - 1].group:
            yield Instructions(turn.group)
        yield Prediction(number)
