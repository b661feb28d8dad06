"""Start the processes that run models: on this machine at low priority, or on a Dask cluster."""

import atexit
import ctypes
import os
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

import loky

from cfvqa_core.base.errors import UserError

MAX_LOCAL_WORKERS = 2  # each holds its own copy of the model
IDLE_SECONDS = 900
# Held by whatever a worker runs: a cluster's workers may have threads, and models keep state.
ONE_AT_A_TIME = threading.Lock()


Given = TypeVar("Given")
Result = TypeVar("Result")


class Workers:
    """An executor, replaced if one of its processes dies."""

    def __init__(self, start: Callable[[], Executor], count: int) -> None:
        self._start, self.count = start, count
        self.executor = start()

    def run(self, call: Callable[..., Result], *arguments: object) -> Result:
        """Run a function of `calls` in a worker, and wait for it."""
        executor = self.executor
        try:
            return executor.submit(call, *arguments).result()
        except BrokenExecutor as error:
            if self.executor is executor:
                self.executor = self._start()
            raise UserError(
                "A model's process stopped, most likely for lack of memory. "
                "Close other programs and try again; finished work is kept."
            ) from error

    def map(self, work: Callable[[Given], Result], given: Iterable[Given]) -> Iterator[Result]:
        """Do `work`, which calls `run`, in enough threads to keep every worker busy."""
        threads = ThreadPoolExecutor(self.count * 2)
        try:
            yield from threads.map(work, given)
        finally:
            threads.shutdown(wait=False, cancel_futures=True)


def local_workers(count: int | None = None) -> Workers:
    """Processes start on first use, share the cores evenly, and exit when long idle."""
    cores = loky.cpu_count(only_physical_cores=True)
    count = count or min(cores, MAX_LOCAL_WORKERS)
    threads = str(max(1, cores // count))
    environment = {
        **dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), threads),
        "TOKENIZERS_PARALLELISM": "false",
        # Otherwise loky takes a loaded model for a leak, and restarts the worker.
        "LOKY_MAX_MEMORY_LEAK_SIZE": "1e15",
    }

    def start() -> Executor:
        executor: Executor = loky.ProcessPoolExecutor(
            count,
            timeout=IDLE_SECONDS,
            initializer=_start_worker,
            initargs=(os.getpid(),),
            env=environment,
        )
        # Keep the queue until exit. Otherwise a daemon thread of loky's may be the one to free its
        # semaphores, and Python warns of a leak if it exits halfway through that.
        atexit.register(executor._call_queue.close)  # type: ignore[attr-defined]
        return executor

    return Workers(start, count)


@contextmanager
def start_workers(cluster: str | None = None, count: int | None = None) -> Iterator[Workers]:
    """Local workers, or those of the Dask scheduler at the address `cluster`."""
    if not cluster:
        workers = local_workers(count)
        try:
            yield workers
        finally:
            workers.executor.shutdown(kill_workers=True)  # type: ignore[call-arg]
        return
    try:
        from distributed import Client
    except ImportError:
        raise UserError(
            'A cluster needs Dask. Install it with `pip install ".[cluster]"`.'
        ) from None
    try:
        client = Client(cluster, timeout=10, set_as_default=False)
        client.wait_for_workers(1, timeout=60)
    except (OSError, ValueError) as error:
        raise UserError(
            f"No Dask scheduler with workers answers at {cluster}. Start them first."
        ) from error
    with client:
        yield Workers(partial(client.get_executor, pure=False), len(client.nthreads()))


def _start_worker(parent: int) -> None:
    import cv2
    from tqdm import tqdm

    cv2.setNumThreads(1)
    # A download's bar would otherwise make a semaphore, which Python warns of once the worker ends.
    tqdm.set_lock(threading.RLock())
    if hasattr(os, "nice"):
        os.nice(3)
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "mallopt"):
        # Otherwise glibc hands each layer's buffers back to the kernel, which has to zero them again.
        libc.mallopt(-1, 256 << 20)  # M_TRIM_THRESHOLD
        libc.mallopt(-3, 32 << 20)  # M_MMAP_THRESHOLD
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()


def _exit_with(parent: int) -> None:
    """A killed build must not leave gigabytes of workers behind."""
    while os.getppid() == parent or sys.platform == "win32":
        time.sleep(1)
    os._exit(1)
