"""Guess, before anything is built, how large a pool can be filled and how long that takes."""

import os
from collections.abc import Collection

from cfvqa_core.authoring.examples import looks_for_examples, source_of
from cfvqa_core.authoring.feasibility import largest_pool
from cfvqa_core.authoring.tasks import task_named
from cfvqa_core.datasets.dataset import Dataset
from cfvqa_core.evaluation.lessons import MOST_QUESTIONS
from cfvqa_core.study.build_settings import BuildSettings
from cfvqa_core.study.episodes import PRACTICE

CORE_SECONDS_A_LOOK = 2.2  # BLIP's, on one core of a server's CPU
USEFUL_CORES = 8


def likely_pool(dataset: Dataset, task: str, tests_from: Collection[str] = ()) -> int:
    """A third of the most that could fit, since a good model is seldom wrong."""
    most = largest_pool(dataset, task)
    if chosen := set(tests_from):
        most = min(most, len({item.image for item in dataset.items if item.id in chosen}))
    return max(2, most // 3)


def build_minutes(settings: BuildSettings, dataset: Dataset) -> float:
    """For a model of BLIP's size on this machine's CPU, with nothing in the cache."""
    groups = settings.group_table.values()
    each = 1 + task_named(settings.task).screening_looks(settings) + looks_for_examples(groups)
    looks = float(each * (settings.pool + PRACTICE))
    if any(source_of(group).teaches for group in groups):
        looks += len(dataset.by_image) * min(1, MOST_QUESTIONS / len(dataset.items))
    return looks * CORE_SECONDS_A_LOOK / min(os.cpu_count() or 1, USEFUL_CORES) / 60
