"""One contract for every kind of model, on real weights wherever they can be had."""

import json
import math
import subprocess
import sys
from functools import cache
from http.server import BaseHTTPRequestHandler

import numpy as np
import pytest
import torch
import transformers
from fakes import block_image
from harness import free_port, serving

from cfvqa_core import UserError, find_boxes, load_vqa
from cfvqa_core.base.workspace import SAMPLE
from cfvqa_core.datasets.dataset import open_dataset
from cfvqa_core.datasets.images import load_image
from cfvqa_core.models.vqa.catalogue import describe_model
from cfvqa_core.models.vqa.kinds import endpoint
from cfvqa_core.models.vqa.names import DEFAULT_MODEL

loaded = cache(load_vqa)
PHOTO, QUESTION = load_image(SAMPLE / "images" / "table-000.jpg"), "What color is the cup?"


@pytest.fixture(scope="module")
def tiny_vilt(tmp_path_factory):
    folder = tmp_path_factory.mktemp("vilt")
    tokenizer = transformers.AutoTokenizer.from_pretrained(DEFAULT_MODEL)
    size = {
        "hidden_size": 16,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "intermediate_size": 16,
    }
    config = transformers.ViltConfig(
        **size, initializer_range=0.3, id2label=dict(enumerate(["yellow", "no", "2"]))
    )
    torch.manual_seed(0)
    transformers.ViltForQuestionAnswering(config).save_pretrained(folder)
    transformers.ViltProcessor(transformers.ViltImageProcessorPil(), tokenizer).save_pretrained(
        folder
    )
    return str(folder)


@pytest.fixture
def chat_server():
    class Chat(BaseHTTPRequestHandler):
        seen, statuses = [], []

        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            self.seen.append((self.path, self.headers["Authorization"], body))
            chances = {"content": [{"logprob": -0.25}] * 2} if body.get("logprobs") else None
            reply = json.dumps(
                {"choices": [{"message": {"content": " Yellow."}, "logprobs": chances}]}
            )
            self.send_response(self.statuses.pop(0) if self.statuses else 200)
            self.end_headers()
            self.wfile.write(reply.encode())

    with serving(Chat) as url:
        Chat.name = f"{url}/v1#org/llava:7b"
        yield Chat


@pytest.fixture(params=["blip", "vilt", "chat", "endpoint", "function", "mute"])
def model(request):
    names = {
        "blip": lambda: DEFAULT_MODEL,
        "vilt": lambda: request.getfixturevalue("tiny_vilt"),
        "chat": lambda: "HuggingFaceTB/SmolVLM-256M-Instruct",
        "endpoint": lambda: request.getfixturevalue("chat_server").name,
        "function": lambda: "fakes:block_model",
        "mute": lambda: "fakes:mute_model",
    }
    return loaded(names[request.param]())


def test_the_contract(model):
    said, slow = model.answer(PHOTO, QUESTION), model.info.kind in ("blip", "chat")
    assert said.answer == said.answer.strip() != ""
    assert said.confidence is None if "mute" in model.info.name else 0 < said.confidence <= 1
    assert model.answer(PHOTO, QUESTION) == said
    if slow:
        assert said.answer.lower() == "yellow"
    assert model.probability(PHOTO, QUESTION, said.answer) in (
        None,
        pytest.approx(said.confidence or 0, abs=1e-3),
    )
    for method in model.info.methods:
        if not (slow and method == "occlusion"):  # many more answers, by code that all models share
            heatmap = model.attention(PHOTO, QUESTION, method=method)
            assert (
                heatmap.shape == (PHOTO.height, PHOTO.width)
                and 0 <= heatmap.min() <= heatmap.max() <= 1
            )
            assert np.allclose(heatmap, model.attention(PHOTO, QUESTION, method=method))
    with pytest.raises(UserError, match="occlusion"):
        model.attention(PHOTO, QUESTION, method="telepathy")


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


def test_an_endpoint_backs_off_and_its_key_is_sent_but_not_kept(chat_server, monkeypatch):
    monkeypatch.setenv("CFVQA_API_KEY", "s3cret")
    monkeypatch.setattr(endpoint, "RETRIES", endpoint.RETRIES.new(backoff_factor=0))
    model = load_vqa(chat_server.name)
    chat_server.statuses += [429, 503]
    assert model.answer(PHOTO, QUESTION).confidence == pytest.approx(math.exp(-0.5))
    path, key, body = chat_server.seen[2]
    assert (path, key, body["model"]) == ("/v1/chat/completions", "Bearer s3cret", "org/llava:7b")
    assert body["messages"][0]["content"][1]["text"] == model.info.prompt.format(question=QUESTION)
    assert "s3cret" not in repr(model.info)
    chat_server.statuses += [400, 200, 401]
    assert model.answer(PHOTO, QUESTION).confidence is None
    with pytest.raises(UserError, match="CFVQA_API_KEY"):
        model.answer(PHOTO, QUESTION)
    with pytest.raises(UserError, match="did not answer"):
        load_vqa(f"http://127.0.0.1:{free_port()}/v1#x").answer(PHOTO, QUESTION)


@pytest.mark.parametrize(
    ("name", "fix"),
    [
        ("http://me:key@127.0.0.1/v1#x", "CFVQA_API_KEY"),
        ("http://127.0.0.1/v1", "after a #"),
        ("no_such_module:f", "no Python module"),
        ("sentence-transformers/all-MiniLM-L6-v2", "BertModel"),
    ],
)
def test_a_bad_model_name_says_how_to_fix_it(name, fix):
    with pytest.raises(UserError, match=fix):
        describe_model(name)


def test_importing_the_package_and_planning_a_build_need_no_torch():
    code = (
        "from cfvqa_core import *; import cfvqa_core.authoring.building, sys; print('torch' in "
        "sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
