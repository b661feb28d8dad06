"""What a worker runs to embed questions with MiniLM."""

from functools import lru_cache
from typing import Any

import numpy as np

from cfvqa_core.models.hub import pretrained
from cfvqa_core.models.workers import ONE_AT_A_TIME

BATCH = 128


@lru_cache(maxsize=1)
def _loaded(name: str, revision: str) -> tuple[Any, Any]:
    from transformers import AutoModel, AutoTokenizer

    from cfvqa_core.models.devices import best_device

    network = pretrained(AutoModel, name, revision).to(best_device()).eval()
    return pretrained(AutoTokenizer, name, revision), network


def embed(name: str, revision: str, texts: list[str]) -> np.ndarray:
    """Unit vectors as float32 [len(texts), 384]. Texts of like length embed fastest."""
    import torch

    with ONE_AT_A_TIME, torch.no_grad():
        (tokenizer, network), vectors = _loaded(name, revision), []
        for start in range(0, len(texts), BATCH):
            inputs = tokenizer(
                texts[start : start + BATCH], padding=True, truncation=True, return_tensors="pt"
            ).to(network.device)
            summed = (network(**inputs)[0] * inputs.attention_mask[..., None]).sum(1)
            vectors.append(torch.nn.functional.normalize(summed))
        return torch.cat(vectors).cpu().numpy()
