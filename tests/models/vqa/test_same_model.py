"""A cached answer is used only for the model that gave it."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from fakes import block_image

from cfvqa_core import UserError
from cfvqa_core.base.hashes import digest
from cfvqa_core.datasets.images import encode
from cfvqa_core.models.vqa import cached
from cfvqa_core.models.vqa.cached import CachedModel
from cfvqa_core.models.vqa.catalogue import describe_model
from cfvqa_core.models.workers import Workers

IMAGE = encode(block_image(0)[0])
QUESTIONS = [f"What is {number}?" for number in range(97)] + [f"How many {n}?" for n in range(3)]
# Its file and its helper are seen to be read. The variables stand for weights that are not.
SOURCE = """
import os, pathlib
from checkpoint_helper import FIRST

HERE = pathlib.Path(__file__).parent
WEIGHTS = (HERE / os.environ.get("WEIGHTS", "a.txt")).read_text()
COUNT = os.environ.get("COUNT", "2")
CONFIDENCE = float(os.environ.get("CONFIDENCE", 0.9))

def answer(image, question):
    if os.environ.get("DOWN"):
        raise ConnectionError
    with (HERE / "calls").open("a") as calls:
        calls.write("x")
    special = {"What is 0?": FIRST, "What is 1?": WEIGHTS}
    return special.get(question, COUNT if "many" in question else "red"), CONFIDENCE
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "checkpoint.py").write_text(SOURCE)
    (tmp_path / "checkpoint_helper.py").write_text("FIRST = 'cat'")
    (tmp_path / "a.txt").write_text("old")
    monkeypatch.syspath_prepend(tmp_path)
    yield tmp_path
    for name in ("checkpoint", "checkpoint_helper"):
        sys.modules.pop(name, None)


@pytest.fixture
def lasting_worker():
    """In this process, so that it sees the test's variables."""
    with ThreadPoolExecutor(1) as executor:
        yield Workers(lambda: executor, 1)


@pytest.fixture
def new_model(folder, workspace, lasting_worker):
    def make(model="checkpoint:answer", revision=""):
        return CachedModel(workspace, lasting_worker, describe_model(model, revision))

    return make


@pytest.fixture
def run(new_model, folder):
    """Asks every question, as one command would. Gives the answers, and the calls that it took."""

    def ask(**options):
        (folder / "calls").write_text("")
        answers = new_model(**options).answers(IMAGE, QUESTIONS)
        return answers, len((folder / "calls").read_text())

    return ask


def test_an_unchanged_function_is_asked_only_a_sample(run):
    answers, calls = run()
    assert calls == 100
    assert run() == (answers, 20)


def test_an_unchanged_function_keeps_its_released_revision(folder):
    assert describe_model("checkpoint:answer").revision == digest(SOURCE.encode(), length=16)


def test_a_weights_file_that_changes_one_answer_is_noticed(run, folder):
    run()
    weights = folder / "a.txt"
    before = weights.stat()
    weights.write_text("new")
    os.utime(weights, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert run()[0][1].answer == "new"


def test_a_weights_file_that_is_written_again_unchanged_is_the_same_model(run, folder):
    run()
    (folder / "a.txt").write_text("old")
    assert run()[1] == 20


def test_another_weights_file_is_noticed(run, folder, monkeypatch):
    run()
    (folder / "b.txt").write_text("new")
    monkeypatch.setenv("WEIGHTS", "b.txt")
    assert run()[0][1].answer == "new"


def test_new_weights_that_python_does_not_open_are_noticed_beside_the_module(run, folder):
    (folder / "model.onnx").write_text("old")
    run()
    (folder / "model.onnx").write_text("new")
    assert run()[1] > 100


def test_a_change_in_a_module_that_the_function_imports_is_noticed(run, folder):
    run()
    (folder / "checkpoint_helper.py").write_text("FIRST = 'horse'")
    assert run()[0][0].answer == "horse"


def test_an_unseen_change_to_one_rare_kind_of_question_is_noticed(run, monkeypatch):
    run()
    monkeypatch.setenv("COUNT", "3")
    assert [said.answer for said in run()[0][-3:]] == ["3"] * 3


def test_an_unseen_change_to_confidences_alone_is_noticed(run, monkeypatch):
    run()
    monkeypatch.setenv("CONFIDENCE", "0.85")
    assert {said.confidence for said in run()[0]} == {0.85}


def test_a_stated_revision_is_believed_without_asking(run):
    answers, _ = run(revision="run-17")
    assert run(revision="run-17") == (answers, 0)


def test_another_stated_revision_is_another_model(run, monkeypatch):
    run(revision="run-17")
    monkeypatch.setenv("COUNT", "3")
    assert run(revision="run-18")[0][-1].answer == "3"


def test_a_model_that_was_down_for_a_run_keeps_its_answers(run, monkeypatch):
    run()
    with monkeypatch.context() as patch, pytest.raises(UserError, match="ConnectionError"):
        patch.setenv("DOWN", "1")
        run()
    assert run()[1] == 20


def test_a_model_that_is_held_for_long_is_checked_again(new_model, folder, monkeypatch):
    model = new_model()
    model.answer(IMAGE, "What is 1?")
    (folder / "a.txt").write_text("new")
    monkeypatch.setattr(cached, "TRUST_SECONDS", -1)
    assert model.answer(IMAGE, "What is 1?").answer == "new"


def test_a_page_in_steady_use_asks_again_after_a_few_minutes(
    folder, workspace, lasting_worker, monkeypatch
):
    now = [0]
    monkeypatch.setattr(cached, "time", SimpleNamespace(time=lambda: now[0]))
    model = CachedModel(workspace, lasting_worker, describe_model("checkpoint:answer"), "viewer")
    model.answer(IMAGE, "What is 1?")
    (folder / "a.txt").write_text("new")
    said = []
    for _ in range(3):
        now[0] += 0.4 * cached.TRUST_SECONDS
        said.append(model.answer(IMAGE, "What is 1?").answer)
    assert said == ["old", "old", "new"]


def test_a_wholly_damaged_cache_is_computed_again(run, workspace):
    answers, _ = run()
    for path in workspace.cache.glob("*/*/*"):
        path.write_bytes(path.read_bytes()[:40])
    assert run() == (answers, 100)


def test_two_closures_that_differ_in_one_answer_are_two_models(run):
    def checkpoint(odd_one):
        return lambda image, question: "blue" if question == odd_one else "red"

    run(model=checkpoint(None))
    assert run(model=checkpoint("What is 50?"))[0][50].answer == "blue"


def test_an_unchanged_callable_is_asked_only_a_sample(run, folder):
    def counted(image, question):
        with (folder / "calls").open("a") as calls:
            calls.write("x")
        return "red"

    assert [run(model=counted)[1] for _ in range(2)] == [100, 20]


def test_a_worker_with_other_code_is_not_asked(new_model, folder):
    model = new_model()
    (folder / "checkpoint.py").write_text(SOURCE + "# edited")
    with pytest.raises(UserError, match="other code"):
        model.answer(IMAGE, "Which?")
