"""Choose the real images around a correctness test, with no regard to the model."""

import random
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

from cfvqa_core.base.hashes import digest
from cfvqa_core.datasets.dataset import Dataset, Item
from cfvqa_core.datasets.text.answers import agreed, differ
from cfvqa_core.datasets.text.questions import normalise_question

Family = Callable[[str], list[Item]]
"""The items that ask the same as a normalised question."""


@dataclass(frozen=True)
class Cast:
    test: Item
    original: Item
    alternatives: tuple[Item, Item]


class Casting:
    """The tests so far. It takes another only if every test can still be cast without test images.

    Each test gets its alternatives whatever the groups, so that choosing groups changes no draw.
    """

    def __init__(self, dataset: Dataset, family: Family, seed: int, need_maps: bool) -> None:
        self._dataset, self._seed = dataset, seed
        self._mapped = {item.id for item in dataset.mapped_items()} if need_maps else None
        self._family = cache(
            lambda text: sorted(family(text), key=lambda item: digest(seed, item.id))
        )
        self._casts: dict[str, Cast] = {}  # by test image
        self._asked: Counter[str] = Counter()

    def __len__(self) -> int:
        return len(self._casts)

    def candidates(self, repeats: int) -> Iterator[list[Item]]:
        """In seeded order, each image's items that could be a test when they are reached."""
        images = sorted(self._dataset.by_image, key=lambda image: digest(self._seed, image))
        for image in images:
            items = sorted(
                self._dataset.by_image[image], key=lambda item: digest(self._seed, item.id)
            )
            if fitting := [item for item in items if self._recast(item, repeats)]:
                yield fitting

    def take(self, test: Item, repeats: int) -> bool:
        """Add a test, unless its question is in more than `repeats` tests or the images run out."""
        changed = self._recast(test, repeats)
        if changed:
            self._casts |= changed
            self._asked[normalise_question(test.question)] += 1
        return bool(changed)

    def cast(self, test: Item) -> Cast:
        return self._casts[test.image]

    def random_examples(self, cast: Cast) -> list[Item]:
        """Two items on other images, with other questions where the data has them."""
        rng = random.Random(digest(self._seed, cast.test.id))
        used, found = {*self._casts, cast.original.image}, []
        topic = {item.id for item in self._relatives(cast.test)}
        for tries in range(1_000_000):
            item = rng.choice(self._dataset.items)
            if item.image not in used and (item.id not in topic or tries > 200):
                used.add(item.image)
                found.append(item)
                if len(found) == 2:
                    break
        return found

    def _relatives(self, item: Item) -> list[Item]:
        return self._family(normalise_question(item.question))

    def _recast(self, test: Item, repeats: int) -> dict[str, Cast]:
        """The new test's cast and those that lose an image to it; nothing if any cannot be cast."""
        if (
            test.image in self._casts
            or self._asked[normalise_question(test.question)] > repeats
            or not agreed(test.answers)
        ):
            return {}
        displaced = [
            cast.test
            for cast in self._casts.values()
            if any(item.image == test.image for item in (cast.original, *cast.alternatives))
        ]
        changed = {}
        for each in (test, *displaced):
            if not (cast := self._draw(each, test.image)):
                return {}
            changed[each.image] = cast
        return changed

    def _draw(self, test: Item, new_test_image: str) -> Cast | None:
        relatives = self._relatives(test)
        start = int(digest(self._seed, test.id), 16) % max(1, len(relatives))
        free = [
            item
            for item in relatives[start:] + relatives[:start]
            if item.image not in self._casts and item.image != new_test_image
        ]
        for original in free:
            if self._mapped is None or original.id in self._mapped:
                unlike: dict[str, Item] = {}
                for item in free:
                    if item.image != original.image and differ(item.answer, original.answer):
                        unlike.setdefault(item.image, item)
                        if len(unlike) == 2:
                            first, second = unlike.values()
                            return Cast(test, original, (first, second))
        return None


def count_tests(dataset: Dataset, family: Family, seed: int, need_maps: bool, enough: int) -> int:
    """How many tests can be cast, whatever the model answers, counting no further than `enough`."""
    casting = Casting(dataset, family, seed, need_maps)
    for repeats in range(enough):
        before = len(casting)
        for items in casting.candidates(repeats):
            casting.take(items[0], repeats)
            if len(casting) == enough:
                return enough
        if len(casting) == before:
            break
    return len(casting)
