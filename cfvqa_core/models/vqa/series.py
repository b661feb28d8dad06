"""Tell whether a function or an endpoint with no stated revision is still the model that it was.

A series is the answers that are known to come from one model. It is continued only if the model
reads the same files as before, and gives the same answers to a sample of its earlier questions.
"""

import json
import logging
import random
import secrets
import threading
from collections import Counter
from dataclasses import asdict, dataclass, field
from pathlib import Path

from cfvqa_core.base.hashes import digest
from cfvqa_core.models.cache import Cache
from cfvqa_core.models.vqa.answer import Answer
from cfvqa_core.models.vqa.asking import Asker
from cfvqa_core.models.vqa.contract import ModelInfo
from cfvqa_core.models.vqa.failures import ModelError
from cfvqa_core.models.vqa.requests import AnswerRequest
from cfvqa_core.models.vqa.user_code import state_digest
from cfvqa_core.models.workers import Workers

FORMAT = 1
KEPT = 128  # answers that are kept with their images, drawn evenly from all that were given
SAMPLE_SHARE, SMALLEST_SAMPLE, LARGEST_SAMPLE = 0.2, 8, 60
CONFIDENCE_NOISE = 0.01  # a server's arithmetic varies with what else it is answering
CHANGED_MIDWAY = "changed while the model was being asked"  # equals no file's stamp


@dataclass(frozen=True)
class _Asked:
    image: str
    """Its digest."""
    question: str
    answer: str
    confidence: float | None

    def matches(self, said: Answer) -> bool:
        if said.confidence is None or self.confidence is None:
            return said == Answer(self.answer, self.confidence)
        moved = abs(said.confidence - self.confidence)
        return said.answer == self.answer and moved < CONFIDENCE_NOISE


@dataclass
class _Record:
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    answers: int = 0
    files: dict[str, str] = field(default_factory=dict)
    kept: list[_Asked] = field(default_factory=list)


class Series:
    """The model's last series if it passes the check, and otherwise a new one."""

    def __init__(self, folder: Path, info: ModelInfo, asker: Asker, workers: Workers) -> None:
        self._cache, self._asker, self._noting = Cache(folder), asker, threading.Lock()
        state = "" if info.function is None else state_digest(info.function)
        self._key = ("series", FORMAT, *info.cache_key, state)
        self._record = self._read()
        if self._record.kept and not self._is_same_model(workers):
            logging.getLogger(__name__).warning(
                "%s is not known to be the model that it was, so its cached answers are not used. "
                "If its answers only vary by chance, state a revision to keep them.",
                info.name,
            )
            self._record = _Record()

    @property
    def id(self) -> str:
        return self._record.id

    def note(self, image: bytes, answers: dict[str, Answer], files: dict[str, str]) -> None:
        """Take in new answers, by question, and the files that were read for them."""
        with self._noting:
            record = self._record
            new_files = files.items() - record.files.items()
            for path, stamp in new_files:
                record.files[path] = CHANGED_MIDWAY if path in record.files else stamp
            kept = [self._keep(image, question, said) for question, said in answers.items()]
            if new_files or any(kept):
                self._cache.put(self._key, json.dumps(asdict(record)).encode())

    def _keep(self, image: bytes, question: str, said: Answer) -> bool:
        """Reservoir sampling: every answer so far has the same chance of being among those kept."""
        record = self._record
        record.answers += 1
        place = len(record.kept) if len(record.kept) < KEPT else secrets.randbelow(record.answers)
        if place >= KEPT:
            return False
        asked = _Asked(digest(image), question, said.answer, said.confidence)
        self._cache.put(("image", asked.image), image)
        record.kept[place : place + 1] = [asked]
        return True

    def _read(self) -> _Record:
        stored = self._cache.get(self._key)
        if not stored:
            return _Record()
        fields = json.loads(stored)
        kept = [_Asked(**each) for each in fields.pop("kept")]
        # With no answer to check it by, nothing that was stored under its id can be trusted.
        return _Record(**fields, kept=kept) if kept else _Record()

    def _is_same_model(self, workers: Workers) -> bool:
        wanted = round(SAMPLE_SHARE * self._record.answers)
        size = min(max(wanted, SMALLEST_SAMPLE), LARGEST_SAMPLE)
        images = {each.image: self._cache.get(("image", each.image)) for each in self._record.kept}
        usable = [
            (each, image) for each in _varied(self._record.kept) if (image := images[each.image])
        ]
        if len(usable) < min(size, len(set(self._record.kept))):
            return False
        return all(workers.map(lambda pair: self._says_again(*pair), usable[:size]))

    def _says_again(self, asked: _Asked, image: bytes) -> bool:
        try:
            reply = self._asker.ask(image, [AnswerRequest(asked.question)])
        except ModelError:
            return (
                False  # it did answer this once; the last series stays until a new one has answers
            )
        same_files = reply.files.items() <= self._record.files.items()
        return same_files and asked.matches(AnswerRequest.read(reply.results[0]))


def _varied(kept: list[_Asked]) -> list[_Asked]:
    """In a new random order that begins with one of each kind of question and answer.

    A model often changes on one kind alone, which a plain random sample would miss more often.
    """
    seen: Counter[tuple[str, ...]] = Counter()
    rank = {}
    for asked in random.Random().sample(kept, len(kept)):
        kind = (asked.answer, *asked.question.lower().split()[:2])
        seen[kind] += 1
        rank[asked] = seen[kind]
    return sorted(rank, key=rank.__getitem__)
