"""Put requests to a model wherever it runs, and give up on one that hangs or dies."""

import secrets
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future, wait

from cfvqa_core.base.errors import UserError
from cfvqa_core.models.vqa import calls
from cfvqa_core.models.vqa.contract import ModelInfo
from cfvqa_core.models.vqa.failures import failure
from cfvqa_core.models.vqa.files_read import FilesRead
from cfvqa_core.models.vqa.requests import Request
from cfvqa_core.models.vqa.time_limit import HOW_TO_RAISE, LOADING_FACTOR, seconds_an_answer
from cfvqa_core.models.workers import TimeLimitPassed, Workers, WorkerStopped

_ONE_CALLABLE_AT_A_TIME = threading.Lock()


class Asker:
    """One run of questions to one model."""

    def __init__(self, workers: Workers, info: ModelInfo) -> None:
        self._workers, self._info = workers, info
        self._run = secrets.token_hex(8) if info.kind == "function" else ""
        self._loading = threading.Lock()
        self._load_seconds: float | None = None
        self._in_this_process = (
            None if info.function is None else calls.LoadedModel(info, FilesRead())
        )

    def ask(self, image: bytes, requests: Sequence[Request]) -> calls.Reply:
        name, question = self._info.name, requests[0].question
        try:
            return self._reply(image, requests)
        except WorkerStopped as error:
            raise failure(name, question, str(error)) from error
        except TimeLimitPassed:
            late = f"It gave no answer within {seconds_an_answer():g} seconds."
            raise failure(name, question, f"{late} {HOW_TO_RAISE} Finished work is kept.") from None

    def _reply(self, image: bytes, requests: Sequence[Request]) -> calls.Reply:
        if self._info.is_local:
            return self._workers.run(calls.ask, self._info, image, requests)
        seconds = seconds_an_answer() * max(1, sum(request.looks for request in requests))
        if self._in_this_process:
            return _ask_in_thread(self._in_this_process, image, requests, seconds)
        # The call may reach a worker that has yet to load the model.
        seconds += 3 * self._load_once()
        return self._workers.run(calls.ask, self._info, image, requests, self._run, seconds=seconds)

    def _load_once(self) -> float:
        """The seconds that loading takes, which has a longer limit than an answer."""
        with self._loading:
            if self._load_seconds is None:
                started = time.monotonic()
                self._load()
                self._load_seconds = time.monotonic() - started
            return self._load_seconds

    def _load(self) -> None:
        name, limit = self._info.name, LOADING_FACTOR * seconds_an_answer()
        try:
            self._workers.run(calls.load, self._info, self._run, seconds=limit)
        except WorkerStopped as error:
            raise UserError(f"{name} could not be loaded. {error}") from error
        except TimeLimitPassed:
            raise UserError(
                f"{name} did not load within {limit:g} seconds. {HOW_TO_RAISE}"
            ) from None


def _ask_in_thread(
    model: calls.LoadedModel, image: bytes, requests: Sequence[Request], seconds: float
) -> calls.Reply:
    """A callable object stays with its owner: a copy might not pickle, or not be the same model."""
    reply: Future[calls.Reply] = Future()

    def ask() -> None:
        try:
            reply.set_result(model.ask(image, requests))
        except BaseException as error:
            reply.set_exception(error)

    with _ONE_CALLABLE_AT_A_TIME:
        # A daemon, since a thread that hangs cannot be ended and must not keep Python from exiting.
        threading.Thread(target=ask, daemon=True).start()
        if not wait([reply], seconds).done:
            raise TimeLimitPassed
    return reply.result()
