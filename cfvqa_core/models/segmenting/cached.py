"""Find objects through workers, and keep the results."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import cv2
import numpy as np

from cfvqa_core.base.region import Region
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.datasets.images import size_of
from cfvqa_core.datasets.objects import OBJECTS, Detection
from cfvqa_core.models.cache import Cache, Key, MemoryCache, picture_cache
from cfvqa_core.models.segmenting.segments import FAINT, Click, Segment, SegmenterInfo, working_size
from cfvqa_core.models.segmenting.survey import Request, detect, embed, segment, unpacked
from cfvqa_core.models.workers import Workers

METHOD = 1  # raise it when the same weights would give other segments, so that caches miss


@dataclass(frozen=True)
class CachedSegmenter:
    """Images are encoded files. Masks have the image's `working_size`."""

    store: Cache | MemoryCache
    run: Callable[..., Any]
    """Calls a function with arguments, as `Workers.run` does."""
    info: SegmenterInfo = field(default_factory=SegmenterInfo)
    known: Sequence[Detection] | None = None
    """The objects of one photo. A survey then gives these alone, and outlines only those without one."""

    @classmethod
    def of(cls, workspace: Workspace, workers: Workers) -> "CachedSegmenter":
        return cls(picture_cache(workspace), workers.run)

    def survey(self, image: bytes) -> list[Segment]:
        """What is detected or stands out."""
        if self.known is not None:
            return self._outlined(image, self.known)
        return self._segments(image, ["survey"])[0]

    def under(self, image: bytes, clicks: Sequence[Click]) -> list[Segment]:
        """Three readings of clicks that all concern one object."""
        return self._segments(image, [tuple(clicks)])[0]

    def detect(self, image: bytes, faintest: float = FAINT) -> list[Detection]:
        store, key = self.store.about(image), self._key("objects")
        if not (kept := store.get(key)):
            found = self.run(detect, self.info, image)
            kept = store.put(key, OBJECTS.dump_json(tuple(found)))
        return [each for each in OBJECTS.validate_json(kept) if each.score >= faintest]

    def prepare(self, image: bytes) -> None:
        """Do the slow work now, so that clicks on this image are immediate."""
        self.survey(image)
        _embedding(self.run, self.info, image)

    def _outlined(self, image: bytes, objects: Sequence[Detection]) -> list[Segment]:
        size = working_size(size_of(image))
        found = iter(self._segments(image, [each for each in objects if not each.outline]))
        return [_as_drawn(each, size) if each.outline else next(found)[0] for each in objects]

    def _segments(self, image: bytes, requests: Sequence[Request]) -> list[list[Segment]]:
        store = self.store.about(image)
        keys = {request: self._key(request) for request in requests}
        found = {request: kept for request, key in keys.items() if (kept := store.get(key))}
        if missing := [request for request in keys if request not in found]:
            detections = self.detect(image) if "survey" in missing else ()
            embedding = _embedding(self.run, self.info, image)
            results = self.run(segment, self.info, image, embedding, missing, detections)
            for request, result in zip(missing, results, strict=True):
                found[request] = store.put(keys[request], result)
        return [unpacked(found[request]) for request in requests]

    def _key(self, request: object) -> Key:
        revisions = self.info.outliner_revision, self.info.detector_revision
        return "segments", METHOD, *revisions, request


@lru_cache(maxsize=12)  # 4 MB each
def _embedding(run: Callable[..., Any], info: SegmenterInfo, image: bytes) -> Any:
    """SAM's slow part is kept here and not in a worker, since the next click may go to another."""
    return run(embed, info, image)


def _as_drawn(found: Detection, size: tuple[int, int]) -> Segment:
    mask = np.zeros(size[::-1], np.uint8)
    for polygon in found.outline:
        cv2.fillPoly(mask, [np.rint(np.reshape(polygon, (-1, 2)) * size).astype(np.int32)], (1,))
    return Segment(Region(mask), found.score, found.label)
