import numpy as np
import pytest
from blocks import BASE, CHANGE

from cfvqa_core import UserError
from cfvqa_core.api.builds import run_build
from cfvqa_core.datasets.images import decode
from cfvqa_core.jobs.builds import start_build
from cfvqa_core.models.workers import start_workers
from cfvqa_core.study.frozen import study_names
from cfvqa_core.study.settings import parse_settings


def ours(function, control="CG-NoExp"):
    own = [{"code": "Ours", "label": "Our saliency", "explain": f"explaining:{function}"}]
    return {"groups": [control, "Ours"], "own_groups": own, "pool": 4}


def pixels(study, name):
    return np.asarray(decode(study.image_path(name).read_bytes()), int)


@pytest.mark.parametrize(
    "task", [ours("picture_and_words"), CHANGE | ours("picture_and_words", "Baseline")]
)
def test_the_function_is_given_the_original_and_its_examples_are_frozen(build, task):
    study = build(**task)
    study.check_images()
    assert study.labels["Ours"] == "Our saliency"
    for episode in study.by_id.values():
        original, (pair, words) = episode.original, episode.notes["Ours"]
        assert pair.text == f"{original.question} {original.answer}"
        assert np.abs(255 - pixels(study, pair.image) - pixels(study, original.image)).mean() < 2
        assert (words.image, words.text) == (None, "<b>Look</b> at the block.")


def test_one_array_is_one_picture(build):
    study = build(**ours("picture"))
    ((note,),) = study.episodes.pool[0].notes.values()
    assert pixels(study, note.image).shape == (90, 120, 3) and not note.text


@pytest.mark.parametrize(
    ("function", "message"),
    [
        ("absent", "explaining:absent could not be imported"),
        ("too_many", r"Ours, on \d+.png and .*gave 3 examples"),
        ("a_number", "gave 0.5. An example is"),
        ("a_book", "499,999 characters"),
        ("raw_scores", "an array that is no picture"),
        ("raising", r"Ours, on \d+.png and .*layer4"),
        ("leaving", "SystemExit"),
    ],
)
def test_a_function_that_misbehaves_is_named(build, blocks, function, message):
    with pytest.raises(UserError, match=message):
        build(**ours(function))
    assert not study_names(blocks)


def test_a_page_cannot_run_it(workspace):
    with pytest.raises(UserError, match="command line"):
        start_build(workspace, parse_settings({"name": "s", "dataset": "sample"} | ours("picture")))


def test_a_function_that_hangs_is_given_up_on(build, blocks, monkeypatch):
    build(pool=4, revision="1")  # so that the model's answers need not come within the short limit
    monkeypatch.setenv("CFVQA_MODEL_TIMEOUT", "1")
    settings = parse_settings(BASE | ours("hanging") | {"revision": "1"})
    # Workers of its own, as every real build has: calls still under way would hold up shared ones.
    with (
        start_workers() as own,
        pytest.raises(UserError, match="explaining:hanging took over 5 seconds"),
    ):
        run_build(blocks, settings, own)
