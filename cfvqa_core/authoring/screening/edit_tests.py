"""Find edits that change the model's answer, and as many that leave it."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from cfvqa_core.authoring.screening.edit_queue import Candidate, EditQueue
from cfvqa_core.authoring.screening.edit_selection import EditSelection, Quota
from cfvqa_core.authoring.tally import ROUND, Tally
from cfvqa_core.datasets.dataset import Item
from cfvqa_core.models.vqa.cached import CachedModel
from cfvqa_core.study.episodes import BOXES, PRACTICE, Episode
from cfvqa_core.study.frozen import Skip

LOOKS_A_TEST = 2
PASSING_OVER = 0.25  # what that counts for in the budget, beside screening a test


@dataclass(frozen=True)
class EditTestSearch:
    queue: EditQueue
    make_test: Callable[[Candidate], Episode | Skip | None]
    """None for a photo that is passed over."""
    model: CachedModel
    tally: Tally
    selection: EditSelection = field(default_factory=EditSelection)
    items: dict[str, Item] = field(default_factory=dict)
    """By episode id."""

    def tests(self, pool: int, budget: int, looks_after: int) -> Iterator[Episode]:
        """Tests as they are kept. Each of two passes screens `budget` at most."""
        quota = {rank: (pool // 2 + place) // len(BOXES) for place, rank in enumerate(BOXES)}
        # The max region, where both outcomes are common, also finds the pair that practice needs.
        quota["max"] += pool % 2 + PRACTICE // 2
        yield from self._fill(quota, budget, looks_after)
        # It then makes up for what the other two could not find.
        missing = sum(quota[rank] - self.selection.pairs(rank) for rank in ("min", "mid"))
        yield from self._fill({"max": quota["max"] + missing}, budget, looks_after)

    def _fill(self, quota: Quota, budget: float, looks_after: int) -> Iterator[Episode]:
        selection, size = self.selection, max(ROUND, self.model.spec.concurrency)
        selection.offer_spares(quota, self.queue.repeating)
        while budget > 0 and (short := selection.short_ranks(quota)):
            batch = self.queue.take(
                min(size, math.ceil(budget)), short, selection.by_image, selection.questions
            )
            if not batch:
                return
            for candidate, test in zip(batch, self.model.map(self.make_test, batch), strict=True):
                budget -= PASSING_OVER if test is None else 1
                if isinstance(test, str):
                    self.tally.skipped[test] += 1
                elif test:
                    self.items[test.id] = candidate.item
                    self.tally.outcomes[candidate.rank, test.outcome] += 1
                    if selection.offer(test, quota, self.queue.repeating):
                        yield test
                tests_left = min(budget, sum(self._tries_left(rank, quota[rank]) for rank in short))
                self.tally.advance(LOOKS_A_TEST, LOOKS_A_TEST * tests_left + looks_after)

    def _tries_left(self, rank: str, wanted: int) -> float:
        """Changed answers are the scarce ones."""
        return self.tally.expected_tries(rank, True, wanted - self.selection.counts[rank, True])
