"""BLIP: the published weights and arithmetic, rearranged to do less work."""

from functools import lru_cache, partial
from typing import Any

import numpy as np
import torch
from PIL import Image
from transformers import AutoProcessor, BlipForQuestionAnswering

from cfvqa_core.models.hub import pretrained
from cfvqa_core.models.kernels import attend, use_fastest_linear
from cfvqa_core.models.vqa.answer import Answer, whole_reply
from cfvqa_core.models.vqa.model import VQAModel
from cfvqa_core.models.vqa.spec import ModelSpec

MAX_ANSWER_TOKENS = 20
QUESTION_TOKENS = 10  # in a usual question


class Model(VQAModel):
    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        self._device = spec.device
        self._processor = pretrained(AutoProcessor, spec.name, spec.revision)
        network = pretrained(BlipForQuestionAnswering, spec.name, spec.revision, dtype=spec.dtype)
        self._network = network.to(self._device).eval().requires_grad_(False)
        self._cross_attention: list[torch.Tensor] = []
        for layer in network.vision_model.encoder.layers:
            layer.self_attn.forward = partial(_fused_attention, layer.self_attn)
        for layer in network.text_encoder.encoder.layer:
            layer.crossattention.self.forward = partial(self._attend, layer.crossattention.self)
        use_fastest_linear(network.vision_model)
        use_fastest_linear(network.text_encoder, rows=QUESTION_TOKENS)
        # The vision encoder is nine tenths of the work, and the same for every question.
        self._patches = lru_cache(maxsize=8)(self._encode_image)

    @torch.no_grad()
    def _reply(self, image: Image.Image, question: str) -> Answer:
        tokens, confidence = self._decode(self._read(image, question))
        text = self._processor.tokenizer.decode(tokens, skip_special_tokens=True)
        return whole_reply(text, confidence)

    @torch.no_grad()
    def _probability(self, image: Image.Image, question: str, answer: str) -> float:
        tokens = self._processor.tokenizer(answer).input_ids[1:]
        return float(self._log_probability(self._read(image, question), tokens).exp())

    def _attention_grid(self, image: Image.Image, question: str, method: str) -> np.ndarray:
        with torch.set_grad_enabled(method == "gradient"):
            reading = self._read(image, question)
            if method == "gradient":
                score = self._log_probability(reading, self._decode(reading.detach())[0])
                layers = self._cross_attention
                pairs = zip(layers, torch.autograd.grad(score, layers), strict=True)
                weights = torch.cat(
                    [(attention * slope).clamp(min=0) for attention, slope in pairs]
                )
            else:
                weights = self._cross_attention[-1]
        patches = weights.detach().float().mean((0, 1))[1:]  # the first position is not a patch
        side = round(len(patches) ** 0.5)
        return patches.reshape(side, side).cpu().numpy()

    @torch.no_grad()
    def _encode_image(self, size: tuple[int, int], pixels: bytes) -> torch.Tensor:
        image = Image.frombytes("RGB", size, pixels)
        inputs = self._processor.image_processor(image, return_tensors="pt").pixel_values
        inputs = inputs.to(self._device, self._network.dtype)
        patches: torch.Tensor = self._network.vision_model(pixel_values=inputs)[0]
        return patches

    def _read(self, image: Image.Image, question: str) -> torch.Tensor:
        """The question's tokens after attending to the image, [1, tokens, width]."""
        patches = self._patches(image.size, image.convert("RGB").tobytes())
        tokens = self._processor.tokenizer(question, return_tensors="pt", truncation=True).input_ids
        self._cross_attention = []
        reading: torch.Tensor = self._network.text_encoder(
            input_ids=tokens.to(self._device), encoder_hidden_states=patches
        )[0]
        return reading

    def _attend(
        self, module: Any, hidden_states: torch.Tensor, *_: Any, **inputs: Any
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """Cross-attention that projects the few tokens, not the 577 patches: q(Kx) is (qK)x.

        The keys' bias shifts every score alike, so the softmax drops it.
        """
        patches = inputs["encoder_hidden_states"][0]
        heads, size = module.num_attention_heads, module.attention_head_size
        queries = module.query(hidden_states[0]).view(-1, heads, size).transpose(0, 1)
        scores = queries @ module.key.weight.view(heads, size, -1) @ patches.T
        attention = (scores / size**0.5).softmax(-1)
        if torch.is_grad_enabled() and not attention.requires_grad:
            attention.requires_grad_()
        self._cross_attention.append(attention)
        values = attention @ patches @ module.value.weight.view(heads, size, -1).mT
        return values.transpose(0, 1).flatten(1)[None] + module.value.bias, attention

    @torch.no_grad()
    def _decode(self, reading: torch.Tensor) -> tuple[list[int], float]:
        """The greedy answer's tokens, end mark included, and their joint probability."""
        config = self._network.config.text_config
        output = self._network.text_decoder.generate(
            input_ids=torch.tensor([[self._network.decoder_start_token_id]], device=self._device),
            encoder_hidden_states=reading,
            eos_token_id=config.sep_token_id,
            pad_token_id=config.pad_token_id,
            max_new_tokens=MAX_ANSWER_TOKENS,
            output_logits=True,
            return_dict_in_generate=True,
        )
        confidence = torch.cat(output.logits).float().softmax(-1).amax(-1).prod()
        return output.sequences[0, 1:].tolist(), float(confidence)

    def _log_probability(self, reading: torch.Tensor, tokens: list[int]) -> torch.Tensor:
        given = torch.tensor([[self._network.decoder_start_token_id, *tokens[:-1]]])
        logits: torch.Tensor = self._network.text_decoder(
            input_ids=given.to(self._device), encoder_hidden_states=reading, use_cache=False
        ).logits[0]
        return logits.float().log_softmax(-1)[range(len(tokens)), tokens].sum()


def _fused_attention(
    module: Any, hidden_states: torch.Tensor, **_: Any
) -> tuple[torch.Tensor, None]:
    batch, length, width = hidden_states.shape
    parts = module.qkv(hidden_states).view(batch, length, 3, module.num_heads, -1)
    mixed = attend(*parts.permute(2, 0, 3, 1, 4))
    return module.projection(mixed.transpose(1, 2).reshape(batch, length, width)), None
