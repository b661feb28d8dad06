"""Search for the smallest edit that changes the answer, within a budget of questions."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice

from cfvqa_core.counterfactuals import masks
from cfvqa_core.counterfactuals.editor import Counterfactual
from cfvqa_core.counterfactuals.scene import Subject

BUDGET = 6
SINGLES = 3  # asked about one at a time, at most, before any are put together
LIKELY = 0.2  # of the best promise: a subject with less is not worth a question of its own
NEW = 0.25  # the share of a subject that must lie outside one that changed nothing
UNIONS = ((0.1, 2), (0.2, 4))  # each one's share of the image, and most members
GROWTH = 1.15  # a union must be this much larger than the one before
SMALLER = 0.7  # of a change that was found: what is worth another question
RETRIES = 2  # questions spent on making it smaller


def smallest_flip(
    promise: Mapping[Subject, float],
    ask: Callable[[Subject], Counterfactual],
    allowed: Callable[[Subject], bool],
    budget: int = BUDGET,
) -> Subject | None:
    """`promise` has the likeliest subject first. Only what is `allowed` is asked about."""
    search = _Search(promise, ask, allowed, budget)
    for subject in search.plan():
        if search.is_untried(subject) and search.flips(subject):
            return search.shrunk(subject)
        if len(search.asked) == budget:
            break
    # A change that may be only one of wording, such as "tan" for "brown", is the last resort.
    reworded = (subject for subject, result in search.asked.items() if result.changed)
    return min(reworded, key=lambda each: each.region.area, default=None)


@dataclass
class _Search:
    promise: Mapping[Subject, float]
    ask: Callable[[Subject], Counterfactual]
    allowed: Callable[[Subject], bool]
    budget: int
    asked: dict[Subject, Counterfactual] = field(default_factory=dict)

    def is_untried(self, subject: Subject) -> bool:
        return subject not in self.asked and self.allowed(subject)

    def flips(self, subject: Subject) -> bool:
        self.asked[subject] = self.ask(subject)
        return self.asked[subject].surely_changed is True

    def plan(self) -> Iterator[Subject]:
        """What to ask about next, given all the answers so far."""
        if not self.promise:
            return
        yield from islice(filter(self._is_new, self._likely()), SINGLES)
        yield from self._unions()
        # One of several can change a count that removing them all did not.
        yield from self._likely()

    def shrunk(self, found: Subject) -> Subject:
        """Spend a little more on what is much smaller than the change: likely subjects, or its parts."""
        parts = [each for each in self.promise if set(each.segments) < set(found.segments)]
        smaller = (
            each
            for each in dict.fromkeys(self._likely() + parts)
            if each.region.area <= SMALLER * found.region.area and self._is_new(each)
        )
        for subject in islice(smaller, min(RETRIES, self.budget - len(self.asked))):
            if self.flips(subject):
                return subject
        return found

    def _likely(self) -> list[Subject]:
        best = max(self.promise.values())
        least = min(best, LIKELY * best)
        return [subject for subject, promise in self.promise.items() if promise >= least]

    def _is_new(self, subject: Subject) -> bool:
        """A part of what changed nothing is unlikely to change anything."""
        unchanged = (each.region for each, result in self.asked.items() if not result.changed)
        is_apart = all(masks.inside(subject.region, region) < 1 - NEW for region in unchanged)
        return is_apart and self.is_untried(subject)

    def _most_shaken(self) -> list[Subject]:
        """What was asked, from the lowest confidence up."""
        return sorted(self.asked, key=lambda each: self.asked[each].confidence or 1)

    def _unions(self) -> Iterator[Subject]:
        """What shook the model most, with more and more of the likeliest other subjects."""
        union, *others = dict.fromkeys([*self._most_shaken(), *self._likely()])
        members, last = 1, union
        for share, most_members in UNIONS:
            for subject in others:
                if members < most_members and masks.inside(subject.region, union.region) < 1 - NEW:
                    larger = union | subject
                    if larger.region.share <= share and self.allowed(subject):
                        union, members = larger, members + 1
            if union.region.area >= GROWTH * last.region.area:
                yield (last := union)
