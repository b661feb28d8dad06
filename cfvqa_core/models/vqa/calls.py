"""What workers run. Everything goes in and out by value, so no shared disk is needed."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

from cfvqa_core.base.errors import UserError
from cfvqa_core.datasets.images import decode
from cfvqa_core.models.vqa.catalogue import load_vqa
from cfvqa_core.models.vqa.contract import ModelInfo
from cfvqa_core.models.vqa.files_read import FilesRead
from cfvqa_core.models.vqa.requests import Request
from cfvqa_core.models.vqa.user_code import forget_modules, module_digest
from cfvqa_core.models.workers import ONE_AT_A_TIME


@dataclass(frozen=True)
class Reply:
    results: list[bytes]
    files: dict[str, str]
    """Stamps of all the files that a function has read since it was loaded, by path."""


class LoadedModel:
    """A model in this process, with the files that it has read if it is the user's code."""

    def __init__(self, info: ModelInfo, files: FilesRead) -> None:
        self._files = files
        self._watch = files.watch if info.kind == "function" else nullcontext
        with self._watch():
            self._model = load_vqa(info)

    def ask(self, image: bytes, requests: Sequence[Request]) -> Reply:
        picture: Any = decode(image) if image else None
        with self._watch():
            results = [request.run(self._model, picture) for request in requests]
        return Reply(results, dict(self._files.stamps))


_loaded: dict[tuple[ModelInfo, str], LoadedModel] = {}  # at most one
_files_read: dict[str, FilesRead] = {}  # by each function's name, when it was last loaded


def load(info: ModelInfo, run: str) -> None:
    with ONE_AT_A_TIME:
        _model(info, run)


def ask(info: ModelInfo, image: bytes, requests: Sequence[Request], run: str = "") -> Reply:
    """Several requests about one image, so that a model can look at it once.

    The model is loaded anew for each `run`: a worker can outlive a function's weights.
    """
    with ONE_AT_A_TIME:
        return _model(info, run).ask(image, requests)


def _model(info: ModelInfo, run: str) -> LoadedModel:
    if (info, run) not in _loaded:
        _loaded.clear()  # first, so that two models are never in memory at once
        files = FilesRead()
        if info.kind == "function":
            with files.watch():  # finding a module imports its package
                _prepare_import(info)
            _files_read[info.name] = files
        _loaded[info, run] = LoadedModel(info, files)
    return _loaded[info, run]


def _prepare_import(info: ModelInfo) -> None:
    forget_modules(info.name, {path for files in _files_read.values() for path in files.stamps})
    if module_digest(info.name) != info.code:
        raise UserError(
            f"A worker found other code for {info.name} than this command did. If the file was just "
            "edited, try again; on a cluster, give every worker the same copy."
        )
