"""A chat VLM through transformers."""

from collections.abc import Callable
from copy import copy
from functools import wraps
from typing import Any

import torch
from PIL import Image
from transformers import AutoModelForImageTextToText, AutoProcessor

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.hashes import digest
from cfvqa_core.models.hub import pretrained
from cfvqa_core.models.kernels import use_fastest_linear
from cfvqa_core.models.vqa.answer import THOUGHT_MARKS, Answer, model_error, quote, whole_reply
from cfvqa_core.models.vqa.kinds.completions import LIMIT_NAMES, confidence
from cfvqa_core.models.vqa.model import VQAModel
from cfvqa_core.models.vqa.spec import ModelSpec

TOKEN_LIMIT = 2048
PICTURES_KEPT = 4


class Model(VQAModel):
    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        self._processor = pretrained(AutoProcessor, spec.name, spec.revision)
        self._has_template = bool(getattr(self._processor, "chat_template", None))
        if not self._has_template and (spec.settings.system or not spec.settings.prompt):
            raise UserError(
                f"{spec.name} has no chat template, as models that take a task's prompt do not. "
                "State the prompt from its model card in a model file, with no `system`: "
                'PaliGemma\'s is prompt = "answer en {question}".'
            )
        if hasattr(self._processor.image_processor, "do_image_splitting"):
            self._processor.image_processor.do_image_splitting = spec.settings.split_images
        network = pretrained(
            AutoModelForImageTextToText, spec.name, spec.revision, dtype=spec.dtype
        )
        self._network = network.to(spec.device).eval()
        # The image encoder alone: packed copies of the language model would double its memory.
        if (encoder := network.get_encoder(modality="image")) is not network:
            use_fastest_linear(encoder)
        # Encoding a picture is most of a short answer's work, and the same for every question.
        if encode := getattr(network.base_model, "get_image_features", None):
            network.base_model.get_image_features = _remembering(encode)
        self._processor.image_processor.preprocess = _remembering(
            self._processor.image_processor.preprocess
        )
        self._options = _generation_options(spec.settings.request)
        self._template_options = self._options.pop("chat_template_kwargs", {})
        thought = {mark for marks in THOUGHT_MARKS for mark in marks}
        tokenizer = self._processor.tokenizer
        added = {
            token.content for token in tokenizer.added_tokens_decoder.values() if token.special
        }
        self._markers = (added | set(tokenizer.all_special_tokens)) - thought

    @torch.no_grad()
    def _reply(self, image: Image.Image | None, text: str) -> Answer:
        inputs = self._inputs(image, text).to(self._network.device, dtype=self._network.dtype)
        try:
            output = self._network.generate(
                **inputs, **self._options, output_logits=True, return_dict_in_generate=True
            )
        except (ValueError, TypeError) as error:
            what = f"transformers says: {quote(str(error))} Check the model file."
            raise model_error(self.spec.name, text, what) from error
        tokens = output.sequences[0, -len(output.logits) :].tolist()
        self.meter.count(tokens=inputs["input_ids"].shape[1] + len(tokens))
        pieces = [self._without_markers(self._processor.decode([token]), "") for token in tokens]
        chances = [
            float(logits[0].float().log_softmax(-1)[token])
            for logits, token in zip(output.logits, tokens, strict=True)
        ]
        reply = self._without_markers(self._processor.decode(tokens), "")
        is_cut_off = len(tokens) >= self._options["max_new_tokens"] and bool(pieces[-1])
        sureness = confidence(reply, list(zip(pieces, chances, strict=True)), has_thought=False)
        return whole_reply(reply, sureness, "too-long" if is_cut_off else None)

    def _inputs(self, image: Image.Image | None, text: str) -> Any:
        if self._has_template:
            messages = self._messages(
                {"type": "image"} if image else None, self._without_markers(text, " ")
            )
            for message in messages[:-1]:
                message["content"] = [{"type": "text", "text": message["content"]}]
            text = self._processor.apply_chat_template(
                messages, add_generation_prompt=True, **self._template_options
            )
        start = self._processor.tokenizer.bos_token
        return self._processor(
            text=text,
            images=[image] if image else None,
            add_special_tokens=not (start and text.startswith(start)),  # most templates write it
            return_tensors="pt",
        )

    def _without_markers(self, text: str, instead: str) -> str:
        for marker in self._markers:
            text = text.replace(marker, instead)
        return text


def _remembering(encode: Callable[..., Any]) -> Callable[..., Any]:
    """Keeps the last few results, since threads take turns with their pictures."""
    kept: dict[str, Any] = {}

    @wraps(encode)
    def encode_once(*given: Any, **named: Any) -> Any:
        key = digest(*map(_contents, (*given, *named.values())))
        if key not in kept:
            if len(kept) == PICTURES_KEPT:
                del kept[next(iter(kept))]
            kept[key] = encode(*given, **named)
        return copy(kept[key])

    return encode_once


def _contents(value: object) -> object:
    if isinstance(value, torch.Tensor):
        return digest(tuple(value.shape), value.cpu().float().numpy().tobytes())
    if isinstance(value, Image.Image):
        return digest(value.size, value.tobytes())
    return [*map(_contents, value)] if isinstance(value, list) else value


def _generation_options(request: dict[str, Any]) -> dict[str, Any]:
    """A model file's [request] as `generate` takes it, so that one file suits a server too."""
    options = {"max_new_tokens": TOKEN_LIMIT, "do_sample": bool(request.get("temperature"))}
    for name, value in request.items():
        if name != "temperature" or value:
            options["max_new_tokens" if name in LIMIT_NAMES else name] = value
    return options
