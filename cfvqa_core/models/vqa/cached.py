"""Ask a VQA model through workers, and keep what it says."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from cfvqa_core.base.hashes import digest
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.datasets.images import size_of
from cfvqa_core.models.cache import Cache
from cfvqa_core.models.vqa import calls
from cfvqa_core.models.vqa.contract import Answer, ModelInfo
from cfvqa_core.models.vqa.requests import (
    AnswerRequest,
    AttentionRequest,
    ProbabilityRequest,
    Request,
)
from cfvqa_core.models.workers import Workers


@dataclass(frozen=True)
class CachedModel:
    """Images are encoded files. Calls block; `workers.map` overlaps them."""

    workspace: Workspace
    workers: Workers
    info: ModelInfo

    def answers(self, image: bytes, questions: Sequence[str]) -> list[Answer]:
        return self._ask(image, [AnswerRequest(question) for question in questions])

    def answer(self, image: bytes, question: str) -> Answer:
        return self.answers(image, [question])[0]

    def look(
        self, image: bytes, question: str, methods: Sequence[str]
    ) -> tuple[Answer, list[np.ndarray]]:
        """The answer, and an [H, W] heatmap by each method, from one look at the image."""
        for method in methods:
            self.info.check_method(method)
        attention = [AttentionRequest(question, method) for method in methods]
        answer, *heatmaps = self._ask(image, [AnswerRequest(question), *attention])
        return answer, [cv2.resize(heatmap, size_of(image)) for heatmap in heatmaps]

    def reconsider(self, image: bytes, question: str, earlier: str) -> tuple[Answer, float | None]:
        """The answer, and the confidence that is left in an earlier one, if the model can say."""
        requests: list[Request] = [AnswerRequest(question), ProbabilityRequest(question, earlier)]
        answer, left = self._ask(image, requests)
        return answer, left

    def _ask(self, image: bytes, requests: Sequence[Request]) -> list[Any]:
        cache = Cache(self.workspace.cache / "outputs")
        about = (self.info.name, self.info.revision, self.info.prompt, digest(image))
        found = {request: kept for request in requests if (kept := cache.get(about + request.key))}
        if missing := [request for request in dict.fromkeys(requests) if request not in found]:
            results = self.workers.run(calls.ask, self.info, image, missing)
            for request, result in zip(missing, results, strict=True):
                found[request] = cache.put(about + request.key, result)
        return [request.read(found[request]) for request in requests]
