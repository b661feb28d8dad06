"""Ask the models through workers, and keep what they say on disk by content."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from cfvqa_core.box import Box
from cfvqa_core.datasets.images import size_of
from cfvqa_core.models import calls
from cfvqa_core.models.contract import Answer, ModelInfo
from cfvqa_core.models.inpainting import InpainterInfo, choose_inpainter
from cfvqa_core.models.workers import Workers
from cfvqa_core.storage import digest, write_file
from cfvqa_core.workspace import Workspace

CACHE_FORMAT = 1


@dataclass(frozen=True)
class Lab:
    """Images are encoded files. Calls block; `workers.map` overlaps them."""

    workspace: Workspace
    workers: Workers
    model: ModelInfo

    def answers(self, image: bytes, questions: Sequence[str]) -> list[Answer]:
        return [_answer(each) for each in self._ask(image, [("answer", q, "") for q in questions])]

    def answer(self, image: bytes, question: str) -> Answer:
        return self.answers(image, [question])[0]

    def look(
        self, image: bytes, question: str, methods: Sequence[str]
    ) -> tuple[Answer, list[np.ndarray]]:
        """The answer, and an [H, W] heatmap by each method, from one look at the image."""
        for method in methods:
            self.model.check_method(method)
        requests = [("answer", question, ""), *(("attention", question, m) for m in methods)]
        answer, *maps = self._ask(image, requests)
        return _answer(answer), [
            cv2.resize(each.astype(np.float32), size_of(image)) for each in maps
        ]

    def reconsider(self, image: bytes, question: str, earlier: str) -> tuple[Answer, float | None]:
        """The answer, and the confidence that is left in an earlier one, if the model can say."""
        answer, left = self._ask(
            image, [("answer", question, ""), ("probability", question, earlier)]
        )
        return _answer(answer), _number(left)

    def inpainter(self, name: str) -> InpainterInfo:
        """Chosen in a worker, since the choice may have to run a model."""
        return self.workers.run(choose_inpainter, name)

    def fill(self, image: bytes, box: Box, inpainter: InpainterInfo) -> bytes:
        path = self._path("fills", inpainter.name, inpainter.revision, image, box)
        if not _kept(path):
            write_file(path, self.workers.run(calls.fill, inpainter, image, box))
        return path.read_bytes()

    def _ask(self, image: bytes, requests: Sequence[calls.Request]) -> list[np.ndarray]:
        model = (self.model.name, self.model.revision, self.model.prompt, digest(image))
        paths = {request: self._path("outputs", *model, *request) for request in requests}
        if missing := [request for request, path in paths.items() if not _kept(path)]:
            results = self.workers.run(calls.ask, self.model, image, missing)
            for request, result in zip(missing, results, strict=True):
                write_file(paths[request], result)
        return [np.load(io.BytesIO(paths[request].read_bytes())) for request in requests]

    def _path(self, kind: str, *key: object) -> Path:
        name = digest(CACHE_FORMAT, *key)
        return self.workspace.cache / kind / name[:2] / name


def _kept(path: Path) -> bool:
    return path.exists() and path.stat().st_size > 0  # a power cut can leave an empty file


def _number(text: object) -> float | None:
    return float(str(text)) if str(text) else None


def _answer(stored: np.ndarray) -> Answer:
    return Answer(str(stored[0]), _number(stored[1]))
