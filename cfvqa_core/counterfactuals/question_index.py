"""A FAISS index of question embeddings, kept under index/."""

import json
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from cfvqa_core.base.files import new_file, write_file
from cfvqa_core.base.hashes import digest
from cfvqa_core.base.progress import Progress, silent
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.models import embedding
from cfvqa_core.models.hub import locate
from cfvqa_core.models.workers import Result, Workers, local_workers

EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
FORMAT = 1
WIDTH = 384
CHUNK = 512


class QuestionIndex:
    """Exact cosine search over normalised questions. Only those in no earlier index are embedded."""

    def __init__(
        self,
        workspace: Workspace,
        workers: Workers,
        questions: Sequence[str],
        progress: Progress = silent,
    ) -> None:
        self._workers, self._revision = workers, locate(EMBEDDER)[1]
        self._questions = sorted(set(questions))
        self._rows = {question: row for row, question in enumerate(self._questions)}
        prefix = f"v{FORMAT}-{digest(EMBEDDER, self._revision, length=8)}"
        name = f"{prefix}-{digest(json.dumps(self._questions), length=16)}.faiss"
        self._path, self._prefix = workspace.index / name, prefix
        if not (self._path.is_file() and _with_faiss(_is_readable, self._path)):
            self._build(progress)

    def nearest(self, question: str, count: int) -> list[tuple[str, float]]:
        """Questions and their similarity, best first."""
        if question in self._rows:
            vector = self.vectors([question])
        else:
            vector = self._workers.run(embedding.embed, EMBEDDER, self._revision, [question])
        scores, rows = _with_faiss(_search, self._file(), vector, min(count, len(self._questions)))
        return [
            (self._questions[row], min(1.0, float(s)))
            for row, s in zip(rows[0], scores[0], strict=True)
        ]

    def vectors(self, questions: Sequence[str]) -> np.ndarray:
        """[N, WIDTH] unit vectors of questions that are in the index."""
        rows = np.array([self._rows[question] for question in questions], np.int64)
        return _with_faiss(_vectors, self._file(), rows)

    def _file(self) -> Path:
        """A larger index may have taken its place since."""
        if not self._path.is_file():
            self._build(silent)
        return self._path

    def _build(self, progress: Progress) -> None:
        vectors = np.zeros((len(self._questions), WIDTH), np.float32)
        outgrown = []
        for listing in self._path.parent.glob(f"{self._prefix}-*.json"):
            if _with_faiss(_is_readable, earlier := listing.with_suffix(".faiss")):
                rows = np.array(
                    [self._rows.get(text, -1) for text in json.loads(listing.read_bytes())]
                )
                vectors[rows[rows >= 0]] = _with_faiss(_vectors, earlier, np.flatnonzero(rows >= 0))
                outgrown += [listing, earlier] if rows.min() >= 0 else []
        new = sorted(
            np.flatnonzero(~vectors.any(1)).tolist(), key=lambda row: len(self._questions[row])
        )
        chunks = [new[start : start + CHUNK] for start in range(0, len(new), CHUNK)]

        def embed(rows: list[int]) -> int:
            texts = [self._questions[row] for row in rows]
            vectors[rows] = self._workers.run(embedding.embed, EMBEDDER, self._revision, texts)
            return len(rows)

        progress("Indexing questions", done := 0, len(new))
        for count in self._workers.map(embed, chunks):
            progress("Indexing questions", done := done + count, len(new))
        write_file(self._path.with_suffix(".json"), json.dumps(self._questions).encode())
        _with_faiss(_write, self._path, vectors)
        for old in outgrown:
            old.unlink(missing_ok=True)


def cluster(vectors: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each unit vector's similarity to the nearest of `count` centres, and which that is: [N, 1]."""
    return _with_faiss(_cluster, vectors, count)


def _with_faiss(call: Callable[..., Result], *arguments: object) -> Result:
    """Run a function that imports FAISS, in a process that never holds torch.

    Each brings its own OpenMP, and on macOS the two crash. A caller's own model may import torch.
    """
    return _faiss_worker().run(call, *arguments)


@cache
def _faiss_worker() -> Workers:
    return local_workers(1, threads=1)  # one query is bound by memory, and idle threads spin


def _index(path: Path) -> Any:
    return _read(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=2)
def _read(path: Path, version: int) -> Any:
    import faiss

    # Python opens the file, since on Windows FAISS cannot open a path that is not ASCII.
    with path.open("rb") as file:
        return faiss.read_index(faiss.PyCallbackIOReader(file.read))  # type: ignore[attr-defined]


def _is_readable(path: Path) -> bool:
    try:
        _index(path)
    except (OSError, RuntimeError):  # absent or damaged: it is only a cache
        return False
    return True


def _search(path: Path, vector: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    return _index(path).search(vector, count)


def _vectors(path: Path, rows: np.ndarray) -> np.ndarray:
    return np.asarray(_index(path).reconstruct_batch(rows))


def _write(path: Path, vectors: np.ndarray) -> None:
    import faiss

    index = faiss.IndexFlatIP(WIDTH)
    index.add(vectors)
    with new_file(path) as partial, partial.open("wb") as file:
        faiss.write_index(index, faiss.PyCallbackIOWriter(file.write))  # type: ignore[attr-defined]


def _cluster(vectors: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    import faiss

    clusters = faiss.Kmeans(
        vectors.shape[1], count, niter=15, nredo=3, spherical=True, min_points_per_centroid=1
    )
    clusters.train(vectors)
    return clusters.index.search(vectors, 1)
