import shutil
import subprocess
import sys
from collections import Counter

import psutil
import pytest
from blocks import BASE, CHANGE, GROUPS, with_blocks
from fakes import QUESTIONS
from harness import CFVQA, cfvqa, free_port, wait_until

from cfvqa_core import UserError
from cfvqa_core.authoring.audit import audit
from cfvqa_core.base.workspace import SAMPLE
from cfvqa_core.datasets.dataset import open_dataset
from cfvqa_core.datasets.images import decode
from cfvqa_core.models.vqa.catalogue import load_vqa
from cfvqa_core.study.frozen import open_study, read_study, study_names
from cfvqa_core.study.settings import parse_settings


def check_protocol(study):
    everything, pool = list(study.by_id.values()), study.episodes.pool
    assert len(pool) == study.settings.pool and abs(sum(2 * each.outcome - 1 for each in pool)) <= 1
    assert len(study.episodes.practice) == 2
    study.check_images()
    for episode in everything:
        for examples in episode.examples.values():
            shown = [panel.image for panel in (episode.original, *examples, episode.test)]
            assert len(set(shown)) == len(shown) in (2, 4)
        others = [panel for other in everything if other is not episode for panel in other.panels]
        assert episode.test.source not in {panel.source for panel in others}
        if episode.tested_box:
            assert episode.truth is None and episode.outcome == (
                episode.test.answer != episode.original.answer
            )
        else:
            assert episode.outcome == (episode.test.answer == episode.truth)


def test_a_correctness_study_follows_the_protocol(build, blocks):
    study, model = build(groups=[*GROUPS, "CF-HAT", "CF-Occl"]), load_vqa(BASE["model"])
    check_protocol(study)
    truth = {item.image: item.answer for item in open_dataset(blocks, "blocks").items}
    for episode in study.by_id.values():
        assert all(
            truth[panel.source] != truth[episode.original.source]
            for panel in episode.examples["CF-AltImg"]
        )
        assert all(
            panel.question != episode.test.question for panel in episode.examples["CG-RandIQ"]
        )
        assert [panel.answer for panel in episode.examples["CF-HAT"]] == [
            episode.original.answer,
            "white",
        ]
        for panel in episode.panels:
            assert (
                model.answer(decode(study.image_path(panel.image).read_bytes()), "").answer
                == panel.answer
            )
    assert audit(study).example_changes["CF-HAT"] == (0, 10)
    assert Counter(each.test.question for each in study.by_id.values()) == dict.fromkeys(
        QUESTIONS, 4
    )


def test_the_seed_alone_sets_the_draw(build):
    def draw(study):
        return [(each.original, each.test) for each in study.by_id.values()]

    first = build()
    assert build().episodes == first.episodes
    assert draw(build(groups=["CG-NoExp"])) == draw(first) != draw(build(seed=1))


@pytest.mark.parametrize("task", [{}, CHANGE | {"pool": 6}])
def test_dropped_episodes_are_replaced(build, task):
    first = build(**task)
    dropped = first.episodes.pool[0].id
    second = build(**task, dropped=[dropped])
    check_protocol(second)
    assert dropped not in second.by_id
    assert len(set(first.by_id) & set(second.by_id)) >= len(first.by_id) / 2
    with pytest.raises(UserError, match=f"dropped has '{dropped[:-1]}', which is no"):
        build(**task, dropped=[dropped, dropped[:-1]])


def test_an_answer_change_study_says_when_a_box_falls_short(build):
    study = build(**CHANGE, pool=6)
    check_protocol(study)
    assert study.manifest.attention == "human"
    assert sum(each.outcome for each in study.episodes.pool) == 3
    warnings = " ".join(audit(study).warnings)
    assert "6 episodes are too few to balance by box" in warnings
    assert "too few cases to balance the min box" in warnings
    again = study.settings_without([study.episodes.pool[0].id])
    assert (again.attention, again.inpainter) == ("human", "telea")
    assert build(**CHANGE, pool=15, screening=1).manifest.attention == "occlusion"


@pytest.mark.parametrize("seed", range(3))
def test_each_tested_box_is_balanced(build, seed):
    study = build(**CHANGE, pool=12, attention="random", screening=20, seed=seed)
    assert all(abs(box.true - box.false) <= 1 for box in audit(study).boxes)
    assert "balance by box" not in " ".join(audit(study).warnings)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"pool": 60}, "at least 65 images, and blocks has 48"),
        ({"pool": 40}, "need 42 tests, and blocks can give|gave"),
        ({"groups": ["CF-Grad"]}, "Use CF-Occl instead"),
        (
            CHANGE | {"attention": "human", "pool": 20},
            "at least 22 of blocks's images, and 16 have one",
        ),
        ({"inpainter": "lama"}, "no inpainter 'lama'"),
        ({"dataset": "block"}, "Choose from blocks, sample"),
    ],
)
def test_what_cannot_be_built_is_said_with_numbers(build, blocks, given, message):
    with pytest.raises(UserError, match=message):
        build(**given)
    assert not study_names(blocks)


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
    process = subprocess.Popen([*CFVQA, "build", toml(other), "--workspace", other.root])
    wait_until(lambda: len(calls(record)) > 25)
    children = psutil.Process(process.pid).children()
    process.kill()
    process.wait()
    wait_until(
        lambda: not any(each.is_running() and each.status() != "zombie" for each in children)
    )
    assert not study_names(other)
    before = len(calls(record))
    cfvqa(other, "build", toml(other))
    assert open_study(other, "s").episodes == expected.episodes
    assert not {call for _, call in calls(record)[:8]} <= {
        call for _, call in calls(record)[before:]
    }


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


@pytest.mark.parametrize("name", ["demo-correctness", "demo-answer-change"])
def test_the_shipped_studies_follow_the_protocol(name):
    study = read_study(SAMPLE / "studies" / name)
    check_protocol(study)
    assert "blip" in study.manifest.model["name"] and study.manifest.inpainter["name"] == "builtin"
    assert all(abs(box.true - box.false) <= 1 for box in audit(study).boxes)
    assert not any("human" in label for label in study.labels.values())
