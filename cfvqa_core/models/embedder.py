"""MiniLM sentence embeddings of questions."""

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from cfvqa_core.models.devices import best_device
from cfvqa_core.models.hub import pretrained

BATCH = 128


class Embedder:
    def __init__(self, name: str, revision: str) -> None:
        self._tokenizer = pretrained(AutoTokenizer, name, revision)
        self._network = pretrained(AutoModel, name, revision).to(best_device()).eval()

    @torch.no_grad()
    def embed(self, texts: list[str]) -> np.ndarray:
        """Unit vectors as float32 [len(texts), 384]. Texts of like length embed fastest."""
        vectors = []
        for start in range(0, len(texts), BATCH):
            inputs = self._tokenizer(
                texts[start : start + BATCH], padding=True, truncation=True, return_tensors="pt"
            ).to(self._network.device)
            summed = (self._network(**inputs)[0] * inputs.attention_mask[..., None]).sum(1)
            vectors.append(torch.nn.functional.normalize(summed))
        return torch.cat(vectors).cpu().numpy()
