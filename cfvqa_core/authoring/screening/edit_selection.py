"""Keep screened edits so that each rank of region gets as many changed answers as unchanged."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from cfvqa_core.datasets.text.questions import normalise_question
from cfvqa_core.study.balance import Balancer, whole_pairs
from cfvqa_core.study.episodes import PRACTICE, Episode, Episodes

Quota = Mapping[str, int]
"""By rank, how many pairs of a changed and an unchanged answer are wanted."""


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
