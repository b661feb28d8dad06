"""Find real images that the model gets right and wrong, and choose the images around each."""

import random
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain, count, islice, product, repeat

from cfvqa_core.authoring.tasks.task import ROUND, Tally
from cfvqa_core.base.hashes import digest
from cfvqa_core.datasets.dataset import Dataset
from cfvqa_core.datasets.items import Item
from cfvqa_core.datasets.text.questions import normalise_question
from cfvqa_core.judging.judge import Judge
from cfvqa_core.models.vqa.cached import CachedModel

Family = Callable[[str], list[Item]]
"""The items that ask the same as a normalised question."""
STRATUM = "all"
LEAST_FAMILY = 4  # a test, its original and two alternatives
# A lesson is learnt on photos that were never screened. So whatever the groups, screening goes beyond
# each of these shares of the photos only once a question has been allowed this many repeats.
SHARES, REPEATS_FIRST = (0.5, 0.75), 3


@dataclass(frozen=True)
class EpisodeItems:
    test: Item
    original: Item
    alternatives: tuple[Item, Item]


class ImageAllocation:
    """The tests so far. It takes another only if every test still gets photos that are no test's.

    Each test gets its alternatives whatever the groups, and edits are looked at only once the tests
    are known, so that choosing groups changes no draw.
    """

    def __init__(
        self,
        dataset: Dataset,
        family: Family,
        judge: Judge,
        seed: int,
        need_maps: bool,
        tests_from: Collection[str] = (),
        reserved: Collection[str] = (),
    ) -> None:
        """`reserved` are the images of tests that were chosen earlier."""
        self._reserved = frozenset(map(dataset.photo_of, reserved))
        self._dataset, self._seed, self._tests_from = dataset, seed, frozenset(tests_from)
        self._mapped = {item.id for item in dataset.mapped_items()} if need_maps else None
        self._family = cache(
            lambda text: sorted(
                (item for item in family(text) if item.about.role != "sham"),
                key=lambda item: digest(seed, item.id),
            )
        )
        self._differ = cache(partial(_differ, judge))
        self._is_varied = cache(self._has_alternatives)
        self._by_test_photo: dict[str, EpisodeItems] = {}
        self._asked: Counter[str] = Counter()

    def __len__(self) -> int:
        return len(self._by_test_photo)

    def candidates(self, repeats: int, share: float = 1) -> Iterator[list[Item]]:
        """In seeded order, for that share of the images, those items that could then be a test."""
        images = sorted(self._dataset.by_image, key=lambda image: digest(self._seed, image))
        for image in images[: round(share * len(images))]:
            items = sorted(
                self._dataset.by_image[image], key=lambda item: digest(self._seed, item.id)
            )
            if fitting := [item for item in items if self._reallocate(item, repeats)]:
                yield fitting

    def take(self, test: Item, repeats: int) -> bool:
        """Add a test, unless its question is in more than `repeats` tests or the images run out."""
        changed = self._reallocate(test, repeats)
        if changed:
            self._by_test_photo |= changed
            self._asked[normalise_question(test.question)] += 1
        return bool(changed)

    def options(self, test: Item) -> Iterator[EpisodeItems]:
        """Each original that the test can have, with its alternatives, in seeded order."""
        return self._options(test, test.photo)

    def random_examples(self, drawn: EpisodeItems) -> list[Item]:
        """Two items on other images, with other questions where the data has them."""
        rng = random.Random(digest(self._seed, drawn.test.id))
        used, found = {*self._by_test_photo, *self._reserved, drawn.original.photo}, []
        topic = {item.id for item in self._relatives(drawn.test)}
        for tries in range(1_000_000):
            item = rng.choice(self._dataset.items)
            if item.photo not in used and (item.id not in topic or tries > 200):
                used.add(item.photo)
                found.append(item)
                if len(found) == 2:
                    break
        return found

    def _relatives(self, item: Item) -> list[Item]:
        return self._family(normalise_question(item.question))

    def _reallocate(self, test: Item, repeats: int) -> dict[str, EpisodeItems]:
        """The new test's items, and those of tests that lose an image to it; nothing if any go short."""
        if (
            test.photo in self._by_test_photo
            or (self._tests_from and test.id not in self._tests_from)
            or not test.can_be_test
            or self._asked[normalise_question(test.question)] > repeats
        ):
            return {}
        displaced = [
            drawn.test
            for drawn in self._by_test_photo.values()
            if any(item.photo == test.photo for item in (drawn.original, *drawn.alternatives))
        ]
        changed = {}
        for each in (test, *displaced):
            if not (drawn := next(self._options(each, test.photo), None)):
                return {}
            changed[each.photo] = drawn
        return changed

    def _options(self, test: Item, new_test_photo: str) -> Iterator[EpisodeItems]:
        if not self._is_varied(normalise_question(test.question)):
            return
        relatives = self._relatives(test)
        start = int(digest(self._seed, test.id), 16) % max(1, len(relatives))
        taken = {*self._by_test_photo, *self._reserved, new_test_photo}
        free = [item for item in relatives[start:] + relatives[:start] if item.photo not in taken]
        unlike = cache(partial(self._first_unlike, test.question, free))
        for original in free:
            if not original.is_edited and (self._mapped is None or original.id in self._mapped):
                others = [item for item in unlike(original.answer) if item.image != original.image]
                if len(others) >= 2:
                    yield EpisodeItems(test, original, (others[0], others[1]))

    def _has_alternatives(self, question: str) -> bool:
        """Whether some answer has two others that differ from it. If not, no search is worth making."""
        family = self._family(question)
        if len(family) < LEAST_FAMILY:
            return False
        answers = dict.fromkeys(item.answer for item in family)
        return any(
            len(self._first_unlike(family[0].question, family, each)) > 1 for each in answers
        )

    def _first_unlike(self, question: str, items: list[Item], answer: str) -> list[Item]:
        """The first with another answer, on three images: one of them may be the original's own."""
        by_image: dict[str, Item] = {}
        for item in items:
            if self._differ(question, *sorted((item.answer, answer))):
                by_image.setdefault(item.image, item)
                if len(by_image) == 3:
                    break
        return list(by_image.values())


def _differ(judge: Judge, question: str, one: str, other: str) -> bool:
    """The rules alone are never sure of open answers, and serve only to estimate a pool's size."""
    same = judge.same(question, one, other)
    return same.differs and (same.sure or not judge.referee)


def count_tests(allocation: ImageAllocation, enough: int) -> int:
    """How many tests a new allocation takes, whatever the model answers, up to `enough`."""
    for repeats in range(enough):
        before = len(allocation)
        for items in allocation.candidates(repeats):
            allocation.take(items[0], repeats)
            if len(allocation) == enough:
                return enough
        if len(allocation) == before:
            break
    return len(allocation)


class RealTestSearch:
    """Asks about images in seeded order. A question repeats only when they give no new one."""

    def __init__(
        self,
        dataset: Dataset,
        model: CachedModel,
        judge: Judge,
        allocation: ImageAllocation,
        tally: Tally,
        dropped: Collection[str],
    ) -> None:
        self._dataset, self._model, self._allocation = dataset, model, allocation
        self._judge, self._tally, self._dropped = judge, tally, dropped
        self._repeats = REPEATS_FIRST  # the most that were allowed: a further search needs as many
        self.outcomes: dict[Item, bool | None] = {}
        """Of every item that was asked about. None where it cannot be a test."""

    def tests(self, wanted: Counter[bool], looks_after: int) -> Iterator[Item]:
        """Up to so many of each outcome. `looks_after` is the work that follows the search."""
        wanted, reached = wanted.copy(), self._repeats
        sparing = product(SHARES, range(REPEATS_FIRST + 1))
        for share, repeats in chain(sparing, zip(repeat(1), count())):
            before, self._repeats = wanted.total(), max(self._repeats, repeats)
            for items, asked in self._judged_images(repeats, share):
                if test := self._take(items, wanted, repeats):
                    yield test
                left = max(self._tally.expected_tries(STRATUM, *each) for each in wanted.items())
                self._tally.advance(asked, left + looks_after)
                if not wanted.total():
                    return
            if wanted.total() == before and repeats > reached:
                return

    def _judged_images(self, repeats: int, share: float) -> Iterator[tuple[list[Item], bool]]:
        """Each image's candidates once their outcomes are known, and whether that took asking."""
        candidates = self._allocation.candidates(repeats, share)
        while batch := list(islice(candidates, max(ROUND, self._model.spec.concurrency))):
            self._tally.images.update(items[0].image for items in batch)
            for items, judged in zip(batch, self._model.map(self._outcomes_of, batch), strict=True):
                for item, outcome in judged.items():
                    self._record(item, outcome)
                yield items, bool(judged)

    def _outcomes_of(self, items: list[Item]) -> dict[Item, bool | None]:
        if not (new := [item for item in items if item not in self.outcomes]):
            return {}
        answers = self._model.replies(self._dataset, new)
        return {
            item: self._judge.of(said, item).outcome
            for item, said in zip(new, answers, strict=True)
        }

    def _record(self, item: Item, outcome: bool | None) -> None:
        self.outcomes[item] = None
        if outcome is None:
            self._tally.skipped["unclear"] += 1
        elif item.id in self._dropped:
            self._tally.skipped["dropped"] += 1
        else:
            self._tally.outcomes[STRATUM, outcome] += 1
            self.outcomes[item] = outcome

    def _take(self, items: list[Item], wanted: Counter[bool], repeats: int) -> Item | None:
        """An image serves one test, and the scarcer outcome has first call on it."""

        def times_met(item: Item) -> int:
            return self._tally.outcomes[STRATUM, bool(self.outcomes[item])]

        for item in sorted(items, key=times_met):
            outcome = self.outcomes[item]
            if outcome is not None and wanted[outcome] and self._allocation.take(item, repeats):
                wanted[outcome] -= 1
                return item
        return None
