"""Set up a local worker's process."""

import ctypes
import os
import sys
import threading
import time
from contextlib import suppress

# Against one busy program, Linux leaves a worker a third of a core at 3, and a seventieth at 19.
NICENESS = 3
_STDOUT, _STDERR = 1, 2


def environment(threads: int) -> dict[str, str]:
    thread_limits = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")
    return {
        **dict.fromkeys(thread_limits, str(threads)),
        # On a busy machine a thread's partner may not be running, so wait for it only briefly.
        "GOMP_SPINCOUNT": "10000",
        "KMP_BLOCKTIME": "1",  # the same for Intel's and LLVM's OpenMP, in milliseconds
        "TOKENIZERS_PARALLELISM": "false",
        # Otherwise loky takes a loaded model for a leak, and restarts the worker.
        "LOKY_MAX_MEMORY_LEAK_SIZE": "1e15",
    }


def prepare(parent: int) -> None:
    import cv2
    from tqdm import tqdm

    cv2.setNumThreads(1)
    # A download's bar would otherwise make a semaphore, which Python warns of once the worker ends.
    tqdm.set_lock(threading.RLock())
    with suppress(OSError):
        os.dup2(_STDERR, _STDOUT)  # what a model prints must not end up in a command's JSON
    _yield_to_the_server()
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "mallopt"):
        # Otherwise glibc hands each layer's buffers back to the kernel, which has to zero them again.
        libc.mallopt(-1, 256 << 20)  # M_TRIM_THRESHOLD
        libc.mallopt(-3, 32 << 20)  # M_MMAP_THRESHOLD
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()


def _yield_to_the_server() -> None:
    """Windows is left alone: any lower priority there runs only when nothing else wants to."""
    if sys.platform != "win32":
        os.nice(NICENESS)
    if sys.platform == "linux":
        # A batch process keeps its share, but never takes a core from another as it wakes.
        with suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


def _exit_with(parent: int) -> None:
    """A killed build must not leave gigabytes of workers behind."""
    while os.getppid() == parent or sys.platform == "win32":
        time.sleep(1)
    os._exit(1)
