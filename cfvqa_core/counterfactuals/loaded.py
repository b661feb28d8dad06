"""Let an editor use models that are loaded in this process, on images that lose nothing."""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from PIL import Image

from cfvqa_core.base.region import Region
from cfvqa_core.datasets.images import decode
from cfvqa_core.models.cache import Key
from cfvqa_core.models.inpainting.catalogue import load_inpainter
from cfvqa_core.models.inpainting.contract import Inpainter
from cfvqa_core.models.segmenting.cached import CachedSegmenter
from cfvqa_core.models.vqa.contract import Answer, ModelInfo, VQAModel


def lossless(image: Image.Image) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "PNG", compress_level=1, icc_profile=None)
    return buffer.getvalue()


def loaded_segmenter() -> CachedSegmenter:
    return CachedSegmenter(_Memory(), _call)


def _call(function: Callable[..., Any], *arguments: object) -> Any:
    return function(*arguments)


class _Memory(dict[Key, bytes]):
    def put(self, key: Key, data: bytes) -> bytes:
        self[key] = data
        return data


@dataclass
class LoadedModel:
    model: VQAModel
    answers: dict[tuple[bytes, str], Answer] = field(default_factory=dict)

    @property
    def info(self) -> ModelInfo:
        return self.model.info

    def answer(self, image: bytes, question: str) -> Answer:
        if (image, question) not in self.answers:
            self.answers[image, question] = self.model.answer(decode(image), question)
        return self.answers[image, question]

    def look(
        self, image: bytes, question: str, methods: Sequence[str]
    ) -> tuple[Answer, list[np.ndarray]]:
        maps = [self.model.attention(decode(image), question, method) for method in methods]
        return self.answer(image, question), maps

    def reconsider(self, image: bytes, question: str, earlier: str) -> tuple[Answer, float | None]:
        left = self.model.probability(decode(image), question, earlier)
        return self.answer(image, question), left


@dataclass
class LoadedInpainter:
    """Loads the default only when it is needed, as recolouring does not."""

    inpainter: Inpainter | None

    def fill(self, image: bytes, region: Region) -> bytes:
        self.inpainter = self.inpainter or load_inpainter()
        return lossless(self.inpainter.inpaint(decode(image), region))
