import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from fakes import block_image, hold_memory
from harness import wait_until

from cfvqa_core.datasets.images import encode
from cfvqa_core.models.vqa.cached import CachedModel
from cfvqa_core.models.vqa.catalogue import describe_model
from cfvqa_core.models.workers import TimeLimitPassed, WorkerStopped, start_workers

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


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no niceness")
def test_a_worker_yields_to_the_server_but_is_not_last_in_line(workers):
    assert 0 < workers.run(os.nice, 0) - os.nice(0) <= 5


def test_a_call_that_kills_its_worker_fails_and_the_next_one_runs():
    with start_workers(count=1) as workers:
        with pytest.raises(WorkerStopped):
            workers.run(os._exit, 3)
        assert workers.run(abs, -1) == 1


def test_a_call_that_is_ended_with_one_that_hangs_is_run_again():
    with start_workers(count=2) as workers, ThreadPoolExecutor() as threads:
        bystander = threads.submit(workers.run, time.sleep, 0.5)
        with pytest.raises(TimeLimitPassed):
            workers.run(time.sleep, 60, seconds=0.2)
        assert bystander.result() is None


def test_a_model_on_a_gpu_is_held_by_one_worker():
    with start_workers(count=2) as workers:
        assert (workers.for_gpu().count, workers.for_gpu()) == (1, workers.for_gpu())


@pytest.fixture
def cluster(monkeypatch):
    """A scheduler and one worker, in this process."""
    from distributed import LocalCluster

    monkeypatch.setattr("cfvqa_core.models.workers.CLUSTER_POLL_SECONDS", 0.05)
    monkeypatch.setattr("cfvqa_core.models.workers.EMPTY_CLUSTER_SECONDS", 0.2)
    local = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None}
    with LocalCluster(n_workers=1, processes=False, **local) as started:
        yield started


def test_a_cluster_whose_workers_have_all_died_says_so(cluster):
    with start_workers(cluster.scheduler_address) as workers:
        cluster.scale(0)
        wait_until(lambda: not cluster.scheduler.workers)
        with pytest.raises(WorkerStopped, match="workers have all stopped"):
            workers.run(os.getpid)


def test_a_call_on_a_cluster_has_its_time_limit(cluster):
    with start_workers(cluster.scheduler_address) as workers, pytest.raises(TimeLimitPassed):
        workers.run(time.sleep, 1, seconds=0.05)


def test_a_callable_that_cannot_be_pickled_works_beside_a_cluster(cluster, workspace):
    lock = threading.Lock()
    info = describe_model(lambda image, question: f"{lock.locked()}")
    with start_workers(cluster.scheduler_address) as workers:
        said = CachedModel(workspace, workers, info).answer(encode(block_image(0)[0]), "Locked?")
    assert said.answer == "False"
