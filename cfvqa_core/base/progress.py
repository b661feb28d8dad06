"""How long work reports on itself."""

import time
from collections import deque
from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with what is being done, the steps done, and the steps expected (0 if unknown)."""
STEADY_SECONDS = 5  # steps end in bursts, so a shorter stretch says little about the pace


def silent(doing: str, done: int, total: int) -> None:
    """Report nothing."""


class TimeLeft:
    """Estimates from the last minutes' pace, so that work found in the cache soon stops counting."""

    def __init__(self) -> None:
        self._seen: deque[tuple[float, int]] = deque()
        self._doing = ""

    def __call__(self, doing: str, done: int, total: int) -> str:
        now = time.monotonic()
        if doing != self._doing or (self._seen and done < self._seen[-1][1]):
            self._seen.clear()
        self._doing = doing
        if not done:  # the first step also loads the model, so the pace is taken from its end
            return ""
        self._seen.append((now, done))
        while len(self._seen) > 2 and now - self._seen[1][0] > 120:
            self._seen.popleft()
        then, before = self._seen[0]
        if done == before or now - then < STEADY_SECONDS or total <= done:
            return ""
        seconds = (total - done) * (now - then) / (done - before)
        return (
            f"about {seconds / 60:.0f} min left" if seconds > 90 else f"about {seconds:.0f} s left"
        )
