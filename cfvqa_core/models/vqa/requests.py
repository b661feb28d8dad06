"""What can be asked of a model about one image, and how each result is stored."""

import io
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from cfvqa_core.models.vqa.answer import Answer
from cfvqa_core.models.vqa.contract import VQAModel

HEATMAP_SIDE = 96


@dataclass(frozen=True)
class AnswerRequest:
    question: str

    @property
    def key(self) -> tuple[str, ...]:
        return ("answer", self.question, "")

    def run(self, model: VQAModel, image: Image.Image) -> bytes:
        said = model.answer(image, self.question)
        return _to_npy(np.array([said.answer, _to_text(said.confidence)]))

    @staticmethod
    def read(stored: bytes) -> Answer:
        answer, confidence = _from_npy(stored)
        return Answer(str(answer), _to_number(confidence))


@dataclass(frozen=True)
class ProbabilityRequest:
    """How likely the model finds a given answer."""

    question: str
    answer: str

    @property
    def key(self) -> tuple[str, ...]:
        return ("probability", self.question, self.answer)

    def run(self, model: VQAModel, image: Image.Image) -> bytes:
        probability = model.probability(image, self.question, self.answer)
        return _to_npy(np.array(_to_text(probability)))

    @staticmethod
    def read(stored: bytes) -> float | None:
        return _to_number(_from_npy(stored))


@dataclass(frozen=True)
class AttentionRequest:
    question: str
    method: str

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


Request = AnswerRequest | ProbabilityRequest | AttentionRequest


def _to_npy(array: np.ndarray) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


def _from_npy(stored: bytes) -> np.ndarray:
    return np.load(io.BytesIO(stored))


def _to_text(probability: float | None) -> str:
    return "" if probability is None else f"{probability:.3f}"


def _to_number(text: object) -> float | None:
    return float(str(text)) if str(text) else None
