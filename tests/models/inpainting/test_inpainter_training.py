import numpy as np
import pytest
from harness import cfvqa
from safetensors.numpy import load_file

from cfvqa_core import load_inpainter
from cfvqa_core.base.workspace import SAMPLE
from cfvqa_core.datasets.images import load_image
from cfvqa_core.models.inpainting import training
from cfvqa_core.models.inpainting.training import random_hole

PHOTOS = sorted((SAMPLE / "images").iterdir())[:3]


def test_training_resumes_to_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(training, "BATCH", 2)
    photos, recipe = [load_image(path) for path in PHOTOS], training.Recipe(0.4, 0.01, 1e-3)
    whole, stopped = tmp_path / "whole.safetensors", tmp_path / "stopped.safetensors"
    training.train(photos, whole, 2, recipe)
    training.train(photos, stopped, 1, recipe)
    halfway = load_file(stopped)
    training.train(photos, stopped, 2, recipe)
    expected, resumed = load_file(whole), load_file(stopped)
    assert all(np.allclose(values, resumed[name]) for name, values in expected.items())
    assert any((values != halfway[name]).any() for name, values in expected.items())


def test_the_command_trains_weights_of_their_own_revision(workspace, tmp_path):
    for path in PHOTOS:
        (tmp_path / path.name).write_bytes(path.read_bytes())
    tuned = tmp_path / "tuned.safetensors"
    cfvqa(
        workspace, "train-inpainter", tmp_path, "--out", tuned, "--steps", 1, "--start", "builtin"
    )
    ours, shipped = load_inpainter(str(tuned)).info, load_inpainter("builtin").info
    assert ours.revision != shipped.revision


@pytest.mark.parametrize("size", [(320, 240), (320, 16), (32, 32)])
def test_training_holes_mix_boxes_with_other_shapes_and_leave_most_of_the_photo(size):
    holes = [random_hole(size, np.random.default_rng(seed)) for seed in range(200)]
    assert all(0 < hole.share < 0.5 for hole in holes)
    assert 20 < sum(hole.is_box for hole in holes) < 80
