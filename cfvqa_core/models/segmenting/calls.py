"""What workers run to find objects. Everything goes in and out by value."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import TYPE_CHECKING, Literal

import numpy as np
from PIL import Image

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.region import Region
from cfvqa_core.datasets.images import decode
from cfvqa_core.models.hub import locate
from cfvqa_core.models.segmenting.contract import (
    Click,
    Detection,
    Segment,
    SegmenterInfo,
    working_size,
)
from cfvqa_core.models.segmenting.survey import unnamed_segments
from cfvqa_core.models.workers import ONE_AT_A_TIME

if TYPE_CHECKING:
    from cfvqa_core.models.segmenting.detr import Detector
    from cfvqa_core.models.segmenting.sam import Embedding, Outliner

MOST_NAMED = 20  # detections that are outlined, the surest first
Request = Literal["survey"] | tuple[Click, ...]


def segment(info: SegmenterInfo, image: bytes, requests: Sequence[Request]) -> list[bytes]:
    """Several requests about one image, so that SAM embeds it once."""
    with ONE_AT_A_TIME:
        picture, embedding = _embedded(info, image)
        return [
            _packed(
                _survey(info, picture, embedding)
                if request == "survey"
                else _outliner(info).under(embedding, request, picture.size)
            )
            for request in requests
        ]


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


def _survey(info: SegmenterInfo, picture: Image.Image, embedding: "Embedding") -> list[Segment]:
    outliner = _outliner(info)
    detections = _detector(info).detect(picture)[:MOST_NAMED]
    named = [outliner.in_box(embedding, found, picture.size) for found in detections]
    return named + unnamed_segments(
        picture, named, lambda click: outliner.under(embedding, [click], picture.size)
    )


@lru_cache(maxsize=8)  # 4 MB each; it is what makes a second click on a photo immediate
def _embedded(info: SegmenterInfo, image: bytes) -> tuple[Image.Image, "Embedding"]:
    picture = _working_copy(image)
    return picture, _outliner(info).embed(picture)


def _working_copy(image: bytes) -> Image.Image:
    picture = decode(image)
    return picture.resize(working_size(picture.size), Image.Resampling.LANCZOS)


@lru_cache(maxsize=1)
def _outliner(info: SegmenterInfo) -> "Outliner":
    from cfvqa_core.models.segmenting.sam import Outliner

    with _needed():
        _, revision = locate(info.outliner, info.outliner_revision)
        return Outliner(info.outliner, revision)


@lru_cache(maxsize=1)
def _detector(info: SegmenterInfo) -> "Detector":
    from cfvqa_core.models.segmenting.detr import Detector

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
