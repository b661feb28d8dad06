"""What a worker runs to embed questions."""

from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from cfvqa_core.models.workers import ONE_AT_A_TIME

if TYPE_CHECKING:
    from cfvqa_core.models.embedder import Embedder


@lru_cache(maxsize=1)
def _embedder(name: str, revision: str) -> "Embedder":
    from cfvqa_core.models.embedder import Embedder

    return Embedder(name, revision)


def embed(name: str, revision: str, texts: list[str]) -> np.ndarray:
    with ONE_AT_A_TIME:
        return _embedder(name, revision).embed(texts)
