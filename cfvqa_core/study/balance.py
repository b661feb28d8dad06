"""Draw episodes so that outcomes are half and half: in all, in each box and in each block."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable
from itertools import zip_longest
from typing import Generic, Protocol, TypeVar


class Tested(Protocol):
    @property
    def outcome(self) -> bool: ...
    @property
    def tested_box(self) -> str | None: ...


Drawn = TypeVar("Drawn", bound=Tested)


def whole_pairs(candidates: Iterable[Drawn], count: int) -> list[Drawn]:
    """Up to `count` pairs of a true and a false outcome in one box, from each box in turn."""
    sides: dict[str | None, tuple[list[Drawn], list[Drawn]]] = defaultdict(lambda: ([], []))
    for each in candidates:
        sides[each.tested_box][each.outcome].append(each)
    rounds = zip_longest(*(zip(*box, strict=False) for box in sides.values()))
    pairs = [pair for pairs in rounds for pair in pairs if pair]
    return [each for pair in pairs[:count] for each in pair]


class Balancer(Generic[Drawn]):
    """Draws without replacement. Balance holds to within one wherever the candidates allow it."""

    def __init__(self, candidates: Iterable[Drawn]) -> None:
        self.left = list(candidates)
        self._lean: Counter[str | None] = Counter()  # true less false outcomes, by box
        self._count: Counter[str | None] = Counter()

    def draw(self, count: int, wear: Callable[[Drawn], int] = lambda _: 0) -> list[Drawn]:
        """One block. Balance comes first, then the least worn, then even boxes, then given order."""
        strata: dict[tuple[str | None, bool], deque[tuple[int, int, Drawn]]] = defaultdict(deque)
        for entry in sorted((wear(each), place, each) for place, each in enumerate(self.left)):
            strata[entry[2].tested_box, entry[2].outcome].append(entry)
        drawn: dict[int, Drawn] = {}
        before = self._lean.total()

        def cost(stratum: tuple[str | None, bool]) -> tuple[int, ...]:
            box, step = stratum[0], 1 if stratum[1] else -1
            leans = (self._lean.total(), self._lean.total() - before, self._lean[box])
            overall, in_block, in_box = (max(abs(lean + step) - 1, 0) for lean in leans)
            worn, place, _ = strata[stratum][0]
            return overall + in_block, in_box, worn, self._count[box], place

        for _ in range(min(count, len(self.left))):
            box, outcome = min((stratum for stratum in strata if strata[stratum]), key=cost)
            _, place, drawn_now = strata[box, outcome].popleft()
            drawn[place] = drawn_now
            self._lean[box] += 1 if outcome else -1
            self._count[box] += 1
        self.left = [each for place, each in enumerate(self.left) if place not in drawn]
        return list(drawn.values())
