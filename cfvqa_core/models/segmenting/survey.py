"""What workers run to find objects. Everything goes in and out by value."""

import io
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import TYPE_CHECKING, Literal

import cv2
import numpy as np
from PIL import Image

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.region import Region
from cfvqa_core.datasets.images import decode, size_of
from cfvqa_core.datasets.objects import Detection
from cfvqa_core.models.hub import locate
from cfvqa_core.models.segmenting.segments import (
    BACKDROPS,
    Click,
    Segment,
    SegmenterInfo,
    working_size,
)
from cfvqa_core.models.workers import ONE_AT_A_TIME

if TYPE_CHECKING:
    from cfvqa_core.models.segmenting.networks import Detector, Embedding, Outliner

MOST_NAMED = 20  # detections that are outlined, the surest first
SPOTS = 8  # places to click, besides the detected objects
SMALL = 96  # the long side at which they are looked for
SURROUNDINGS = 25  # pixels at that size
DISTINCT = 10  # the least distance in Lab from the surroundings
SPACING = 7  # pixels at that size
BACKGROUND = 0.25  # an outline over this share of the image may have objects on it
Request = Literal["survey"] | Detection | tuple[Click, ...]


def embed(info: SegmenterInfo, image: bytes) -> "Embedding":
    with ONE_AT_A_TIME:
        return _outliner(info).embed(_working_copy(image))


def segment(
    info: SegmenterInfo,
    image: bytes,
    embedding: "Embedding",
    requests: Sequence[Request],
    detections: Sequence[Detection],
) -> list[bytes]:
    """Only a survey needs `detections`."""
    with ONE_AT_A_TIME:
        return [_packed(_answer(info, image, embedding, each, detections)) for each in requests]


def _answer(
    info: SegmenterInfo,
    image: bytes,
    embedding: "Embedding",
    request: Request,
    detections: Sequence[Detection],
) -> list[Segment]:
    if request == "survey":
        return _survey(info, _working_copy(image), embedding, detections[:MOST_NAMED])
    size = working_size(size_of(image))
    if isinstance(request, Detection):
        return [_outliner(info).in_box(embedding, request, size)]
    return _outliner(info).under(embedding, request, size)


def detect(info: SegmenterInfo, image: bytes) -> list[Detection]:
    with ONE_AT_A_TIME:
        return _detector(info).detect(_working_copy(image))


def unpacked(data: bytes) -> list[Segment]:
    stored = np.load(io.BytesIO(data))
    width = int(stored["width"])
    return [
        Segment(Region(np.unpackbits(bits, axis=1, count=width)), float(score), str(label))
        for bits, score, label in zip(
            stored["masks"], stored["scores"], stored["labels"], strict=True
        )
    ]


def _packed(segments: Sequence[Segment]) -> bytes:
    buffer = io.BytesIO()
    np.savez_compressed(
        buffer,
        width=segments[0].region.size[0] if segments else 0,
        masks=[np.packbits(each.region.mask, axis=1) for each in segments],
        scores=[round(each.score, 3) for each in segments],
        labels=[each.label for each in segments],
    )
    return buffer.getvalue()


def _survey(
    info: SegmenterInfo,
    picture: Image.Image,
    embedding: "Embedding",
    detections: Sequence[Detection],
) -> list[Segment]:
    outliner = _outliner(info)
    named = [outliner.in_box(embedding, found, picture.size) for found in detections]
    return named + _unnamed_segments(
        picture, named, lambda click: outliner.under(embedding, [click], picture.size)
    )


def _working_copy(image: bytes) -> Image.Image:
    picture = decode(image)
    return picture.resize(working_size(picture.size), Image.Resampling.LANCZOS)


@lru_cache(maxsize=1)
def _outliner(info: SegmenterInfo) -> "Outliner":
    from cfvqa_core.models.segmenting.networks import Outliner

    with _needed():
        _, revision = locate(info.outliner, info.outliner_revision)
        return Outliner(info.outliner, revision)


@lru_cache(maxsize=1)
def _detector(info: SegmenterInfo) -> "Detector":
    from cfvqa_core.models.segmenting.networks import Detector

    with _needed():
        _, revision = locate(info.detector, info.detector_revision)
        return Detector(info.detector, revision)


@contextmanager
def _needed() -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise UserError(
            f"Objects cannot be found without the segmenter. {error} Removing boxes does not need it."
        ) from error


def _unnamed_segments(
    image: Image.Image, named: Sequence[Segment], under: Callable[[Click], list[Segment]]
) -> list[Segment]:
    """Click where the colour differs most from its surroundings, outside what is outlined so far."""
    contrast, found = _contrast(image), []
    height, width = contrast.shape

    def cover(segment: Segment) -> None:
        if segment.region.share < BACKGROUND or segment.label not in {"", *BACKDROPS}:
            small = cv2.resize(segment.region.mask.astype(np.uint8), (width, height))
            contrast[cv2.dilate(small, np.ones((3, 3), np.uint8)) > 0] = 0

    for segment in named:
        cover(segment)
    for _ in range(SPOTS):
        _, peak, _, (x, y) = cv2.minMaxLoc(contrast)
        if peak < DISTINCT:
            break
        readings = under(Click((x + 0.5) / width, (y + 0.5) / height))
        found += readings
        cover(max(readings, key=lambda each: each.score))
        cv2.circle(contrast, (x, y), SPACING, (0,), cv2.FILLED)
    return found


def _contrast(image: Image.Image) -> np.ndarray:
    small = image.copy()
    small.thumbnail((SMALL, SMALL))
    lab = cv2.cvtColor(np.asarray(small), cv2.COLOR_RGB2LAB)
    difference = lab.astype(np.float32) - cv2.medianBlur(lab, SURROUNDINGS)
    difference[..., 0] *= 0.4  # OpenCV stretches lightness from 100 to 255
    # Blurred, the middle of a patch outweighs its edge, and lines and specks fade.
    return np.linalg.norm(cv2.GaussianBlur(difference, (0, 0), 1.5), axis=2)
