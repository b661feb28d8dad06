"""What can be asked of a model about one picture, where it is run, and how the result is stored."""

import json
import secrets
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future, wait
from dataclasses import astuple, dataclass
from typing import Any

import cv2
import numpy as np

from cfvqa_core.base.errors import UserError
from cfvqa_core.models.vqa.answer import (
    HOW_TO_RAISE,
    LOADING_FACTOR,
    Answer,
    model_error,
    quote,
    seconds_an_answer,
)
from cfvqa_core.models.vqa.catalogue import load_vqa
from cfvqa_core.models.vqa.kinds.function import forget_module
from cfvqa_core.models.vqa.meter import Meter, stop_if_ended
from cfvqa_core.models.vqa.model import Picture, VQAModel
from cfvqa_core.models.vqa.spec import ModelSpec
from cfvqa_core.models.workers import ONE_AT_A_TIME, TimeLimitPassed, Workers, WorkerStopped

HEATMAP_SIDE = 96
_ONE_CALLABLE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class AnswerRequest:
    question: str
    again: int = 0
    """Counts the times that the same was asked before, each of which has its own answer."""

    def run(self, model: VQAModel, image: Any) -> bytes:
        return json.dumps(astuple(model.answer(image, self.question))).encode()

    @staticmethod
    def read(stored: bytes) -> Answer:
        answer, confidence, failure = json.loads(stored)
        return Answer(answer, _rounded(confidence), failure)


@dataclass(frozen=True)
class ProbabilityRequest:
    """How likely the model finds a given answer."""

    question: str
    answer: str

    def run(self, model: VQAModel, image: Any) -> bytes:
        return json.dumps(model.probability(image, self.question, self.answer)).encode()

    @staticmethod
    def read(stored: bytes) -> float | None:
        return _rounded(json.loads(stored))


@dataclass(frozen=True)
class AttentionRequest:
    question: str
    method: str

    def run(self, model: VQAModel, image: Any) -> bytes:
        heatmap = model.attention(image, self.question, self.method)
        small = cv2.resize(heatmap, (HEATMAP_SIDE, HEATMAP_SIDE), interpolation=cv2.INTER_AREA)
        return small.astype("<f2").tobytes()

    @staticmethod
    def read(stored: bytes) -> np.ndarray:
        """float32 [HEATMAP_SIDE, HEATMAP_SIDE], over the whole image."""
        return np.frombuffer(stored, "<f2").reshape(HEATMAP_SIDE, -1).astype(np.float32)


Request = AnswerRequest | ProbabilityRequest | AttentionRequest


def _rounded(probability: float | None) -> float | None:
    """Later digits differ from one processor to the next."""
    return None if probability is None else round(probability, 3)


class Runner:
    """Runs requests where the model is, counts them, and gives up on a model that hangs or dies."""

    def __init__(
        self, workers: Workers, spec: ModelSpec, meter: Meter, loaded: VQAModel | None
    ) -> None:
        self._spec, self._meter = spec, meter
        self._workers = workers.for_gpu() if spec.device not in ("", "cpu") else workers
        # A worker can outlive a function's weights, so each runner has it imported anew.
        self._edition = "" if spec.is_local else secrets.token_hex(8)
        self._loading = threading.Lock()
        self._load_seconds: float | None = None
        if not loaded and (spec.in_threads or spec.function):
            loaded = load_vqa(spec)
        if loaded and spec.in_threads:
            loaded.meter = meter
        self.here = loaded
        """The model, if it is in this process."""

    def run(self, image: Picture | None, requests: Sequence[Request]) -> list[bytes]:
        if self.here and (self._spec.in_threads or self._spec.is_local):
            return [request.run(self.here, image) for request in requests]
        name, question = self._spec.name, requests[0].question
        try:
            if self.here:
                return self._run_callable(self.here, image, requests)
            return self._run_in_worker(image, requests)
        except WorkerStopped as error:
            raise UserError(f"{name} stopped at about {quote(question)!r}. {error}") from error
        except TimeLimitPassed:
            late = f"It gave no answer within {seconds_an_answer():g} seconds. {HOW_TO_RAISE}"
            raise model_error(name, question, f"{late} Finished work is kept.") from None

    def _count(self, requests: Sequence[Request]) -> None:
        stop_if_ended()
        self._meter.count(sum(isinstance(each, AnswerRequest) for each in requests))

    def _run_in_worker(self, image: Picture | None, requests: Sequence[Request]) -> list[bytes]:
        seconds = None
        if not self._spec.is_local:
            # The call may reach a worker that has yet to load the model.
            seconds = seconds_an_answer() + 3 * self._load_once(image)
        self._count(requests)
        given = self._spec, self._edition, image, requests
        results, tokens = self._workers.run(_work, *given, seconds=seconds)
        self._meter.count(tokens=tokens)
        return results

    def _load_once(self, image: Picture | None) -> float:
        """The seconds that loading takes, which has a longer limit than an answer."""
        limit = LOADING_FACTOR * seconds_an_answer()
        with self._loading:
            if self._load_seconds is None:
                started = time.monotonic()
                try:
                    self._workers.run(_work, self._spec, self._edition, image, [], seconds=limit)
                except TimeLimitPassed:
                    late = f"{self._spec.name} did not load within {limit:g} seconds."
                    raise UserError(f"{late} {HOW_TO_RAISE}") from None
                self._load_seconds = time.monotonic() - started
            return self._load_seconds

    def _run_callable(
        self, model: VQAModel, image: Picture | None, requests: Sequence[Request]
    ) -> list[bytes]:
        """It stays with its owner: a copy might not pickle, or not be the same model."""
        reply: Future[list[bytes]] = Future()

        def ask() -> None:
            try:
                reply.set_result([request.run(model, image) for request in requests])
            except BaseException as error:
                reply.set_exception(error)

        with _ONE_CALLABLE_AT_A_TIME:
            self._count(requests)
            # A daemon, since a thread that hangs cannot be ended and must not keep Python alive.
            threading.Thread(target=ask, daemon=True).start()
            if not wait([reply], seconds_an_answer()).done:
                raise TimeLimitPassed
        return reply.result()


# A worker holds one model that is shown pictures, and one that only reads, as a judge does.
_held: dict[bool, tuple[str, VQAModel]] = {}


def _work(
    spec: ModelSpec, edition: str, image: Picture | None, requests: Sequence[Request]
) -> tuple[list[bytes], int]:
    """What a worker runs: the results, and the tokens that they took."""
    wanted, reads_only = spec.key + spec.device + edition, image is None
    with ONE_AT_A_TIME:
        if reads_only not in _held or _held[reads_only][0] != wanted:
            _held.pop(reads_only, None)  # first, so that the two are never in memory together
            if spec.kind == "function":
                forget_module(spec.name)
            _held[reads_only] = wanted, load_vqa(spec)
        model = _held[reads_only][1]
        before = model.meter.tokens
        return [request.run(model, image) for request in requests], model.meter.tokens - before
