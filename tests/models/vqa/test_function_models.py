"""Models that are the user's own code, in every form, and when they misbehave."""

import json
import sys
import threading
from functools import partial

import numpy as np
import pytest
from fakes import block_image, block_model

from cfvqa_core import UserError, load_vqa
from cfvqa_core.datasets.images import encode
from cfvqa_core.models.vqa.answer import Answer, ModelError, about_image
from cfvqa_core.models.vqa.cached import CachedModel
from cfvqa_core.models.vqa.catalogue import describe_model
from cfvqa_core.models.vqa.kinds import is_function
from cfvqa_core.models.workers import start_workers

IMAGE = block_image(0)[0]
FILE = encode(IMAGE)
UNRULY = """
import os, sys, time

def answer(image, question):
    print("thinking")
    if question == "Hang?":
        time.sleep(600)
    if question == "Crash?":
        os._exit(3)
    return "red"
"""


class Network:
    def __init__(self):
        self.lock = threading.Lock()  # cannot be pickled

    def __call__(self, image, question):
        return block_model(image, question)

    def predict(self, image, question):
        return self(image, question)


def closure(colour):
    return lambda image, question: (colour, 0.9)


def typed_at_a_prompt():
    names = {"__name__": "__main__"}
    exec("def answer(image, question): return 'red', 0.9", names)
    return names["answer"]


CALLABLES = {
    "function": block_model,
    "closure": closure("red"),
    "object": Network(),
    "method": Network().predict,
    "partial": partial(lambda colour, image, question: (colour, 0.9), "red"),
    "no source": typed_at_a_prompt(),
    "loaded": load_vqa(closure("red")),
    "loaded by name": load_vqa("fakes:block_model"),
    "a loaded model's method": load_vqa(block_model).answer,
}


@pytest.fixture(params=CALLABLES)
def given(request):
    return CALLABLES[request.param]


def test_any_callable_loads(given):
    assert load_vqa(given).answer(IMAGE, "Which?") == Answer("red", 0.9)


def test_any_callable_answers_through_workers(given, workspace, workers):
    model = CachedModel(workspace, workers, describe_model(given))
    assert model.answer(FILE, "Which?") == Answer("red", 0.9)


def test_any_callable_is_recorded_as_json_under_a_name_that_no_page_will_run(given):
    record = describe_model(given, precision="fast").record()
    assert json.loads(json.dumps(record)) == record
    assert (record["kind"], record["precision"]) == ("function", "exact")
    assert is_function(record["name"])


def test_an_objects_name_does_not_stand_for_the_object():
    with pytest.raises(UserError, match="Pass the object again"):
        describe_model(describe_model(Network()).name)


def test_a_function_takes_a_revision_after_an_at_sign():
    assert is_function("fakes:block_model@run-17")
    assert describe_model("fakes:block_model@run-17") == describe_model(
        "fakes:block_model", "run-17"
    )


@pytest.mark.parametrize(
    "result", [("red", np.float32(0.5)), ["red", np.array(0.5)], (np.str_(" red\n"), 0.5)]
)
def test_numpys_text_and_numbers_are_taken(result):
    assert load_vqa(lambda *_: result).answer(IMAGE, "Which?") == Answer("red", 0.5)


@pytest.mark.parametrize(
    ("result", "said"),
    [
        ("Yes, it is.\nI see it.", Answer("Yes, it is.\nI see it.")),
        ("r\udce9d", Answer("r\N{REPLACEMENT CHARACTER}d")),
        (None, Answer("", None, "empty")),
        ((" ", 0.9), Answer("", None, "empty")),
        ("<think>hm</think>", Answer("<think>hm</think>", None, "empty")),
        pytest.param("x" * 1_000_000, Answer("x" * 200_000, None, "too-long"), id="endless"),
    ],
)
def test_any_text_is_a_reply_and_none_is_a_failed_one(result, said, workspace, workers):
    model = CachedModel(workspace, workers, describe_model(lambda *_: result, "1"))
    assert (model.answer(FILE, "Which?"), model.answer(FILE, "Which?")) == (said, said)
    assert model.requests == 1


def test_a_function_that_is_asked_with_no_picture_gets_none(workspace, workers):
    model = CachedModel(workspace, workers, describe_model(lambda *given: repr(given)))
    assert model.answer(None, "Same?").answer == "(None, 'Same?')"


def raises(*_):
    raise RuntimeError("broken " * 100_000)


@pytest.mark.parametrize(
    ("function", "said"),
    [
        (raises, r"raised RuntimeError\('broken .* at line \d+ of test_function_models.py"),
        (lambda *_: sys.exit(0), "exited with 0"),
        (lambda image: "red", r"when called with \(image, question\)"),
        (lambda *_: np.zeros((500, 500)), "returned array"),
        (lambda *_: ("red", np.array([0.1, 0.9])), "confidence from 0 to 1"),
        (lambda *_: ("red", float("nan")), "confidence from 0 to 1"),
        (lambda *_: ("red", 90), "confidence from 0 to 1"),
    ],
)
def test_a_bad_result_names_the_item_and_is_not_cached(function, said, workspace, workers):
    model = CachedModel(workspace, workers, describe_model(function, "1"))
    with pytest.raises(ModelError, match=said) as caught, about_image("7.jpg"):
        model.answer(FILE, "Which?")
    text = str(caught.value)
    assert "7.jpg" in text and "'Which?'" in text and len(text.encode()) < 600
    assert not workspace.cache.exists()


def test_answers_from_before_a_failure_are_kept(workspace, workers):
    asked = []

    def fails_on_the_second(image, question):
        asked.append(question)
        return 1 / 0 if question == "Second?" else "red"

    model = CachedModel(workspace, workers, describe_model(fails_on_the_second))
    with pytest.raises(ModelError, match="Second"):
        model.answers(FILE, ["First?", "Second?"])
    assert model.answer(FILE, "First?").answer == "red"
    assert asked == ["First?", "Second?"]


def test_a_callable_that_hangs_is_given_up_on(workspace, workers, monkeypatch):
    monkeypatch.setenv("CFVQA_MODEL_TIMEOUT", "0.1")
    released = threading.Event()
    model = CachedModel(workspace, workers, describe_model(lambda *_: released.wait()))
    with pytest.raises(ModelError, match=r"no answer within 0\.1 seconds"):
        model.answer(FILE, "Which?")
    released.set()


@pytest.fixture
def unruly(tmp_path, workspace, monkeypatch, capfd):
    (tmp_path / "unruly.py").write_text(UNRULY)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONUNBUFFERED", "1")
    with start_workers(count=1) as own:
        model = CachedModel(workspace, own, describe_model("unruly:answer"))
        model.answer(FILE, "First?")
        yield model


def test_a_worker_that_hangs_is_replaced(unruly, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ModelError, match=r"'Hang\?'.*no answer"):
        patch.setenv("CFVQA_MODEL_TIMEOUT", "0.1")
        patch.setattr("cfvqa_core.models.vqa.requests.Runner._load_once", lambda *_: 0)
        unruly.answer(FILE, "Hang?")
    assert unruly.answer(FILE, "Next?").answer == "red"


def test_a_function_that_ends_its_process_is_named_with_the_question(unruly):
    with pytest.raises(
        UserError, match=r"unruly:answer stopped at about 'Crash\?'.*process stopped"
    ):
        unruly.answer(FILE, "Crash?")


def test_what_a_function_prints_stays_out_of_a_commands_output(unruly, capfd):
    unruly.answer(FILE, "Next?")
    printed = capfd.readouterr()
    assert printed.out == "" and "thinking" in printed.err


def test_a_module_that_exits_as_it_is_imported_says_so(tmp_path, monkeypatch):
    (tmp_path / "parses_arguments.py").write_text("raise SystemExit(2)")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(UserError, match=r"could not be imported: SystemExit\(2\)"):
        load_vqa("parses_arguments:answer")
