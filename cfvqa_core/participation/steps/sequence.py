"""The order of a visit's steps, and which of them a person has reached."""

from cfvqa_core.participation.log.plans import Turn
from cfvqa_core.participation.steps.comment import Comment
from cfvqa_core.participation.steps.contract import Reading, Screen, Step, Stop, Visit
from cfvqa_core.participation.steps.end import End
from cfvqa_core.participation.steps.instructions import Instructions
from cfvqa_core.participation.steps.prediction import Prediction
from cfvqa_core.study.settings import Settings


def list_steps(settings: Settings, plan: list[Turn]) -> list[Step]:
    """All that follows consent."""
    steps: list[Step] = [Instructions(plan[0].group)]
    for number, turn in enumerate(plan):
        if number and turn.group != plan[number - 1].group:
            steps.append(Instructions(turn.group))
        steps.append(Prediction(number))
    if settings.ask_comment:
        steps.append(Comment())
    return [*steps, End()]


def current_steps(visit: Visit) -> tuple[list[Reading], Stop]:
    """The first stop that is not done, and the readings that lead up to it."""
    readings: list[Reading] = []
    for step in list_steps(visit.settings, visit.plan):
        if isinstance(step, Reading):
            readings.append(step)
        elif step.is_done(visit):
            readings = []
        else:
            return readings, step
    raise AssertionError("The last step is never done.")


def current_screen(visit: Visit) -> Screen:
    readings, stop = current_steps(visit)
    to_read = {reading.key: reading.content(visit) for reading in readings}
    return {"stage": stop.stage} | stop.content(visit) | to_read
