"""What workers run. Everything goes in and out by value, so no shared disk is needed."""

import io
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import cv2
import numpy as np

from cfvqa_core.datasets.images import decode
from cfvqa_core.models.vqa.catalogue import describe_model, load_vqa
from cfvqa_core.models.vqa.contract import ModelInfo, VQAModel
from cfvqa_core.models.workers import ONE_AT_A_TIME

if TYPE_CHECKING:
    pass

HEATMAP_SIDE = 96
Request = tuple[str, str, str]
"""("answer", question, ""), ("attention", question, method) or ("probability", question, answer)."""


@lru_cache(maxsize=1)
def _model(info: ModelInfo) -> VQAModel:
    if info.kind == "function":
        describe_model(info.name)  # puts the current folder on this process's path
    return load_vqa(info)


def ask(info: ModelInfo, image: bytes, requests: Sequence[Request]) -> list[bytes]:
    """Several requests about one image, so that a model can look at it once. Results are .npy."""
    picture, results = decode(image), []
    with ONE_AT_A_TIME:
        model = _model(info)
        for kind, question, detail in requests:
            if kind == "attention":
                heatmap = model.attention(picture, question, detail)
                small = cv2.resize(heatmap, (HEATMAP_SIDE,) * 2, interpolation=cv2.INTER_AREA)
                result = small.astype(np.float16)
            elif kind == "probability":
                result = np.array(_rounded(model.probability(picture, question, detail)))
            else:
                answer = model.answer(picture, question)
                result = np.array([answer.answer, _rounded(answer.confidence)])
            buffer = io.BytesIO()
            np.save(buffer, result)
            results.append(buffer.getvalue())
    return results


def _rounded(confidence: float | None) -> str:
    return "" if confidence is None else f"{confidence:.3f}"
