from functools import cache

import numpy as np
import onnx
import pytest
from harness import cfvqa
from hypothesis import given, settings
from hypothesis import strategies as st
from onnx import TensorProto, helper
from PIL import Image, ImageDraw

from cfvqa_core import Box, UserError, load_inpainter
from cfvqa_core.base.workspace import SAMPLE
from cfvqa_core.datasets.images import load_image
from cfvqa_core.models.inpainting import choose_inpainter, migan
from cfvqa_core.models.inpainting.catalogue import BUILTIN_WEIGHTS

inpainter = cache(load_inpainter)


@pytest.mark.parametrize("name", ["builtin", "telea"])
@settings(max_examples=30)
@given(st.data())
def test_a_fill_changes_only_its_box_and_ignores_what_was_there(name, data):
    width, height = data.draw(st.sampled_from([(32, 32), (161, 123), (400, 9), (33, 300), (3, 3)]))
    left, top = data.draw(st.integers(0, width - 1)), data.draw(st.integers(1, height - 1))
    box = Box(
        left, top, data.draw(st.integers(left + 1, width)), data.draw(st.integers(top + 1, height))
    )
    pixels = np.random.default_rng(left).integers(0, 256, (height, width, 3), np.uint8)
    other = pixels.copy()
    other[box.slices] = 255 - other[box.slices]
    first, second = (
        np.array(inpainter(name).inpaint(Image.fromarray(each), box)) for each in (pixels, other)
    )
    assert (first == second).all()
    first[box.slices] = pixels[box.slices]
    assert (first == pixels).all()


def test_the_gan_removes_an_object_and_keeps_the_texture():
    ground = np.random.default_rng(0).normal((70, 140, 60), 18, (240, 320, 3)).clip(0, 255)
    image, box = Image.fromarray(ground.astype(np.uint8)), Box(110, 70, 230, 170)
    ImageDraw.Draw(image).ellipse((130, 80, 210, 160), "red")
    ours, telea = (
        np.asarray(inpainter(n).inpaint(image, box))[90:150, 140:200] for n in ("builtin", "telea")
    )
    assert np.abs(ours.mean((0, 1)) - (70, 140, 60)).max() < 12
    assert np.diff(ours.astype(int), axis=0).std() > 3 * np.diff(telea.astype(int), axis=0).std()
    assert BUILTIN_WEIGHTS.stat().st_size < 10_000_000


def test_a_box_outside_the_image_is_refused():
    with pytest.raises(UserError, match="inside"):
        inpainter("telea").inpaint(Image.new("RGB", (50, 50)), Box(40, 40, 60, 60))


def tiny_migan(path, hole=0):
    """A graph with MI-GAN's inputs and output, which paints the brightest value into the hole."""
    tensor = helper.make_tensor_value_info
    nodes = [
        helper.make_node("Cast", ["image"], ["values"], to=TensorProto.FLOAT),
        helper.make_node("Cast", ["mask"], ["kept"], to=TensorProto.FLOAT),
        helper.make_node("Constant", [], ["hole"], value_float=float(hole)),
        helper.make_node("Equal", ["kept", "hole"], ["inside"]),
        helper.make_node("ReduceMax", ["values"], ["brightest"], axes=[2, 3]),
        helper.make_node("Where", ["inside", "brightest", "values"], ["filled"]),
        helper.make_node("Cast", ["filled"], ["result"], to=TensorProto.UINT8),
    ]
    image, mask, result = (
        tensor(n, TensorProto.UINT8, [1, c, "H", "W"])
        for n, c in (("image", 3), ("mask", 1), ("result", 3))
    )
    graph = helper.make_graph(nodes, "tiny", [image, mask], [result])
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9), path
    )
    return path


def test_migan_runs_from_a_file_and_must_pass_its_check(tmp_path):
    loaded = load_inpainter(str(tiny_migan(tmp_path / "good.onnx")))
    assert loaded.inpaint(Image.new("RGB", (60, 40), (9, 99, 199)), Box(5, 5, 30, 30)).getpixel(
        (9, 9)
    ) == (9, 99, 199)
    with pytest.raises(UserError, match="failed to fill"):
        load_inpainter(str(tiny_migan(tmp_path / "inverted.onnx", hole=255)))


def test_auto_says_which_and_why_and_a_named_inpainter_never_falls_back(tmp_path, monkeypatch):
    file = tiny_migan(tmp_path / "tiny.onnx")
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *_, **__: str(file))
    chosen = choose_inpainter("auto")
    assert chosen.name == "builtin" and "checksum" in chosen.reason
    with pytest.raises(UserError, match="checksum"):
        choose_inpainter("migan")
    monkeypatch.setattr(migan, "SHA256", migan.hashlib.sha256(file.read_bytes()).hexdigest())
    assert choose_inpainter("auto").name == "migan"


def test_training_resumes_to_the_same_weights(workspace, tmp_path):
    from safetensors.numpy import load_file

    from cfvqa_core.models.inpainting.training import Recipe, train

    photos = [load_image(path) for path in sorted((SAMPLE / "images").iterdir())[:3]]
    recipe = Recipe(0.4, 0.01, 1e-3)
    whole, stopped = tmp_path / "whole.safetensors", tmp_path / "stopped.safetensors"
    train(photos, whole, 2, recipe)
    train(photos, stopped, 1, recipe)
    halfway = load_file(stopped)
    train(photos, stopped, 2, recipe)
    assert all(
        np.allclose(values, load_file(stopped)[name]) for name, values in load_file(whole).items()
    )
    assert any((values != halfway[name]).any() for name, values in load_file(whole).items())

    tuned = tmp_path / "tuned.safetensors"
    cfvqa(
        workspace,
        "train-inpainter",
        SAMPLE / "images",
        "--out",
        tuned,
        "--steps",
        1,
        "--start",
        "builtin",
    )
    assert load_inpainter(str(tuned)).info.revision != inpainter("builtin").info.revision
