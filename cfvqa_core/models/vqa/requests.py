"""What can be asked of a model about one image, and how each result is stored."""

import io
import json
import re
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from PIL import Image

from cfvqa_core.models.vqa.answer import Answer
from cfvqa_core.models.vqa.contract import VQAModel
from cfvqa_core.models.vqa.occlusion import OCCLUSION_LOOKS

HEATMAP_SIDE = 96


@dataclass(frozen=True)
class AnswerRequest:
    question: str
    looks = 1
    """The most answers that it takes from a model that can only answer."""

    @property
    def key(self) -> tuple[str, ...]:
        return ("reply", self.question)

    def run(self, model: VQAModel, image: Any) -> bytes:
        said = model.answer(image, self.question)
        confidence = _to_number(_to_text(said.confidence))
        return json.dumps([said.answer, confidence, said.failure]).encode()

    @staticmethod
    def read(stored: bytes) -> Answer:
        return Answer(*json.loads(stored))

    @staticmethod
    def is_whole(stored: bytes) -> bool:
        return False


@dataclass(frozen=True)
class ProbabilityRequest:
    """How likely the model finds a given answer."""

    question: str
    answer: str
    looks = 0

    @property
    def key(self) -> tuple[str, ...]:
        return ("probability", self.question, self.answer)

    def run(self, model: VQAModel, image: Image.Image) -> bytes:
        probability = model.probability(image, self.question, self.answer)
        return _to_npy(np.array(_to_text(probability)))

    @staticmethod
    def read(stored: bytes) -> float | None:
        return _to_number(_from_npy(stored))

    @staticmethod
    def is_whole(stored: bytes) -> bool:
        array = _whole_array(stored, (), "U")
        return array is not None and _is_probability(array)


@dataclass(frozen=True)
class AttentionRequest:
    question: str
    method: str

    @property
    def looks(self) -> int:
        return 1 + OCCLUSION_LOOKS if self.method == "occlusion" else 0

    @property
    def key(self) -> tuple[str, ...]:
        return ("attention", self.question, self.method)

    def run(self, model: VQAModel, image: Image.Image) -> bytes:
        heatmap = model.attention(image, self.question, self.method)
        small = cv2.resize(heatmap, (HEATMAP_SIDE, HEATMAP_SIDE), interpolation=cv2.INTER_AREA)
        return _to_npy(small.astype(np.float16))

    @staticmethod
    def read(stored: bytes) -> np.ndarray:
        """float32 [HEATMAP_SIDE, HEATMAP_SIDE], over the whole image."""
        return _from_npy(stored).astype(np.float32)

    @staticmethod
    def is_whole(stored: bytes) -> bool:
        array = _whole_array(stored, (HEATMAP_SIDE, HEATMAP_SIDE), "f")
        return array is not None and bool(((array >= 0) & (array <= 1)).all())


Request = AnswerRequest | ProbabilityRequest | AttentionRequest


def _to_npy(array: np.ndarray) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


def _from_npy(stored: bytes) -> np.ndarray:
    return np.load(io.BytesIO(stored))


def _whole_array(stored: bytes, shape: tuple[int, ...], kind: str) -> np.ndarray | None:
    """The array, if these bytes are exactly one of that shape and kind of element."""
    try:
        array = _from_npy(stored)
        array.tolist()  # fails on a code that is no character
        fits = array.shape == shape and array.dtype.kind == kind and _to_npy(array) == stored
    except Exception:  # numpy's reader fails in many ways on damaged bytes
        return None
    return array if fits else None


def _is_probability(text: object) -> bool:
    return re.fullmatch(r"|0\.[0-9]{3}|1\.000", str(text)) is not None


def _to_text(probability: float | None) -> str:
    return "" if probability is None else f"{probability:.3f}"


def _to_number(text: object) -> float | None:
    return float(str(text)) if str(text) else None
