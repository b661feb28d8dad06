"""What every VQA model offers, whatever is behind it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import cv2
import numpy as np
from PIL import Image

from cfvqa_core.base.errors import UserError
from cfvqa_core.models.precision import Precision
from cfvqa_core.models.vqa.answer import Answer
from cfvqa_core.models.vqa.kinds import KINDS
from cfvqa_core.models.vqa.occlusion import occlusion_map
from cfvqa_core.models.vqa.random_attention import random_map

ANY_MODEL_METHODS = ("occlusion", "random")


@dataclass(frozen=True)
class ModelInfo:
    """Names a model exactly: enough to load it in a worker, key the cache, and credit a study."""

    name: str
    kind: str
    revision: str
    methods: tuple[str, ...]
    prompt: str | None = None
    fast_dtype: str | None = None
    """The 16-bit type that it computes in, if "fast" was asked for and the hardware gains from it."""
    versioned: bool = True
    """Whether `revision` identifies its weights: not for a function or an endpoint, unless stated."""
    code: str = ""
    """A digest of a function's source."""
    function: Callable[..., object] | None = field(default=None, compare=False, repr=False)
    """The model itself, if it was given as a callable and not by name."""

    @property
    def is_local(self) -> bool:
        return KINDS[self.kind].is_local

    @property
    def precision(self) -> Precision:
        return "fast" if self.fast_dtype else "exact"

    @property
    def cache_key(self) -> tuple[object, ...]:
        """A part is left out while it has its first value, which keeps earlier results in use."""
        added = (KINDS[self.kind].version, self.fast_dtype, self.code)
        return (self.name, self.revision, self.prompt, *(part for part in added if part))

    def record(self) -> dict[str, Any]:
        """What a study or a report stores, as JSON, to credit the model."""
        return {
            "name": self.name,
            "kind": self.kind,
            "revision": self.revision,
            "methods": list(self.methods),
            "prompt": self.prompt,
            "precision": self.precision,
            "dtype": self.fast_dtype,
        }

    def check_method(self, method: str) -> None:
        if method not in self.methods:
            raise UserError(
                f"{self.name} has no {method!r} attention. Choose from {', '.join(self.methods)}."
            )


class VQAModel(ABC):
    def __init__(self, info: ModelInfo) -> None:
        self.info = info

    @abstractmethod
    def answer(self, image: Any, question: str) -> Answer:
        """With None for the image, a chat model gets the text alone, in no prompt."""

    def probability(self, image: Image.Image, question: str, answer: str) -> float | None:
        """The confidence in a given answer, or None if the model cannot be asked for it."""
        return None

    def attention(self, image: Image.Image, question: str, method: str | None = None) -> np.ndarray:
        """A float32 [H, W] heatmap in 0..1. The default method is the first that the model lists."""
        method = method or self.info.methods[0]
        self.info.check_method(method)
        image = image.convert("RGB")
        if method == "occlusion":
            grid = occlusion_map(image, question, self.answer, self.probability)
        elif method == "random":
            grid = random_map(image, question)
        else:
            grid = self._attention_grid(image, question, method)
        heatmap = cv2.resize(grid.astype(np.float32), image.size).clip(0)
        return np.asarray(heatmap / max(heatmap.max(), 1e-30), dtype=np.float32)

    def _attention_grid(self, image: Image.Image, question: str, method: str) -> np.ndarray:
        """[rows, columns] over the whole image, for the methods that look inside the model."""
        raise NotImplementedError(method)
