"""Search for the smallest edit that changes the answer, within a budget of questions."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice

from cfvqa_core.counterfactuals.objects import masks
from cfvqa_core.counterfactuals.objects.candidates import LARGEST
from cfvqa_core.counterfactuals.record import Counterfactual, Subject

BUDGET = 6
SINGLES = 3  # asked about one at a time, at most, before any are put together
LIKELY = 0.2  # of the best promise: a subject with less is not worth a question of its own
NEW = 0.25  # the share of a subject that must lie outside one that changed nothing
UNIONS = ((0.2, 2), (0.32, 4), (LARGEST, 6))  # each one's share of the image, and most members
GROWTH = 1.15  # a union must be this much larger than the one before
SMALLER = 0.7  # of a change that was found: what is worth another question
RETRIES = 2  # questions spent on making it smaller


def smallest_flip(
    promise: Mapping[Subject, float],
    ask: Callable[[Subject], Counterfactual],
    widen: Callable[[Subject], Subject],
) -> Subject | None:
    """`promise` has the likeliest subject first. `widen` gives a subject with its surroundings."""
    search = _Search(promise, ask)
    for subject in search.plan(widen):
        if subject not in search.asked and search.flips(subject):
            return search.shrunk(subject)
        if len(search.asked) == BUDGET:
            break
    # A change that may be only one of wording, such as "tan" for "brown", is the last resort.
    reworded = (subject for subject, result in search.asked.items() if result.changed)
    return min(reworded, key=lambda each: each.region.area, default=None)


@dataclass
class _Search:
    promise: Mapping[Subject, float]
    ask: Callable[[Subject], Counterfactual]
    asked: dict[Subject, Counterfactual] = field(default_factory=dict)

    def flips(self, subject: Subject) -> bool:
        self.asked[subject] = self.ask(subject)
        return self.asked[subject].same.outcome is False

    def plan(self, widen: Callable[[Subject], Subject]) -> Iterator[Subject]:
        """What to ask about next, given all the answers so far."""
        if not self.promise:
            return
        yield from islice(filter(self._is_new, self._likely()), SINGLES)
        yield from self._unions()
        if (wider := widen(self._most_shaken()[0])).region.share <= LARGEST:
            yield wider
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
        for subject in islice(smaller, min(RETRIES, BUDGET - len(self.asked))):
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
        return subject not in self.asked and all(
            masks.inside(subject.region, region) < 1 - NEW for region in unchanged
        )

    def _most_shaken(self) -> list[Subject]:
        """What was asked, from the lowest confidence up."""
        return sorted(self.asked, key=lambda each: self.asked[each].confidence or 1)

    def _unions(self) -> Iterator[Subject]:
        """What shook the model most, with more and more of the likeliest other subjects."""
        union, *others = dict.fromkeys([*self._most_shaken(), *self.promise])
        members, last = 1, union
        for share, most_members in UNIONS:
            for subject in others:
                if members < most_members and masks.inside(subject.region, union.region) < 1 - NEW:
                    larger = union | subject
                    if larger.region.share <= share:
                        union, members = larger, members + 1
            if union.region.area >= GROWTH * last.region.area:
                yield (last := union)
