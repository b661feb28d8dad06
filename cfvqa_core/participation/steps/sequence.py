"""The order of a visit's steps, and which of them a person has reached."""

from collections.abc import Iterator

from cfvqa_core.participation.log.schema import Turn
from cfvqa_core.participation.steps.forms import Comment, End, Questions, UnderstandingCheck
from cfvqa_core.participation.steps.prediction import (
    Instructions,
    LessonCards,
    OwnInstructions,
    Part,
    Prediction,
    feedback,
    lesson_for,
)
from cfvqa_core.participation.steps.step import Form, Reading, Screen, Step, Stop, Visit
from cfvqa_core.study.frozen import Study
from cfvqa_core.study.questions import Question


def list_steps(study: Study, plan: list[Turn]) -> list[Step]:
    """All that follows consent."""
    settings = study.settings
    steps: list[Step] = [*_questions("before", settings.questions)]
    if settings.instructions:
        steps.append(OwnInstructions())
    steps.append(Instructions("" if settings.before else plan[0].group))
    if settings.understanding_check:
        steps.append(UnderstandingCheck())
    for number in range(len(plan)):
        steps += [*_readings_before(study, plan, number), Prediction(number)]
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
    if told := feedback(visit):
        screen["feedback"] = told
    return screen | {reading.key: reading.content(visit) for reading in readings}


def _questions(when: str, questions: list[Question]) -> Iterator[Step]:
    if asked := [question for question in questions if question.when == when]:
        yield Questions(when, asked)


def _readings_before(study: Study, plan: list[Turn], number: int) -> Iterator[Reading]:
    """What is read where one part of a plan ends and another begins."""
    now, last = plan[number], plan[number - 1] if number else None
    if last and last.group != now.group:
        yield Instructions(now.group)
    if last and (last.kind == now.kind or last.kind in ("episode", "check")):
        return
    settings = study.settings
    group, lesson = settings.group_table[now.group], lesson_for(study, now.group)
    has_parts = bool(settings.before or group.drilled)
    # A lesson comes first of all, unless a before-test or drills put it after the practice.
    teaching_follows = "before" if settings.before else "practice" if has_parts else None
    if (last.kind if last else None) == teaching_follows:
        if lesson:
            yield LessonCards(lesson, group.drilled)
        elif settings.before and group.examples != "none":
            yield Instructions(now.group)
    if has_parts and now.kind in ("before", "drill"):
        yield Part(now.kind, sum(turn.kind == now.kind for turn in plan))
    elif has_parts and now.kind in ("episode", "check"):
        yield Part("after", settings.episodes)
