"""Find edits that change the model's answer, and as many that leave it, for each rank of region."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from cfvqa_core.authoring.tasks.task import ROUND, Tally
from cfvqa_core.base.hashes import digest
from cfvqa_core.datasets.items import Item
from cfvqa_core.datasets.text.questions import normalise_question
from cfvqa_core.models.vqa.cached import CachedModel
from cfvqa_core.study.balance import Balancer, whole_pairs
from cfvqa_core.study.episodes import BOXES, PRACTICE, Episode, Episodes
from cfvqa_core.study.frozen import Skip

Quota = Mapping[str, int]
"""By rank, how many pairs of a changed and an unchanged answer are wanted."""
LOOKS_A_TEST = 2
PASSING_OVER = 0.25  # what that counts for in the budget, beside screening a test


class Candidate(NamedTuple):
    """The rank is drawn before any outcome is known, so that the examples are not selected too."""

    item: Item
    rank: str

    @property
    def episode_id(self) -> str:
        return digest(self.item.id, self.rank, length=12)


class EditQueue:
    """Every unedited item with every rank of region, in seeded order."""

    def __init__(self, items: Iterable[Item], seed: int) -> None:
        candidates = [
            Candidate(item, rank) for item in items if not item.is_edited for rank in BOXES
        ]
        candidates.sort(key=lambda each: digest(seed, each.item.id, each.rank))
        self._untried = dict.fromkeys(candidates)
        self.repeating = False
        """Whether new questions have run out."""

    def take(
        self,
        size: int,
        ranks: Collection[str],
        used_images: Collection[str],
        asked: Collection[str],
    ) -> list[Candidate]:
        """The next of these ranks on unused images: of new, distinct questions while there are any."""

        def fitting() -> Iterable[Candidate]:
            return (
                each
                for each in self._untried
                if each.rank in ranks and each.item.image not in used_images
            )

        batch = [] if self.repeating else _of_new_questions(fitting(), asked, size)
        if not batch:
            self.repeating = True
            batch = list(islice(fitting(), size))
        for each in batch:
            del self._untried[each]
        return batch


def _of_new_questions(
    candidates: Iterable[Candidate], asked: Collection[str], size: int
) -> list[Candidate]:
    by_question: dict[str, Candidate] = {}
    for each in candidates:
        if (question := normalise_question(each.item.question)) not in asked:
            by_question.setdefault(question, each)
            if len(by_question) == size:
                break
    return list(by_question.values())


class EditSelection:
    """An image serves one episode. Tests that no quota wants are held spare."""

    def __init__(self) -> None:
        self.by_image: dict[str, Episode] = {}
        self.questions: set[str] = set()
        self.counts: Counter[tuple[str | None, bool]] = Counter()
        """Kept tests, by rank and outcome."""
        self._spare: list[Episode] = []

    def pairs(self, rank: str) -> int:
        return min(self.counts[rank, True], self.counts[rank, False])

    def short_ranks(self, quota: Quota) -> set[str]:
        return {rank for rank, wanted in quota.items() if self.pairs(rank) < wanted}

    def offer(self, test: Episode, quota: Quota, may_repeat: bool) -> bool:
        """Whether the test is kept."""
        image, question = test.original.source, normalise_question(test.original.question)
        stratum = test.tested_box, test.outcome
        wanted = self.counts[stratum] < quota.get(str(test.tested_box), 0)
        if image in self.by_image or not wanted or (question in self.questions and not may_repeat):
            self._spare.append(test)
            return False
        self.by_image[image] = test
        self.counts[stratum] += 1
        self.questions.add(question)
        return True

    def offer_spares(self, quota: Quota, may_repeat: bool) -> None:
        spare, self._spare = self._spare, []
        for test in spare:
            self.offer(test, quota, may_repeat)

    def usable(self) -> list[Episode]:
        """The kept tests, and a spare for each other image, of the outcome that is scarcer so far."""
        found, spares = dict(self.by_image), defaultdict(list)
        for test in self._spare:
            spares[test.original.source].append(test)
        lean = sum(1 if test.outcome else -1 for test in found.values())
        for image, tests in spares.items():
            if image not in found:
                scarcer = [test for test in tests if test.outcome == (lean <= 0)]
                found[image] = (scarcer or tests)[0]
                lean += 1 if found[image].outcome else -1
        return list(found.values())

    def balanced(self, size: int) -> Episodes | None:
        """A pool of that size and its practice, unless there are too few of an outcome."""
        pool = whole_pairs(self.by_image.values(), size // 2)
        rest = Balancer(test for test in self.usable() if test not in pool)
        pool += rest.draw(size - len(pool))
        practice = Balancer(rest.left).draw(PRACTICE)
        lean = sum(1 if test.outcome else -1 for test in pool)
        if len(practice) < PRACTICE or abs(lean) > 1:
            return None
        return Episodes(tuple(practice), tuple(pool))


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
