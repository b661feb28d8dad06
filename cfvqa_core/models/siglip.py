"""Place pictures and descriptions in one space with SigLIP, through workers, and keep the results."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from PIL import Image

from cfvqa_core.base.workspace import Workspace
from cfvqa_core.datasets.images import decode
from cfvqa_core.models.cache import Cache, picture_cache
from cfvqa_core.models.hub import PINNED, locate, pretrained
from cfvqa_core.models.workers import ONE_AT_A_TIME, Workers

MODEL = "google/siglip-base-patch16-224"
REVISION = PINNED[MODEL]
SIDE = 224


@dataclass(frozen=True)
class CachedSiglip:
    """Its vectors have unit length, so their product says how well a description fits a picture."""

    workspace: Workspace
    workers: Workers

    def picture(self, image: bytes) -> np.ndarray:
        """[768], for an encoded picture."""
        store, key = picture_cache(self.workspace).about(image), (MODEL, REVISION)
        kept = store.get(key) or store.put(key, self.workers.run(_embed_picture, image))
        return np.frombuffer(kept, np.float32)

    def descriptions(self, texts: Sequence[str]) -> np.ndarray:
        """[len(texts), 768]."""
        store, key = Cache(self.workspace.cache / "descriptions"), (MODEL, REVISION, *texts)
        kept = store.get(key) or store.put(key, self.workers.run(_embed_texts, list(texts)))
        return np.frombuffer(kept, np.float32).reshape(len(texts), -1)


def _embed_picture(image: bytes) -> bytes:
    import torch

    square = decode(image).resize((SIDE, SIDE), Image.Resampling.BICUBIC)
    pixels = torch.from_numpy(np.asarray(square, np.float32) / 127.5 - 1).permute(2, 0, 1)
    with ONE_AT_A_TIME:
        network = _picture_network()
        return _as_unit_vectors(network(pixel_values=pixels[None].to(network.device)))


def _embed_texts(texts: list[str]) -> bytes:
    from transformers import AutoTokenizer, SiglipTextModel

    with ONE_AT_A_TIME:
        network = _load(SiglipTextModel)
        # It reads a text's meaning at the last place, and was trained with all 64 filled.
        tokens = pretrained(AutoTokenizer, MODEL, REVISION)(
            texts, padding="max_length", max_length=64, return_tensors="pt"
        )
        return _as_unit_vectors(network(input_ids=tokens.input_ids.to(network.device)))


@lru_cache(maxsize=1)
def _picture_network() -> Any:
    from transformers import SiglipVisionModel

    return _load(SiglipVisionModel)


def _load(half: Any) -> Any:
    from cfvqa_core.models.devices import best_device

    network = pretrained(half, MODEL, locate(MODEL, REVISION)[1])
    return network.to(best_device()).eval().requires_grad_(False)


def _as_unit_vectors(output: Any) -> bytes:
    vectors = output.pooler_output.float()
    return bytes((vectors / vectors.norm(dim=-1, keepdim=True)).cpu().numpy().tobytes())
