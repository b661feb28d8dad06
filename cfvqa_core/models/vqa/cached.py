"""Ask a VQA model through workers, and keep what it says."""

import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from cfvqa_core.base.hashes import digest
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.datasets.images import size_of
from cfvqa_core.models.cache import Cache, Key
from cfvqa_core.models.vqa.answer import Answer
from cfvqa_core.models.vqa.asking import Asker
from cfvqa_core.models.vqa.contract import ModelInfo
from cfvqa_core.models.vqa.requests import (
    AnswerRequest,
    AttentionRequest,
    ProbabilityRequest,
    Request,
)
from cfvqa_core.models.vqa.series import Series
from cfvqa_core.models.workers import Workers

TRUST_SECONDS = 300  # for which a model with no revision is taken not to change unseen


@dataclass(frozen=True)
class _Run:
    """A stretch of questions over which the model is taken to stay the same."""

    asker: Asker
    key: Key = ()
    """Added to the keys of its results."""
    series: Series | None = None


class CachedModel:
    """Images are encoded files. Calls block; `workers.map` overlaps them.

    Make one for each piece of work. If neither files nor a stated revision identify the model, it
    is checked before its earlier answers are used: at the first call, and after a long pause.

    A page, which asks a few questions at a time, passes a token for its `viewer`. Such a model is
    then not checked, and its answers are reused only for that viewer and for a few minutes.
    """

    def __init__(
        self, workspace: Workspace, workers: Workers, info: ModelInfo, viewer: str = ""
    ) -> None:
        self.workspace, self.workers, self.info = workspace, workers, info
        self._viewer = viewer
        self._cache = Cache(workspace.cache / "outputs")
        self._starting = threading.Lock()
        self._run: _Run | None = None
        self._last_used = 0.0

    def answers(self, image: bytes, questions: Sequence[str]) -> list[Answer]:
        return self._ask(image, [AnswerRequest(question) for question in questions])

    def answer(self, image: bytes | None, question: str) -> Answer:
        """With no image, a chat model or a function gets the text alone, in no prompt."""
        return self.answers(image or b"", [question])[0]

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
        run = self._current_run()
        about = (*self.info.cache_key, *run.key, digest(image))
        found = {each: self._cache.get(about + each.key, each.is_whole) for each in requests}
        missing = [request for request, stored in found.items() if stored is None]
        for batch in self._batches(missing):
            reply = run.asker.ask(image, batch)
            results = dict(zip(batch, reply.results, strict=True))
            if run.series:
                run.series.note(image, _answers_among(results), reply.files)
            for request, result in results.items():
                found[request] = self._cache.put(about + request.key, result)
        self._last_used = time.time()
        return [request.read(found[request] or b"") for request in requests]

    def _batches(self, requests: list[Request]) -> list[list[Request]]:
        """A local model shares its look at an image among requests. Others are asked one at a time,
        so that a failure names its own question and loses no other's answer."""
        if self.info.is_local and requests:
            return [requests]
        return [[request] for request in requests]

    def _current_run(self) -> _Run:
        with self._starting:
            if not self._run or self._has_expired(self._run):
                self._run = self._start_run()
            self._last_used = time.time()
            return self._run

    def _has_expired(self, run: _Run) -> bool:
        if self.info.versioned:
            return False
        if self._viewer:
            return run.key != self._viewers_key()
        return time.time() - self._last_used > TRUST_SECONDS

    def _viewers_key(self) -> Key:
        return self._viewer, time.time() // TRUST_SECONDS

    def _start_run(self) -> _Run:
        asker = Asker(self.workers, self.info)
        if self.info.versioned:
            return _Run(asker)
        if self._viewer:
            return _Run(asker, self._viewers_key())
        series = Series(self.workspace.cache / "series", self.info, asker, self.workers)
        return _Run(asker, (series.id,), series)


def _answers_among(results: dict[Request, bytes]) -> dict[str, Answer]:
    return {
        request.question: request.read(result)
        for request, result in results.items()
        if isinstance(request, AnswerRequest)
    }
