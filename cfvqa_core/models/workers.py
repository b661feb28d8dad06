"""Start the processes that run models: on this machine at low priority, or on a Dask cluster."""

import atexit
import logging
import math
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import (
    BrokenExecutor,
    CancelledError,
    Executor,
    Future,
    ThreadPoolExecutor,
    wait,
)
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

import loky
from loky.process_executor import ShutdownExecutorError

from cfvqa_core.base.errors import UserError
from cfvqa_core.models import worker_process

MAX_LOCAL_WORKERS = 2  # each holds its own copy of the model
IDLE_SECONDS = 900
CLUSTER_POLL_SECONDS = 3.0
EMPTY_CLUSTER_SECONDS = 30.0  # long enough for Dask to restart a worker
# Held by whatever a worker runs: a cluster's workers may have threads, and models keep state.
ONE_AT_A_TIME = threading.Lock()

Given = TypeVar("Given")
Result = TypeVar("Result")
_LOST = (BrokenExecutor, ShutdownExecutorError)
_STOPPED = (
    "The model's process stopped: it exited, crashed or ran out of memory. "
    "Fix the model or close other programs, and try again; finished work is kept."
)


class WorkerStopped(UserError):
    """The process that ran a call ended before the call did."""


class TimeLimitPassed(Exception):
    """A call was given up on. Whoever set its limit words the message."""


class Workers:
    """An executor, replaced if one of its processes dies or hangs."""

    def __init__(self, start: Callable[[], Executor], count: int) -> None:
        self._start, self.count = start, count
        self.executor = start()
        # No call is submitted until a worker is free, so its time limit counts no time in a queue.
        self._free = threading.Semaphore(count)
        self._changing, self._asking = threading.Lock(), threading.Lock()
        self._hung: Executor | None = None
        self._single: Workers | None = None
        self._known: dict[tuple[object, ...], Any] = {}
        self._closed = False

    def run(
        self, call: Callable[..., Result], *arguments: object, seconds: float | None = None
    ) -> Result:
        """Run a module's function in a worker, and wait for it, for at most `seconds` if given."""
        with self._free:
            executor, future = self._submit(partial(call, *arguments))
            if not wait([future], seconds).done:
                self._hung = executor
                self._replace(executor)
                raise TimeLimitPassed
        try:
            return future.result()
        except _LOST as error:
            self._replace(executor)
            if executor is self._hung:  # it was ended along with a call that hung
                return self.run(call, *arguments, seconds=seconds)
            raise WorkerStopped(_STOPPED) from error

    def once(self, call: Callable[..., Result], *arguments: object) -> Result:
        """Ask a worker something that stays true."""
        with self._asking:
            if (key := (call, *arguments)) not in self._known:
                self._known[key] = self.run(call, *arguments)
            return self._known[key]

    def map(self, work: Callable[[Given], Result], given: Iterable[Given]) -> Iterator[Result]:
        """Do `work`, which calls `run`, in enough threads to keep every worker busy."""
        threads = ThreadPoolExecutor(self.count * 2)
        try:
            yield from threads.map(work, given)
        finally:
            threads.shutdown(wait=False, cancel_futures=True)

    def for_gpu(self) -> "Workers":
        """One worker, so that a GPU holds a model once."""
        with self._changing:
            if self.count > 1 and not self._single:
                self._single = local_workers(1)
            return self._single or self

    def close(self) -> None:
        with self._changing:
            self._closed = True
            _kill(self.executor)
        if self._single:
            self._single.close()

    def _submit(self, work: Callable[[], Result]) -> tuple[Executor, Future[Result]]:
        executor = self.executor
        try:
            return executor, executor.submit(work)
        except _LOST as error:  # a worker ended while it had nothing to do
            self._replace(executor)
            if self._closed:
                raise WorkerStopped(_STOPPED) from error
            return self.executor, self.executor.submit(work)

    def _replace(self, executor: Executor) -> None:
        with self._changing:
            if self.executor is executor and not self._closed:
                self.executor = self._start()
                _kill(executor)


class _InThisProcess(Workers):
    def run(
        self, call: Callable[..., Result], *arguments: object, seconds: float | None = None
    ) -> Result:
        return call(*arguments)


IN_THIS_PROCESS = _InThisProcess(Executor, 1)


class ClusterWorkers(Workers):
    """Dask itself gives a dead worker's calls to another, and tells which call keeps killing them."""

    def __init__(self, client: Any) -> None:
        super().__init__(partial(client.get_executor, pure=False), len(client.nthreads()))
        self._client = client

    def run(
        self, call: Callable[..., Result], *arguments: object, seconds: float | None = None
    ) -> Result:
        from distributed import KilledWorker

        try:
            return self._wait_for(partial(call, *arguments), seconds)
        except KilledWorker as error:
            raise WorkerStopped(
                "Each Dask worker that was given this work died: the model exits, crashes or needs "
                "more memory. See the workers' logs, and try again; finished work is kept."
            ) from error
        except CancelledError as error:
            raise self._lost("scheduler stopped answering") from error

    def for_gpu(self) -> Workers:
        """Whoever starts a cluster gives each worker its GPU."""
        return self

    def _wait_for(self, work: Callable[[], Result], seconds: float | None) -> Result:
        if self._client.status != "running":
            raise self._lost("scheduler stopped answering")
        future = self.executor.submit(work)
        started = worker_seen = time.monotonic()
        # Twice the limit, since the call may first wait for another on its worker.
        deadline = started + 2 * seconds if seconds else math.inf
        while not wait([future], CLUSTER_POLL_SECONDS).done:
            if self._has_workers():
                worker_seen = time.monotonic()
            elif time.monotonic() - worker_seen > EMPTY_CLUSTER_SECONDS:
                raise self._lost("workers have all stopped")
            if time.monotonic() > deadline:
                raise TimeLimitPassed
        return future.result()

    def _has_workers(self) -> bool:
        try:
            return self._client.status == "running" and bool(self._client.nthreads())
        except (OSError, CancelledError):
            return False

    def _lost(self, what: str) -> WorkerStopped:
        return WorkerStopped(
            f"The Dask cluster's {what}. Its logs say why. "
            "Start it again and repeat the command; finished work is kept."
        )


def local_workers(count: int | None = None, threads: int | None = None) -> Workers:
    """Processes start on first use, share the cores evenly, and exit when long idle."""
    cores = loky.cpu_count(only_physical_cores=True)
    count = count or min(cores, MAX_LOCAL_WORKERS)

    def start() -> Executor:
        executor: Executor = loky.ProcessPoolExecutor(
            count,
            timeout=IDLE_SECONDS,
            initializer=worker_process.prepare,
            initargs=(os.getpid(),),
            env=worker_process.environment(threads or max(1, cores // count)),
        )
        # Keep the queue until exit. Otherwise a daemon thread of loky's may be the one to free its
        # semaphores, and Python warns of a leak if it exits halfway through that.
        atexit.register(executor._call_queue.close)  # type: ignore[attr-defined]
        return executor

    return Workers(start, count)


@contextmanager
def start_workers(cluster: str | None = None, count: int | None = None) -> Iterator[Workers]:
    """Local workers, or those of the Dask scheduler at the address `cluster`."""
    if cluster:
        with _connect(cluster) as client:
            yield ClusterWorkers(client)
        return
    workers = local_workers(count)
    try:
        yield workers
    finally:
        workers.close()


def _connect(cluster: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise UserError(
            'A cluster needs Dask. Install it with `pip install ".[cluster]"`.'
        ) from None
    # It logs a traceback when it loses its scheduler, which `ClusterWorkers` reports in words.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        client = Client(cluster, timeout=10, set_as_default=False)
        client.wait_for_workers(1, timeout=60)
    except (OSError, ValueError) as error:
        raise UserError(
            f"No Dask scheduler with workers answers at {cluster}. Start them first."
        ) from error
    return client


def _kill(executor: Executor) -> None:
    executor.shutdown(kill_workers=True)  # type: ignore[call-arg]
