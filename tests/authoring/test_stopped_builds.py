import subprocess
from collections import Counter

import psutil
from blocks import BASE, with_blocks
from harness import CFVQA, cfvqa, dask_cluster, wait_until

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
    monkeypatch.setenv("FAKE_CALLS", str(record := tmp_path / "calls"))
    settings = toml(other)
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
    expected, other = build(), with_blocks(tmp_path / "other")
    monkeypatch.setenv("FAKE_CALLS", str(record := tmp_path / "calls"))
    with dask_cluster(tmp_path) as (address, (first, second)):
        command = [*CFVQA, "build", toml(other), "--cluster", address, "--workspace", other.root]
        building = subprocess.Popen(command)
        try:
            wait_until(lambda: Counter(pid for pid, _ in calls(record))[str(first.pid)] > 8)
            first.kill()
            assert building.wait(120) == 0
        finally:
            building.kill()
            building.wait()
    assert {int(pid) for pid, _ in calls(record)} == {first.pid, second.pid}
    assert open_study(other, "s").episodes == expected.episodes
