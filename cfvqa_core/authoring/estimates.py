"""Guess, before anything is built, how large a pool can be filled and how long that takes."""

import os

from cfvqa_core.authoring.examples import has_lesson, looks_for_examples
from cfvqa_core.authoring.feasibility import largest_pool
from cfvqa_core.authoring.tasks import task_named
from cfvqa_core.datasets.dataset import Dataset
from cfvqa_core.evaluation.lessons import MOST_QUESTIONS
from cfvqa_core.study.build_settings import BuildSettings
from cfvqa_core.study.episodes import PRACTICE

CORE_SECONDS_A_LOOK = 2.2  # BLIP's, on one core of a server's CPU
USEFUL_CORES = 8


def likely_pool(settings: BuildSettings, dataset: Dataset) -> int:
    """A third of the most that could fit, since a good model is seldom wrong.

    With a lesson only a third of the images count, since it is learnt on those that are left.
    """
    most = largest_pool(dataset, settings.task)
    if has_lesson(settings.group_table.values()):
        most = min(most, len(dataset.by_image) // 3)
    if chosen := set(settings.tests_from):
        most = min(most, len({item.image for item in dataset.items if item.id in chosen}))
    return max(2, most // 3)


def lesson_may_be_empty(settings: BuildSettings, dataset: Dataset) -> bool:
    return has_lesson(settings.group_table.values()) and len(dataset.items) < MOST_QUESTIONS


def build_minutes(settings: BuildSettings, dataset: Dataset) -> float:
    """For a model of BLIP's size on this machine's CPU, with nothing in the cache."""
    groups = settings.group_table.values()
    each = 1 + task_named(settings.task).screening_looks(settings) + looks_for_examples(groups)
    looks = float(each * (settings.pool + PRACTICE))
    if has_lesson(groups):
        looks += len(dataset.by_image) * min(1, MOST_QUESTIONS / len(dataset.items))
    return looks * CORE_SECONDS_A_LOOK / min(os.cpu_count() or 1, USEFUL_CORES) / 60
