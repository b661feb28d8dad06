"""One contract for every kind of model, on real weights wherever they can be had."""

import importlib.util
import json
import math
import shutil
import subprocess
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from fakes import block_image

from cfvqa_core import UserError, find_boxes, load_vqa
from cfvqa_core.base.workspace import SAMPLE
from cfvqa_core.datasets.dataset import open_dataset
from cfvqa_core.datasets.images import encode, load_image
from cfvqa_core.models import devices, kernels
from cfvqa_core.models.hub import pretrained
from cfvqa_core.models.vqa.cached import CachedModel
from cfvqa_core.models.vqa.catalogue import describe_model, on_this_hardware
from cfvqa_core.models.vqa.kinds import DEFAULT_MODEL
from cfvqa_core.models.vqa.meter import Budget, BudgetSpent
from cfvqa_core.models.vqa.spec import ModelFile, declared
from cfvqa_core.models.workers import IN_THIS_PROCESS

loaded = cache(load_vqa)
SMOL = "HuggingFaceTB/SmolVLM-256M-Instruct"
PHOTO, QUESTION = load_image(SAMPLE / "images" / "table-000.jpg"), "What color is the cup?"
TINY = {
    "hidden_size": 16,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 16,
}


@pytest.fixture(scope="module")
def tiny_vilt(tmp_path_factory):
    folder = tmp_path_factory.mktemp("vilt")
    tokenizer = transformers.AutoTokenizer.from_pretrained(DEFAULT_MODEL)
    config = transformers.ViltConfig(
        **TINY, initializer_range=0.3, id2label=dict(enumerate(["yellow", "no", "2"]))
    )
    torch.manual_seed(0)
    transformers.ViltForQuestionAnswering(config).save_pretrained(folder)
    transformers.ViltProcessor(transformers.ViltImageProcessorPil(), tokenizer).save_pretrained(
        folder
    )
    return str(folder)


@pytest.fixture(scope="module")
def tiny_blip(tmp_path_factory):
    folder = tmp_path_factory.mktemp("blip")
    vision = TINY | {"patch_size": 64, "initializer_range": 0.3}
    torch.manual_seed(0)
    config = transformers.BlipConfig(text_config=TINY, vision_config=vision)
    transformers.BlipForQuestionAnswering(config).save_pretrained(folder)
    pretrained(transformers.AutoProcessor, *hub_model(DEFAULT_MODEL)).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def tiny_chat(tmp_path_factory):
    """Its tokenizer adds the start token, as Llama's and Gemma's do, and so does its template."""
    folder = tmp_path_factory.mktemp("chat")
    config = pretrained(transformers.AutoConfig, *hub_model(SMOL))
    for part in (config.text_config, config.vision_config):
        part.update(
            {
                "hidden_size": 18,
                "num_hidden_layers": 1,
                "num_attention_heads": 3,
                "intermediate_size": 8,
            }
        )
    transformers.AutoModelForImageTextToText.from_config(config).save_pretrained(folder)
    processor = pretrained(transformers.AutoProcessor, *hub_model(SMOL))
    processor.tokenizer.add_bos_token = True
    processor.save_pretrained(folder)
    # Random weights never come to an end by themselves.
    (folder / "tiny.toml").write_text(
        'model = "."\nsystem = "Be kind."\n[request]\nmax_tokens = 20'
    )
    return str(folder / "tiny.toml")


def hub_model(name):
    return name, describe_model(name).revision


@pytest.fixture(params=["blip", "vilt", "chat", "function", "mute"])
def model(request):
    names = {
        "blip": lambda: DEFAULT_MODEL,
        "vilt": lambda: request.getfixturevalue("tiny_vilt"),
        "chat": lambda: SMOL,
        "function": lambda: "fakes:block_model",
        "mute": lambda: "fakes:mute_model",
    }
    return loaded(names[request.param]())


@cache
def first_answer(model):
    return model.answer(PHOTO, QUESTION)


def test_an_answer_is_trimmed_text_with_a_probability(model):
    said = first_answer(model)
    assert said.answer == said.answer.strip() != ""
    assert said.confidence is None if "mute" in model.spec.name else 0 < said.confidence <= 1


def test_a_model_answers_the_same_again(model):
    assert model.answer(PHOTO, QUESTION) == first_answer(model)


@pytest.mark.parametrize("name", [DEFAULT_MODEL, SMOL])
def test_a_real_model_sees_the_cups_colour(name):
    assert first_answer(loaded(name)).answer.lower().rstrip(".") == "yellow"


def test_the_probability_of_a_models_own_answer_is_its_confidence(model):
    said = first_answer(model)
    expected = pytest.approx(said.confidence or 0, abs=1e-3)
    assert model.probability(PHOTO, QUESTION, said.answer) in (None, expected)


def test_a_heatmap_covers_the_image_and_is_the_same_again(model):
    # Occlusion takes many answers, by code that all models share.
    left_out = {"occlusion"} if model.spec.kind in ("blip", "chat") else set()
    small = PHOTO.reduce(4)
    for method in set(model.spec.methods) - left_out:
        heatmap = model.attention(small, QUESTION, method=method)
        assert heatmap.shape == (small.height, small.width)
        assert 0 <= heatmap.min() <= heatmap.max() <= 1
        assert np.allclose(heatmap, model.attention(small, QUESTION, method=method))


def test_an_unknown_attention_method_lists_the_known_ones(model):
    with pytest.raises(UserError, match="occlusion"):
        model.attention(PHOTO, QUESTION, method="telepathy")


def test_vilts_confidence_is_the_sigmoid_of_its_score(tiny_vilt):
    plain = transformers.ViltForQuestionAnswering.from_pretrained(tiny_vilt)
    inputs = transformers.AutoProcessor.from_pretrained(tiny_vilt)(
        PHOTO, QUESTION, return_tensors="pt"
    )
    expected = plain(**inputs).logits.max().sigmoid().item()
    assert first_answer(loaded(tiny_vilt)).confidence == pytest.approx(expected, abs=1e-4)


def test_a_chat_models_reply_is_not_cut_short(tiny_chat):
    end = loaded(tiny_chat)._processor.tokenizer.eos_token_id
    ends_after_40 = {"min_new_tokens": 40, "sequence_bias": [[[end], 100.0]], "eos_token_id": end}
    model = load_vqa(ModelFile(model=declared(tiny_chat).model, request=ends_after_40))
    assert not model.answer(None, "Go on.").failure and model.meter.tokens > 40


@pytest.mark.parametrize("split", [False, True])
def test_image_splitting_is_a_recorded_setting(tiny_chat, split):
    model = load_vqa(declared(tiny_chat).model_copy(update={"split_images": split}))
    assert model.spec.record()["split_images"] is split
    assert (model._inputs(PHOTO, QUESTION).pixel_values.shape[1] > 1) is split


def test_a_model_with_no_chat_template_takes_its_own_prompt(tiny_chat, tmp_path):
    shutil.copytree(Path(tiny_chat).parent, tmp_path, dirs_exist_ok=True)
    (tmp_path / "chat_template.jinja").unlink()
    with pytest.raises(UserError, match="State the prompt"):
        load_vqa(tmp_path)
    file = ModelFile(model=str(tmp_path), prompt="<image>{question}", request={"max_tokens": 2})
    assert load_vqa(file).answer(PHOTO, QUESTION).answer


def test_a_chat_model_gets_its_system_prompt_and_its_start_token_once(tiny_chat):
    model, given = loaded(tiny_chat), []
    tokenizer = model._processor.tokenizer
    assert tokenizer("cup").input_ids[0] == tokenizer.bos_token_id
    embeddings = model._network.get_input_embeddings()
    with embeddings.register_forward_pre_hook(lambda _, inputs: given.append(inputs[0])):
        model.answer(PHOTO, QUESTION)
    assert given[0][0].tolist().count(tokenizer.bos_token_id) == 1
    assert "Be kind." in tokenizer.decode(given[0][0])


@pytest.mark.skipif(importlib.util.find_spec("torchvision"), reason="torchvision is installed")
def test_a_model_that_needs_torchvision_says_how_to_get_it(tiny_chat, tmp_path):
    for file in Path(tiny_chat).parent.glob("tokenizer*"):
        shutil.copy(file, tmp_path)
    config = {"architectures": ["Qwen2VLForConditionalGeneration"], "model_type": "qwen2_vl"}
    (tmp_path / "config.json").write_text(json.dumps(config))
    processor = {
        "processor_class": "Qwen2VLProcessor",
        "image_processor_type": "Qwen2VLImageProcessor",
    }
    (tmp_path / "preprocessor_config.json").write_text(json.dumps(processor))
    with pytest.raises(UserError, match=r"pip install \"\.\[vision\]"):
        load_vqa(tmp_path)


@pytest.mark.parametrize("dtype", [None, "bfloat16"])
def test_fast_is_recorded_only_where_the_hardware_gains(monkeypatch, dtype):
    monkeypatch.setattr(devices, "fast_dtype", lambda _: dtype)
    spec = on_this_hardware(describe_model(precision="fast"))
    assert spec.record()["precision"] == ("fast" if dtype else "exact")
    assert (spec.key == on_this_hardware(describe_model()).key) is (dtype is None)


def test_a_gpus_answers_are_cached_apart_from_a_cpus(monkeypatch):
    keys = set()
    for device in ("cpu", "cuda", "mps"):
        monkeypatch.setattr(devices, "best_device", lambda device=device: torch.device(device))
        keys.add(on_this_hardware(describe_model(SMOL)).key)
    assert len(keys) == 3


def test_a_device_that_is_not_there_is_refused():
    with pytest.raises(UserError, match="no device 'cuda:63'"):
        load_vqa(ModelFile(model=SMOL, device="cuda:63"))


@pytest.mark.parametrize("folder", ["tiny_blip", "tiny_vilt", "tiny_chat"])
def test_every_local_model_runs_in_16_bits(request, monkeypatch, folder):
    monkeypatch.setattr(devices, "fast_dtype", lambda _: "bfloat16")
    model = load_vqa(request.getfixturevalue(folder), precision="fast")
    assert model._network.dtype == torch.bfloat16
    said = model.answer(PHOTO, QUESTION)
    assert said.failure == "too-long" if folder == "tiny_chat" else 0 <= said.confidence <= 1
    for method in set(model.spec.methods) - {"occlusion"}:
        assert model.attention(PHOTO, QUESTION, method).max() == 1


@pytest.mark.parametrize("folder", ["tiny_blip", "tiny_vilt"])
def test_a_question_of_any_length_is_answered(request, folder):
    assert loaded(request.getfixturevalue(folder)).answer(PHOTO, "Which cup?\n" * 2000).answer


def test_a_limit_below_one_images_questions_is_used_up(tiny_vilt, workspace):
    def asked(limit):
        spec, budget = describe_model(tiny_vilt), Budget(limit)
        model = CachedModel(workspace, IN_THIS_PROCESS, spec, budget=budget)
        with suppress(BudgetSpent):
            model.answers(encode(PHOTO), ["Who?", "Why?", "Where?"])
        return model.requests

    assert [asked(2), asked(2), asked(2)] == [2, 1, 0]


@pytest.mark.parametrize("folder", ["tiny_blip", "tiny_vilt"])
def test_either_kernel_gives_the_same_answer_and_gradient_attention(request, monkeypatch, folder):
    if "oneDNN" not in kernels.trial_seconds(torch.float32):
        pytest.skip("this build of torch has no oneDNN")
    results = []
    for packed in (False, True):
        monkeypatch.setattr(kernels, "onednn_is_faster", lambda *_, packed=packed: packed)
        model = load_vqa(request.getfixturevalue(folder))
        results.append(
            (model.answer(PHOTO, QUESTION), model.attention(PHOTO, QUESTION, "gradient"))
        )
    (plain, plain_heatmap), (said, heatmap) = results
    assert said.answer == plain.answer
    assert np.allclose(heatmap, plain_heatmap, atol=1e-3)


def test_blip_gives_the_answers_and_attention_of_plain_transformers(workspace):
    processor = transformers.AutoProcessor.from_pretrained(DEFAULT_MODEL)
    plain = transformers.BlipForQuestionAnswering.from_pretrained(DEFAULT_MODEL)
    ours = loaded(DEFAULT_MODEL)
    seen, dataset = [], open_dataset(workspace, "sample")
    plain.text_encoder.encoder.layer[-1].crossattention.self.register_forward_hook(
        lambda *call: seen.append(call[2][1])
    )
    for item in dataset.items[:21:7]:
        image = load_image(dataset.image_path(item))
        inputs = processor(images=image, text=item.question, return_tensors="pt")
        output = plain.generate(
            **inputs, max_new_tokens=20, output_logits=True, return_dict_in_generate=True
        )
        said = ours.answer(image, item.question)
        assert said.answer == processor.decode(output.sequences[0], skip_special_tokens=True)
        assert said.confidence == pytest.approx(
            math.prod(step.softmax(-1).max().item() for step in output.logits), abs=1e-4
        )
        expected = seen[-1].mean((0, 1, 2))[1:].reshape(24, 24)
        assert np.allclose(
            ours._attention_grid(image, item.question, "last-layer"), expected, atol=1e-5
        )


def test_blips_gradient_attention_finds_what_is_asked_about(workspace):
    dataset = open_dataset(workspace, "sample")
    item = next(item for item in dataset.by_image["table-000.jpg"] if item.question == QUESTION)
    box = find_boxes(loaded(DEFAULT_MODEL).attention(PHOTO, QUESTION, method="gradient")).max
    assert dataset.attention(item, PHOTO.size)[box.slices].sum() > 0.6


@pytest.mark.parametrize("name", ["fakes:block_model", "fakes:mute_model"])
def test_occlusion_finds_the_block_from_answers_alone(name):
    for number in range(6):
        image, _, (left, top, right, bottom) = block_image(number)
        heatmap = loaded(name).attention(image, "Which?", method="occlusion")
        box = find_boxes(heatmap).max
        assert (
            box.left < (left + right) / 2 < box.right and box.top < (top + bottom) / 2 < box.bottom
        )


@pytest.mark.parametrize(
    ("name", "fix"),
    [
        ("http://me:key@127.0.0.1/v1#x", "CFVQA_API_KEY"),
        ("http://127.0.0.1/v1?key=1#x", "CFVQA_API_KEY"),
        ("http://127.0.0.1/v1", "after a #"),
        ("http:///v1#x", "no host"),
        ("http://[/v1#x", "cannot be read"),
        (42, "not a model"),
        ("no_such_module:f", "no Python module"),
        ("sentence-transformers/all-MiniLM-L6-v2", "BertModel"),
    ],
)
def test_a_bad_model_name_says_how_to_fix_it(name, fix):
    with pytest.raises(UserError, match=fix):
        describe_model(name)


def test_importing_the_package_and_planning_a_build_need_no_torch():
    code = (
        "from cfvqa_core import *; import cfvqa_core.authoring.build, sys; "
        "print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
