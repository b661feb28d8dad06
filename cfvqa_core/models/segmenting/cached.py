"""Find objects through workers, and keep the results."""

import json
from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass, field
from typing import Any

from cfvqa_core.base.workspace import Workspace
from cfvqa_core.models.cache import Cache, Key, MemoryCache, picture_cache
from cfvqa_core.models.segmenting.segments import Click, Detection, Segment, SegmenterInfo
from cfvqa_core.models.segmenting.survey import Request, detect, segment, unpacked
from cfvqa_core.models.workers import Workers

METHOD = 1  # raise it when the same weights would give other segments, so that caches miss


@dataclass(frozen=True)
class CachedSegmenter:
    """Images are encoded files. Masks have the image's `working_size`."""

    store: Cache | MemoryCache
    run: Callable[..., Any]
    """Calls a function with arguments, as `Workers.run` does."""
    info: SegmenterInfo = field(default_factory=SegmenterInfo)

    @classmethod
    def of(cls, workspace: Workspace, workers: Workers) -> "CachedSegmenter":
        return cls(picture_cache(workspace), workers.run)

    def survey(self, image: bytes, points: Sequence[Click] = ()) -> list[Segment]:
        """What is detected or stands out, and then the three readings of each point."""
        found = self._segments(image, ["survey", *((point,) for point in points)])
        return [each for segments in found for each in segments]

    def under(self, image: bytes, clicks: Sequence[Click]) -> list[Segment]:
        """Three readings of clicks that all concern one object."""
        return self._segments(image, [tuple(clicks)])[0]

    def detect(self, image: bytes) -> list[Detection]:
        store, key = self.store.about(image), self._key("detections")
        if not (kept := store.get(key)):
            found = self.run(detect, self.info, image)
            kept = store.put(key, json.dumps([astuple(each) for each in found]).encode())
        return [Detection(label, score, tuple(bounds)) for label, score, bounds in json.loads(kept)]

    def prepare(self, image: bytes) -> None:
        """Do the slow work now, so that clicks on this image are immediate."""
        self.survey(image)
        self.run(segment, self.info, image, [])

    def _segments(self, image: bytes, requests: Sequence[Request]) -> list[list[Segment]]:
        store = self.store.about(image)
        keys = {request: self._key(request) for request in requests}
        found = {request: kept for request, key in keys.items() if (kept := store.get(key))}
        if missing := [request for request in keys if request not in found]:
            results = self.run(segment, self.info, image, missing)
            for request, result in zip(missing, results, strict=True):
                found[request] = store.put(keys[request], result)
        return [unpacked(found[request]) for request in requests]

    def _key(self, request: object) -> Key:
        revisions = self.info.outliner_revision, self.info.detector_revision
        return "segments", METHOD, *revisions, request
