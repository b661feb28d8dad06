"""What a data set and a model can support, known before any model is loaded."""

from dataclasses import dataclass
from functools import lru_cache

from cfvqa_core.authoring.tasks.answer_change import episode_id
from cfvqa_core.authoring.tasks.real_images import Family, count_tests
from cfvqa_core.base.errors import UserError
from cfvqa_core.datasets.dataset import Dataset, Item
from cfvqa_core.models.vqa.contract import ModelInfo
from cfvqa_core.study.episodes import BOXES, PRACTICE
from cfvqa_core.study.groups import GROUPS
from cfvqa_core.study.settings import Settings

COUNTED_UP_TO = 200


@dataclass(frozen=True)
class Capacity:
    """The largest pools, if the model's outcomes fall evenly and only equal wordings match."""

    correctness: int
    answer_change: int


@lru_cache(maxsize=8)
def capacity(dataset: Dataset) -> Capacity:
    tests = count_tests(
        dataset, dataset.by_question.__getitem__, 0, False, COUNTED_UP_TO + PRACTICE
    )
    return Capacity(max(0, tests - PRACTICE), max(0, len(dataset.by_image) - PRACTICE))


def describe_capacity(dataset: Dataset) -> str:
    most = capacity(dataset)
    correctness = f"{most.correctness}{' or more' if most.correctness == COUNTED_UP_TO else ''}"
    return (
        f"Enough for about {correctness} correctness episodes and {most.answer_change:,} answer-change "
        "episodes, if the model's outcomes fall evenly."
    )


def attention_source(settings: Settings, dataset: Dataset, model: ModelInfo) -> str:
    """The answer-change task's: the data set's maps if they can fill the pool, else the model's best."""
    if settings.attention != "auto":
        return settings.attention
    return (
        "human" if _images(dataset.mapped_items()) >= settings.pool + PRACTICE else model.methods[0]
    )


def check_feasible(settings: Settings, dataset: Dataset, model: ModelInfo) -> None:
    _check_dropped(settings, dataset)
    needed = settings.pool + PRACTICE
    if settings.task == "answer-change":
        sources = {"The study": attention_source(settings, dataset, model)}
    else:
        sources = {code: source for code in settings.groups if (source := GROUPS[code].attention)}
        needed += 3  # an original and two examples besides the tests
    if len(dataset.by_image) < needed:
        fits = settings.pool - needed + len(dataset.by_image)
        raise UserError(
            f"A pool of {settings.pool} needs at least {needed} images, and {dataset.name} has "
            f"{len(dataset.by_image)}. Add images"
            + (f", or lower pool to {fits}." if fits >= 2 else ".")
        )
    for user, source in sources.items():
        if source == "human":
            have, need = _images(dataset.mapped_items()), 1 if user in GROUPS else needed
            if have < need:
                raise UserError(
                    f"{user} needs human attention maps on at least {need} of {dataset.name}'s images, "
                    f"and {have} have one. Paint maps on the Attention page, or use the model's attention."
                )
        elif source not in model.methods:
            instead = "CF-Occl" if user in GROUPS else 'attention = "occlusion"'
            raise UserError(
                f"{user} needs {source} attention, which {model.name} does not give. "
                f"Use {instead} instead, which works with any model."
            )


def check_castable(settings: Settings, dataset: Dataset, family: Family) -> None:
    """For the correctness task: whether enough questions repeat."""
    needed = settings.pool + PRACTICE
    need_maps = any(GROUPS[code].attention == "human" for code in settings.groups)
    found = count_tests(dataset, family, settings.seed, need_maps, needed)
    if found < needed:
        maps = (
            f" CF-HAT also needs a map on the original, and {len(dataset.mapped_items())} questions have "
            "one: paint more on the Attention page, or leave that group out."
        )
        raise UserError(
            f"A pool of {settings.pool} and its practice need {needed} tests, and {dataset.name} can give "
            f"{found}. A test needs one agreed answer, and its question on three more images "
            "with different answers. "
            + (f"Lower pool to {found - PRACTICE}, or add" if found >= PRACTICE + 2 else "Add")
            + f" images for the same questions.{maps if need_maps else ''}"
        )


def _check_dropped(settings: Settings, dataset: Dataset) -> None:
    """A mistyped id would leave the episode in the study."""
    unknown = set(settings.dropped)
    for item in dataset.items:
        if not unknown:
            return
        unknown -= (
            {item.id} if settings.task == "correctness" else {episode_id(item, b) for b in BOXES}
        )
    if unknown:
        raise UserError(
            f"dropped has {min(unknown)!r}, which is no {settings.task} episode of {dataset.name}. "
            "Copy the id from the study's review, or take it out."
        )


def _images(items: list[Item]) -> int:
    return len({item.image for item in items})
