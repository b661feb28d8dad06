"""ViLT, which like the paper's model picks one of a fixed list of answers."""

from typing import Any

import numpy as np
import torch
from PIL import Image
from transformers import AutoProcessor, ViltForQuestionAnswering

from cfvqa_core.models.hub import pretrained
from cfvqa_core.models.kernels import use_fastest_linear
from cfvqa_core.models.vqa.answer import Answer, whole_reply
from cfvqa_core.models.vqa.model import VQAModel
from cfvqa_core.models.vqa.spec import ModelSpec


class Model(VQAModel):
    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        self._processor = pretrained(AutoProcessor, spec.name, spec.revision)
        network = pretrained(ViltForQuestionAnswering, spec.name, spec.revision, dtype=spec.dtype)
        self._network = network.to(spec.device).eval()
        self._shuffled_patches = network.vilt.embeddings.visual_embed
        network.vilt.embeddings.visual_embed = self._ordered_patches
        self._grid = (0, 0)
        use_fastest_linear(network)

    @torch.no_grad()
    def _reply(self, image: Image.Image, question: str) -> Answer:
        # ViLT is trained to score each answer by itself, so the scores need not add up to one.
        score, best = self._run(image, question).logits[0].float().max(-1)
        return whole_reply(self._network.config.id2label[int(best)], float(score.sigmoid()))

    @torch.no_grad()
    def _probability(self, image: Image.Image, question: str, answer: str) -> float:
        labels = {label: index for index, label in self._network.config.id2label.items()}
        if answer not in labels:
            return 0.0
        return float(self._run(image, question).logits[0, labels[answer]].float().sigmoid())

    def _attention_grid(self, image: Image.Image, question: str, method: str) -> np.ndarray:
        with torch.set_grad_enabled(method == "gradient"):
            output = self._run(image, question, output_attentions=True)
            weights = output.attentions[-1]
            if method == "gradient":
                slopes = torch.autograd.grad(output.logits.log_softmax(-1).max(), output.attentions)
                weights = (torch.cat(output.attentions) * torch.cat(slopes)).clamp(min=0)
        # The sequence is the question's tokens, one token for the whole image, then the patches.
        patches = self._grid[0] * self._grid[1]
        question_to_image = weights.detach().float()[:, :, : -patches - 1, -patches:]
        return np.asarray(question_to_image.mean((0, 1, 2)).reshape(self._grid).cpu())

    def _run(self, image: Image.Image, question: str, **options: bool) -> Any:
        limit = self._network.config.max_position_embeddings
        inputs = self._processor(
            images=image.convert("RGB"),
            text=question,
            truncation=True,
            max_length=limit,
            return_tensors="pt",
        )
        inputs = inputs.to(self._network.device)
        inputs["pixel_values"] = inputs["pixel_values"].to(self._network.dtype)
        return self._network(**inputs, **options)

    def _ordered_patches(self, *arguments: Any, **options: Any) -> tuple[Any, Any, Any]:
        """ViLT shuffles its patches at random; put them back, so that attention maps to the image."""
        tokens, mask, (places, self._grid) = self._shuffled_patches(*arguments, **options)
        order = (places[0, :, 0] * self._grid[1] + places[0, :, 1]).argsort()
        ordered = torch.cat([tokens[:, :1], tokens[:, 1:][:, order]], 1)
        return ordered, mask, (places[:, order], self._grid)
