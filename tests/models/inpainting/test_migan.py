import hashlib

import cv2
import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from PIL import Image

from cfvqa_core import Box, UserError, load_inpainter
from cfvqa_core.base.region import Region
from cfvqa_core.models.inpainting import migan
from cfvqa_core.models.inpainting.catalogue import choose_inpainter

BLUE = (9, 99, 199)


def tiny_migan(path, kept=255, pool=3):
    """A graph with MI-GAN's inputs, output and blending, which paints the brightest value.

    Like the published pipeline, it widens the kept part by a max pool, blurs it over five pixels,
    and mixes the input back in by that.
    """
    bell = cv2.getGaussianKernel(5, 1.0)
    constants = {"kept": kept, "blur": (bell @ bell.T)[None, None], "half": 0.5}
    node, tensor = helper.make_node, helper.make_tensor_value_info
    nodes = [
        node("Cast", ["image"], ["values"], to=TensorProto.FLOAT),
        node("Cast", ["mask"], ["levels"], to=TensorProto.FLOAT),
        node("Equal", ["levels", "kept"], ["is_kept"]),
        node("Cast", ["is_kept"], ["hard"], to=TensorProto.FLOAT),
        node("MaxPool", ["hard"], ["wide"], kernel_shape=[pool] * 2, pads=[pool // 2] * 4),
        node("Conv", ["wide", "blur"], ["soft"], pads=[2] * 4),
        node("ReduceMax", ["values"], ["brightest"], axes=[2, 3]),
        node("Sub", ["values", "brightest"], ["apart"]),
        node("Mul", ["apart", "soft"], ["mixed_in"]),
        node("Sum", ["brightest", "mixed_in", "half"], ["filled"]),
        node("Cast", ["filled"], ["result"], to=TensorProto.UINT8),
    ]
    image, mask, result = (
        tensor(name, TensorProto.UINT8, [1, channels, "H", "W"])
        for name, channels in (("image", 3), ("mask", 1), ("result", 3))
    )
    values = [numpy_helper.from_array(np.array(v, np.float32), k) for k, v in constants.items()]
    graph = helper.make_graph(nodes, "tiny", [image, mask], [result], values)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
    onnx.save(model, path)
    return str(path)


@pytest.fixture
def download(tmp_path, monkeypatch):
    """Make the hub give a stand-in with the right checksum."""

    def offer(**options):
        file = tmp_path / "tiny.onnx"
        tiny_migan(file, **options)
        monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *_, **__: str(file))
        monkeypatch.setattr(migan, "SHA256", hashlib.sha256(file.read_bytes()).hexdigest())

    return offer


@pytest.mark.parametrize("part", [Box(5, 5, 30, 30), Region(np.tri(40, 60))], ids=repr)
def test_a_fill_has_no_dark_frame(tmp_path, part):
    plain = Image.new("RGB", (60, 40), BLUE)
    assert load_inpainter(tiny_migan(tmp_path / "good.onnx")).inpaint(plain, part) == plain


def test_the_margin_given_to_the_pipeline_is_not_pasted_back(tmp_path):
    pixels = np.random.default_rng(0).integers(0, 200, (40, 60, 3), np.uint8)
    region = Region(np.tri(40, 60))
    loaded = load_inpainter(tiny_migan(tmp_path / "good.onnx"))
    filled = np.asarray(loaded.inpaint(Image.fromarray(pixels), region))
    assert (filled[~region.mask] == pixels[~region.mask]).all()


def test_a_pipeline_that_reads_the_mask_the_other_way_is_refused(tmp_path):
    with pytest.raises(UserError, match="failed to fill"):
        load_inpainter(tiny_migan(tmp_path / "inverted.onnx", kept=0))


def test_migan_is_taken_only_by_name(download):
    download()
    assert [choose_inpainter(name).name for name in ("auto", "migan")] == ["builtin", "migan"]


def test_a_pipeline_that_leaves_a_frame_is_refused(download):
    download(pool=11)
    with pytest.raises(UserError, match="dark frame"):
        choose_inpainter("migan")


def test_a_damaged_download_is_refused(download, monkeypatch):
    download()
    monkeypatch.setattr(migan, "SHA256", "another")
    with pytest.raises(UserError, match="checksum"):
        choose_inpainter("migan")
