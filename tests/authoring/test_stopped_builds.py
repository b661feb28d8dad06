import shutil
import subprocess
import sys
from collections import Counter

import psutil
from blocks import BASE, with_blocks
from harness import CFVQA, cfvqa, free_port, wait_until

from cfvqa_core.participation.log.identity import open_study
from cfvqa_core.study.frozen import study_names
from cfvqa_core.study.settings import parse_settings


def toml(workspace, **given):
    path = workspace.root / "study.toml"
    path.write_text(parse_settings(BASE | given).to_toml())
    return path


def calls(path):
    return [line.split() for line in path.read_text().splitlines()] if path.exists() else []


def test_a_killed_build_resumes_to_the_same_study(build, blocks, tmp_path, monkeypatch):
    expected, other = build(), with_blocks(tmp_path / "other")
    shutil.copytree(blocks.index, other.index)  # spares the new workers the embedder
    monkeypatch.setenv("FAKE_CALLS", str(record := tmp_path / "calls"))
    settings = toml(other, revision="1")  # or a sample would be asked again, to check the weights
    process = subprocess.Popen([*CFVQA, "build", settings, "--workspace", other.root])
    wait_until(lambda: len(calls(record)) > 25)
    children = psutil.Process(process.pid).children()
    process.kill()
    process.wait()
    wait_until(
        lambda: not any(each.is_running() and each.status() != "zombie" for each in children)
    )
    assert not study_names(other)
    before = len(calls(record))
    cfvqa(other, "build", settings)
    assert open_study(other, "s").episodes == expected.episodes
    asked = [call for _, call in calls(record)]
    asked_again = set(asked[:before]) & set(asked[before:])
    # Only what was on its way is lost: a few calls, each for up to three questions.
    assert before < len(asked) and asked_again <= set(asked[before - 12 : before])


def test_a_terminated_build_stops_quietly(blocks, tmp_path, monkeypatch):
    monkeypatch.setenv("FAKE_CALLS", str(record := tmp_path / "calls"))
    command = [*CFVQA, "build", toml(blocks), "--workspace", blocks.root]
    process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
    wait_until(lambda: calls(record))
    process.terminate()
    errors = process.communicate(timeout=60)[1]
    assert "Warning" not in errors and "Traceback" not in errors, errors
    assert process.returncode == 143 and not study_names(blocks)


def test_a_cluster_builds_the_same_study_even_if_a_worker_is_killed(build, tmp_path, monkeypatch):
    expected, other, port = build(), with_blocks(tmp_path / "other"), free_port()
    monkeypatch.setenv("FAKE_CALLS", str(record := tmp_path / "calls"))
    dask, address = [sys.executable, "-m", "dask"], f"tcp://127.0.0.1:{port}"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    quiet = {"stderr": subprocess.DEVNULL, "cwd": tmp_path}
    cluster = [subprocess.Popen([*dask, "scheduler", "--port", str(port), *local], **quiet)]
    cluster += [
        subprocess.Popen(
            [*dask, "worker", address, "--nthreads", "1", "--no-nanny", *local], **quiet
        )
        for _ in range(2)
    ]
    try:
        building = subprocess.Popen(
            [*CFVQA, "build", toml(other), "--cluster", address, "--workspace", other.root]
        )
        cluster.append(building)
        wait_until(lambda: Counter(pid for pid, _ in calls(record))[str(cluster[1].pid)] > 8)
        cluster[1].kill()
        assert building.wait(120) == 0
    finally:
        for process in cluster:
            process.kill()
            process.wait()
    assert {int(pid) for pid, _ in calls(record)} == {cluster[1].pid, cluster[2].pid}
    assert open_study(other, "s").episodes == expected.episodes
