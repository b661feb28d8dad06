"""Find real images that the model gets right, and as many that it gets wrong."""

from collections import Counter
from collections.abc import Collection, Iterator
from itertools import count, islice

from cfvqa_core.authoring.real_images import ImageAllocation
from cfvqa_core.authoring.tally import ROUND, Tally
from cfvqa_core.datasets.dataset import Dataset
from cfvqa_core.datasets.items import Item
from cfvqa_core.judging.judge import Judge
from cfvqa_core.models.vqa.cached import CachedModel

STRATUM = "all"


class RealTestSearch:
    """Asks about images in seeded order. A question repeats only when no new one is left."""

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
        self.outcomes: dict[Item, bool | None] = {}
        """Of every item that was asked about. None where it cannot be a test."""

    def tests(self, wanted: Counter[bool], looks_after: int) -> Iterator[Item]:
        """Up to so many of each outcome. `looks_after` is the work that follows the search."""
        wanted = wanted.copy()
        for repeats in count():
            before = wanted.total()
            for items, asked in self._judged_images(repeats):
                if test := self._take(items, wanted, repeats):
                    yield test
                left = max(self._tally.expected_tries(STRATUM, *each) for each in wanted.items())
                self._tally.advance(asked, left + looks_after)
                if not wanted.total():
                    return
            if wanted.total() == before:
                return

    def _judged_images(self, repeats: int) -> Iterator[tuple[list[Item], bool]]:
        """Each image's candidates once their outcomes are known, and whether that took asking."""
        candidates = self._allocation.candidates(repeats)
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
