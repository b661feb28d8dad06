"""The tasks that people can be given, one file for each."""

from cfvqa_core.authoring.tasks.answer_change import AnswerChange
from cfvqa_core.authoring.tasks.correctness import Correctness
from cfvqa_core.authoring.tasks.task import Task

TASKS: dict[str, Task] = {"correctness": Correctness(), "answer-change": AnswerChange()}


def task_named(name: str) -> Task:
    return TASKS[name]
