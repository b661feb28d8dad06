"""The one class that asks a VQA model, and keeps what it says."""

import secrets
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import cv2
import numpy as np

from cfvqa_core.base.progress import Progress, silent
from cfvqa_core.base.region import Box
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.datasets.dataset import Dataset
from cfvqa_core.datasets.images import as_shown, decode, size_of
from cfvqa_core.datasets.items import Item
from cfvqa_core.models.cache import Cache, MemoryCache, picture_cache, work_cache
from cfvqa_core.models.vqa.answer import Answer, about_image
from cfvqa_core.models.vqa.catalogue import on_this_hardware
from cfvqa_core.models.vqa.kinds.predictions import MISSING, Predictions, read_predictions
from cfvqa_core.models.vqa.meter import Budget, Given, Meter, Result
from cfvqa_core.models.vqa.model import VQAModel, as_heatmap
from cfvqa_core.models.vqa.occlusion import Same, hidden, occlusion_map, same_words
from cfvqa_core.models.vqa.requests import (
    AnswerRequest,
    AttentionRequest,
    ProbabilityRequest,
    Request,
    Runner,
)
from cfvqa_core.models.vqa.spec import ModelSpec
from cfvqa_core.models.workers import IN_THIS_PROCESS, Workers

RESUMED_NOTE = (
    "The model has no revision, and this used the answers that it gave earlier for the same work. "
    "If it has changed since, start afresh (--fresh), or state a revision."
)
_NO_TEMPERATURE = "the temperature was refused"


class CachedModel:
    """Images are encoded files. Calls block; `map` overlaps them. Make one for each piece of work.

    A model with no revision may change unseen, so its answers are kept under the name of the `work`
    until `cache.forget_work` ends that. With no such name, they last as long as this object.
    With `fresh`, nothing that was kept before is used.
    """

    def __init__(
        self,
        workspace: Workspace,
        workers: Workers,
        spec: ModelSpec,
        *,
        work: str = "",
        fresh: bool = False,
        budget: Budget | None = None,
        progress: Progress = silent,
    ) -> None:
        self.workspace, self.workers, self.spec = workspace, workers, spec
        self.meter = Meter(spec.concurrency, budget, progress)
        self.resumed = False
        """Whether it gave an answer that a model with no revision had given to an earlier run."""
        self._cache: Cache | MemoryCache = MemoryCache()
        if spec.versioned or work:
            self._cache = (
                picture_cache(workspace) if spec.versioned else work_cache(workspace, work)
            )
        self._fresh, self._written = fresh, set[tuple[object, ...]]()
        self._loaded: VQAModel | None = None
        self._predictions: dict[Dataset, Predictions] = {}
        self._guard = threading.RLock()
        self._asking = weakref.WeakValueDictionary[tuple[object, ...], Any]()

    @classmethod
    def of_loaded(cls, model: VQAModel) -> Self:
        """Asks a model in this process, and writes nothing."""
        asker = cls(Workspace(Path()), IN_THIS_PROCESS, model.spec)
        asker._cache, asker._loaded = MemoryCache(), model
        return asker

    @property
    def requests(self) -> int:
        """Those that were really sent, whether or not they were answered."""
        return self.meter.requests

    @property
    def tokens(self) -> int:
        return self.meter.tokens

    @property
    def temperature_refused(self) -> bool:
        """Whether the server would not take a temperature of 0, and so may answer at random."""
        return self._cache.about(b"").get((*self._identity, _NO_TEMPERATURE)) is not None

    def record(self) -> dict[str, Any]:
        """The spec's record, with what only the workers and the server can tell."""
        return self._settled.record() | {"temperature_refused": self.temperature_refused}

    def shown_request(self, image: bytes, question: str) -> dict[str, Any]:
        return (self._runner.here or VQAModel(self.spec)).shown_request(image, question)

    def map(self, work: Callable[[Given], Result], given: Iterable[Given]) -> Iterator[Result]:
        """Do `work`, which asks this model, in enough threads to keep it and the workers busy."""
        return self.meter.map(work, given, self.spec.concurrency + 2 * self.workers.count)

    def answers(self, image: bytes, questions: Sequence[str], again: int = 0) -> list[Answer]:
        """Each value of `again` asks anew, to see whether the model repeats itself."""
        return self._ask(image, [AnswerRequest(question, again) for question in questions])

    def replies(self, dataset: Dataset, items: Sequence[Item], again: int = 0) -> list[Answer]:
        """To some of a data set's own questions about one image, which a table can answer too."""
        if not self.spec.can_be_asked:
            return [self.predictions(dataset).by_item.get(item.id, MISSING) for item in items]
        with about_image(items[0].image):
            image = as_shown(dataset.image_path(items[0]))
            return self.answers(image, [item.question for item in items], again)

    def predictions(self, dataset: Dataset) -> Predictions:
        with self._guard:
            if dataset not in self._predictions:
                self._predictions[dataset] = read_predictions(self.spec.name, dataset)
            return self._predictions[dataset]

    def answer(self, image: bytes | None, question: str, again: int = 0) -> Answer:
        """With no image, a chat model or a function gets the text alone, in no prompt."""
        return self.answers(image or b"", [question], again)[0]

    def look(
        self, image: bytes, question: str, methods: Sequence[str], same: Same = same_words
    ) -> tuple[Answer, list[np.ndarray]]:
        """The answer, and an [H, W] heatmap by each method. Occlusion compares replies by `same`."""
        for method in methods:
            self.spec.check_method(method)
        direct = [method for method in methods if method != "occlusion"]
        attention = [AttentionRequest(question, method) for method in direct]
        answer, *grids = self._ask(image, [AnswerRequest(question), *attention])
        size = size_of(image)
        maps = {name: cv2.resize(grid, size) for name, grid in zip(direct, grids, strict=True)}

        def without(box: Box, earlier: str) -> tuple[Answer, float | None]:
            return self._reconsider(image, question, earlier, box)

        if "occlusion" in methods:
            maps["occlusion"] = as_heatmap(occlusion_map(size, answer, without, same), size)
        return answer, [maps[method] for method in methods]

    def reconsider(self, image: bytes, question: str, earlier: str) -> tuple[Answer, float | None]:
        """The answer, and the confidence that is left in an earlier one, if the model can say."""
        return self._reconsider(image, question, earlier, None)

    def _reconsider(
        self, image: bytes, question: str, earlier: str, hide: Box | None
    ) -> tuple[Answer, float | None]:
        if not self.spec.is_local:
            return self._ask(image, [AnswerRequest(question)], hide)[0], None
        requests: list[Request] = [AnswerRequest(question), ProbabilityRequest(question, earlier)]
        answer, left = self._ask(image, requests, hide)
        return answer, left

    def _ask(self, image: bytes, requests: Sequence[Request], hide: Box | None = None) -> list[Any]:
        """A local model shares its look at an image among requests. Others get one at a time, so
        that a failure names its own question and loses no other's answer."""
        distinct = list(dict.fromkeys(requests))
        together = self.spec.is_local and self.meter.budget.allows(len(distinct))
        batches = [distinct] if together else [[request] for request in distinct]
        cache = self._cache.about(image)

        def results(batch: list[Request]) -> dict[Request, bytes]:
            return self._results(cache, image, hide, batch)

        arriving: Iterable[dict[Request, bytes]] = map(results, batches)
        if len(batches) > 1 and self.spec.concurrency > 1:
            arriving = self.meter.map(results, batches, self.spec.concurrency)
        found = {request: stored for each in arriving for request, stored in each.items()}
        return [request.read(found[request]) for request in requests]

    def _results(
        self, cache: Cache | MemoryCache, image: bytes, hide: Box | None, batch: list[Request]
    ) -> dict[Request, bytes]:
        keys = {request: (*self._identity, hide, request) for request in batch}
        with ExitStack() as held:
            # Two threads that want one answer pay for it once, and get the same.
            for key in sorted(keys.values(), key=str):
                with self._guard:
                    lock = self._asking.setdefault((cache.picture, key), threading.Lock())
                held.enter_context(lock)
            kept = {request: self._kept(cache, key) for request, key in keys.items()}
            found = {request: stored for request, stored in kept.items() if stored is not None}
            if missing := [request for request in batch if request not in found]:
                for request, result in zip(missing, self._run(image, hide, missing), strict=True):
                    found[request] = cache.put(keys[request], result)
                    self._written.add((cache.picture, keys[request]))
        return found

    def _kept(self, cache: Cache | MemoryCache, key: tuple[object, ...]) -> bytes | None:
        is_own = (cache.picture, key) in self._written
        stored = cache.get(key) if is_own or not self._fresh else None
        if stored is not None and not is_own and not self.spec.versioned:
            self.resumed = True
        return stored

    def _run(self, image: bytes, hide: Box | None, requests: list[Request]) -> list[bytes]:
        with self._guard:
            runner = self._runner
        results = runner.run(hidden(decode(image), hide) if hide else image or None, requests)
        if runner.here and runner.here.temperature_refused and not self.temperature_refused:
            self._cache.about(b"").put((*self._identity, _NO_TEMPERATURE), b"")
        return results

    @cached_property
    def _runner(self) -> Runner:
        return Runner(self.workers, self._settled, self.meter, self._loaded)

    @cached_property
    def _settled(self) -> ModelSpec:
        """Only a worker can say what hardware it has, and asking keeps torch out of this process."""
        if self._loaded or not self.spec.is_local:
            return self.spec
        return self.workers.once(on_this_hardware, self.spec)

    @cached_property
    def _identity(self) -> tuple[str, ...]:
        if self.spec.function and not self.spec.versioned and "<" in self.spec.name:
            return self._settled.key, _token_of(self.spec.function)
        return (self._settled.key,)


_tokens: dict[int, str] = {}


def _token_of(function: Callable[..., object]) -> str:
    """Many lambdas and objects have one name, so only the very same one resumes its work."""
    owner, token = getattr(function, "__self__", function), secrets.token_hex(8)
    with suppress(TypeError):  # not every object can be watched
        weakref.finalize(owner, _tokens.pop, id(owner), None)
        return _tokens.setdefault(id(owner), token)
    return token
