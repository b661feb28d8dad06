"""What a data set and a model can support, and how long a build takes, before any model is loaded."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from cfvqa_core.authoring.examples import has_lesson, looks_for_examples, source_of
from cfvqa_core.authoring.replacing import items_by_episode
from cfvqa_core.authoring.tasks import task_named
from cfvqa_core.authoring.tasks.correctness import COUNTED_UP_TO
from cfvqa_core.authoring.teaching import REPEATS
from cfvqa_core.base.errors import UserError
from cfvqa_core.datasets.dataset import Dataset
from cfvqa_core.evaluation.lessons import MOST_QUESTIONS
from cfvqa_core.models.vqa.spec import ModelSpec
from cfvqa_core.study.build_settings import BuildSettings
from cfvqa_core.study.episodes import PRACTICE
from cfvqa_core.study.groups import Group
from cfvqa_core.study.lesson import MAX_CARDS

CORE_SECONDS_A_LOOK = 2.2  # BLIP's, on one core of a server's CPU
USEFUL_CORES = 8
LOOKS_A_DRILL = 5  # its attention, the search for an edit, and that edit's controls


@dataclass(frozen=True)
class Capacity:
    """The largest pools, if the model's outcomes fall evenly and only equal wordings match."""

    correctness: int
    answer_change: int


@lru_cache(maxsize=16)
def largest_pool(dataset: Dataset, task: str) -> int:
    return task_named(task).capacity(dataset)


def capacity(dataset: Dataset) -> Capacity:
    return Capacity(largest_pool(dataset, "correctness"), largest_pool(dataset, "answer-change"))


def describe_capacity(dataset: Dataset) -> str:
    most = capacity(dataset)
    correctness = f"{most.correctness}{' or more' if most.correctness == COUNTED_UP_TO else ''}"
    return (
        f"The most episodes that it can give a study is about {correctness} in the correctness task, "
        f"and {most.answer_change:,} in the answer-change task. A good model is seldom wrong, so the "
        "form for a study proposes a third of that, or less."
    )


def check_feasible(settings: BuildSettings, dataset: Dataset, model: ModelSpec) -> None:
    task = task_named(settings.task)
    _check_dropped(settings.dropped, settings.task, dataset)
    _check_size(settings.pool, task.spare_images, dataset)
    _check_tests_from(settings.tests_from, settings.pool, dataset)
    if not model.can_be_asked:
        _check_needs_no_asking(settings.task, settings.group_table.values(), model.name)
    task.check(settings, dataset, model)


def _check_needs_no_asking(task: str, groups: Iterable[Group], table: str) -> None:
    edited = [group.code for group in groups if group.attention or source_of(group).inpaints]
    if (tests_an_edit := task_named(task).tests_an_edit) or edited:
        what = f"The {task} task" if tests_an_edit else edited[0]
        raise UserError(
            f"{what} needs to ask the model about edited pictures, and {table} is a table of predictions. "
            "Name the model itself, or use the correctness task with real images or a lesson."
        )


def _check_size(pool: int, spare: int, dataset: Dataset) -> None:
    needed, images = pool + PRACTICE + spare, dataset.photos
    if images < needed:
        fits = images - PRACTICE - spare
        fix = f"Add images, or lower pool to {fits}." if fits >= 2 else "Add images."
        raise UserError(
            f"A pool of {pool} needs at least {needed} images, and {dataset.name} has {images}. {fix}"
        )


def _check_tests_from(ids: list[str], pool: int, dataset: Dataset) -> None:
    if not ids:
        return
    image_of = {item.id: item.photo for item in dataset.items}
    if unknown := set(ids) - set(image_of):
        raise UserError(
            f"tests_from has {min(unknown)!r}, which is no question of {dataset.name}. Take it out."
        )
    if (images := len({image_of[each] for each in ids})) < pool + PRACTICE:
        raise UserError(
            f"A pool of {pool} needs tests on {pool + PRACTICE} images, and the chosen questions are "
            f"on {images}. Lower pool, or take tests from all questions."
        )


def _check_dropped(dropped: list[str], task: str, dataset: Dataset) -> None:
    """A mistyped id would leave the episode in the study."""
    if unknown := set(dropped) - set(items_by_episode(task, dataset, dropped)):
        raise UserError(
            f"dropped has {min(unknown)!r}, which is no {task} episode of {dataset.name}. "
            "Copy the id from the study's review, or take it out."
        )


def likely_pool(settings: BuildSettings, dataset: Dataset, mistaken: int | None = None) -> int:
    """A third of the most that could fit, since a good model is seldom wrong.

    With a lesson, screening may reach only a third of the images, since it is learnt on the others.
    A test takes an image of its own, and about three questions to find.
    `mistaken` counts the photos with a wrong reply, where that is known. About half can be tests.
    """
    most = largest_pool(dataset, settings.task)
    if has_lesson(settings.group_table.values()):
        most = min(most, len(dataset.by_image), len(dataset.items) // 3)
    if chosen := set(settings.tests_from):
        most = min(most, len({item.image for item in dataset.items if item.id in chosen}))
    most //= 3
    if mistaken is not None and not task_named(settings.task).tests_an_edit:
        most = min(
            most, (mistaken - PRACTICE) // (2 if has_lesson(settings.group_table.values()) else 1)
        )
    return max(2, most)


def lesson_may_be_empty(groups: Iterable[Group], dataset: Dataset) -> bool:
    return has_lesson(groups) and len(dataset.items) < MOST_QUESTIONS


def build_minutes(settings: BuildSettings, dataset: Dataset) -> float:
    """For a model of BLIP's size on this machine's CPU, with nothing in the cache."""
    groups = settings.group_table.values()
    each = (
        1
        + task_named(settings.task).screening_looks(settings.screening)
        + looks_for_examples(groups)
    )
    looks = float(each * (settings.pool + PRACTICE))
    if has_lesson(groups):
        looks += len(dataset.by_image) * min(1, MOST_QUESTIONS / len(dataset.items))
    if settings.has_drills:
        looks += LOOKS_A_DRILL * (settings.drills + MAX_CARDS * REPEATS)
    return looks * CORE_SECONDS_A_LOOK / min(os.cpu_count() or 1, USEFUL_CORES) / 60
