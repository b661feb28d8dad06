import os
import subprocess
import sys

from fakes import hold_memory

from cfvqa_core.models.workers import start_workers

# The thread that feeds the workers outlives the executor, and is still at work when Python exits.
SLOW_FEEDER = """
import os, threading, time
from multiprocessing.connection import Connection
from loky.backend import resource_tracker
from cfvqa_core.models.workers import start_workers

def slow(call, seconds):
    def slowed(*arguments):
        time.sleep(seconds if threading.current_thread().name == "QueueFeederThread" else 0)
        return call(*arguments)
    return slowed

Connection.close = slow(Connection.close, 0.1)
resource_tracker.unregister = slow(resource_tracker.unregister, 5)
with start_workers(count=1) as workers:
    workers.run(os.getpid)
time.sleep(0.5)
"""


def test_a_worker_that_loads_a_model_is_kept():
    with start_workers(count=1) as workers:
        first = workers.run(os.getpid)
        workers.run(hold_memory, 400 << 20)
        assert workers.run(os.getpid) == first


def test_exit_is_silent_however_slow_the_feeding_thread():
    done = subprocess.run(
        [sys.executable, "-c", SLOW_FEEDER],
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )
    assert (done.returncode, done.stderr) == (0, "")
