"""Count, limit and pace the requests that a model is sent, and overlap them in threads."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import islice
from typing import TypeVar

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.progress import Progress, silent

TICK_SECONDS = 0.2
AHEAD = 4  # tasks for each thread, so that one slow reply leaves no thread idle

Given = TypeVar("Given")
Result = TypeVar("Result")
# Set in the threads of a map: one event for it, and one for each map that it is inside.
_ended: ContextVar[tuple[threading.Event, ...]] = ContextVar("ended", default=())


class BudgetSpent(UserError):
    """As many requests were sent as were allowed. The same work goes on from there."""


class Budget:
    """The requests that a piece of work may send, to all its models together."""

    def __init__(self, max_requests: int | None = None) -> None:
        self.max_requests, self._spent, self._lock = max_requests, 0, threading.Lock()

    def allows(self, count: int) -> bool:
        return self.max_requests is None or self._spent + count <= self.max_requests

    def spend(self, count: int) -> None:
        with self._lock:
            if not self.allows(count):
                raise BudgetSpent(
                    f"The work stopped at its limit of {self.max_requests:,} requests. "
                    "The answers so far are kept: run it again, without --fresh, to go on."
                )
            self._spent += count


class Meter:
    """One model's traffic. A busy server halves the requests at once, and each reply adds one."""

    def __init__(
        self, at_once: int = 1, budget: Budget | None = None, progress: Progress = silent
    ) -> None:
        self.requests = self.tokens = 0
        self.most_wait = math.inf
        """The seconds after which a request to a busy or failing server is given up at the latest."""
        self.budget, self._progress = budget or Budget(), progress
        self._changed = threading.Condition()
        self._most = self._allowed = at_once
        self._under_way, self._held_until, self._notice = 0, 0.0, ""

    def count(self, requests: int = 0, tokens: int = 0) -> None:
        """Requests are counted before they are sent."""
        if requests:
            stop_if_ended()
            self.budget.spend(requests)
        with self._changed:
            self.requests += requests
            self.tokens += tokens

    @contextmanager
    def sending(self) -> Iterator[None]:
        """Wait for a turn to send one request."""
        while not self._take_turn():
            stop_if_ended()
            self._show_notice()
        try:
            self.count(requests=1)
            yield
        finally:
            with self._changed:
                self._under_way -= 1
                self._changed.notify()

    def back_off(self, seconds: float, notice: str) -> None:
        """Hold every request back. Those that were refused together slow the pace only once."""
        with self._changed:
            if time.monotonic() >= self._held_until:
                self._allowed = max(1, self._allowed // 2)
            self._held_until = max(self._held_until, time.monotonic() + seconds)
            self._notice = notice

    def speed_up(self) -> None:
        with self._changed:
            self._allowed = min(self._most, self._allowed + 1)
            self._changed.notify()

    def map(
        self, work: Callable[[Given], Result], given: Iterable[Given], threads: int
    ) -> Iterator[Result]:
        """Results in order. When it ends early, no new request is sent, and those under way are kept."""
        ended, rest = threading.Event(), iter(given)
        pool = ThreadPoolExecutor(
            threads, initializer=_ended.set, initargs=((*_ended.get(), ended),)
        )
        coming: deque[Future[Result]] = deque()
        interrupted = False
        try:
            coming.extend(pool.submit(work, each) for each in islice(rest, AHEAD * threads))
            while coming:
                while not wait([coming[0]], TICK_SECONDS).done:
                    stop_if_ended()
                    self._show_notice()
                result = coming.popleft().result()
                coming.extend(pool.submit(work, each) for each in islice(rest, 1))
                yield result
        except (KeyboardInterrupt, SystemExit):
            interrupted = True
            raise
        finally:
            ended.set()
            pool.shutdown(wait=not interrupted, cancel_futures=True)

    def _take_turn(self) -> bool:
        with self._changed:
            held = self._held_until - time.monotonic()
            if held <= 0 and self._under_way < self._allowed:
                self._under_way += 1
                return True
            self._changed.wait(min(held, TICK_SECONDS) if held > 0 else TICK_SECONDS)
            return False

    def _show_notice(self) -> None:
        """Only from the thread that began the work, since a page's bar belongs to that one."""
        left = self._held_until - time.monotonic()
        if left > 0 and not _ended.get():
            self._progress(f"{self._notice} Trying again in {left:.0f} s", 0, 0)


def stop_if_ended() -> None:
    if any(event.is_set() for event in _ended.get()):
        raise CancelledError
