"""A FAISS index of question embeddings, kept under index/."""

import json
from collections.abc import Sequence
from pathlib import Path

import faiss
import numpy as np

from cfvqa_core.base.files import new_file, write_file
from cfvqa_core.base.hashes import digest
from cfvqa_core.base.progress import Progress, silent
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.models import embedding
from cfvqa_core.models.hub import locate
from cfvqa_core.models.workers import Workers

EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
FORMAT = 1
WIDTH = 384
CHUNK = 512
faiss.omp_set_num_threads(1)  # one query is bound by memory, and idle threads spin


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
        path = workspace.index / f"{prefix}-{digest(json.dumps(self._questions), length=16)}.faiss"
        self._index = _read(path) or self._build(path, prefix, progress)

    def nearest(self, question: str, count: int) -> list[tuple[str, float]]:
        """Questions and their similarity, best first."""
        if question in self._rows:
            vector = np.asarray(self._index.reconstruct(self._rows[question]))[None]
        else:
            vector = self._workers.run(embedding.embed, EMBEDDER, self._revision, [question])
        scores, rows = self._index.search(vector, min(count, len(self._questions)))
        return [
            (self._questions[row], min(1.0, float(s)))
            for row, s in zip(rows[0], scores[0], strict=True)
        ]

    def vectors(self, questions: Sequence[str]) -> np.ndarray:
        """[N, WIDTH] unit vectors of questions that are in the index."""
        rows = np.array([self._rows[question] for question in questions], np.int64)
        return np.asarray(self._index.reconstruct_batch(rows))

    def _build(self, path: Path, prefix: str, progress: Progress) -> faiss.Index:
        vectors = np.zeros((len(self._questions), WIDTH), np.float32)
        outgrown = []
        for listing in path.parent.glob(f"{prefix}-*.json"):
            if earlier := _read(listing.with_suffix(".faiss")):
                rows = np.array(
                    [self._rows.get(text, -1) for text in json.loads(listing.read_bytes())]
                )
                vectors[rows[rows >= 0]] = earlier.reconstruct_n()[rows >= 0]
                outgrown += [listing, listing.with_suffix(".faiss")] if rows.min() >= 0 else []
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
        index = faiss.IndexFlatIP(WIDTH)
        index.add(vectors)
        write_file(path.with_suffix(".json"), json.dumps(self._questions).encode())
        with new_file(path) as partial:
            faiss.write_index(index, str(partial))
        for old in outgrown:
            old.unlink(missing_ok=True)
        return index


def _read(path: Path) -> faiss.Index | None:
    try:
        return faiss.read_index(str(path))
    except RuntimeError:  # absent or damaged: it is only a cache
        return None
