"""What the segmenter is, what it takes and what it gives. Light to import."""

from dataclasses import dataclass

from cfvqa_core.base.region import Region
from cfvqa_core.models.hub import PINNED

_SAM, _DETR = "facebook/sam2.1-hiera-tiny", "facebook/detr-resnet-50"
SIDE = 640  # a larger image is scaled down to this, and its masks have that size
THINNEST = 32  # a very long image is squeezed along its length rather than made thinner
FAINT = 0.3  # the score from which a detection is outlined
SURE = 0.7  # the score from which a detection counts as an object
BACKDROPS = ("dining table", "bed")  # detected classes that other things lie on


@dataclass(frozen=True)
class SegmenterInfo:
    """Names both models exactly: enough to load them in a worker, key the cache, and credit a study."""

    outliner: str = _SAM
    outliner_revision: str = PINNED[_SAM]
    detector: str = _DETR
    detector_revision: str = PINNED[_DETR]
    label: str = "SAM 2.1 and DETR"


@dataclass(frozen=True)
class Click:
    """A point as shares of the image's width and height."""

    x: float
    y: float
    inside: bool = True
    """False for a point that the object does not cover."""


@dataclass(frozen=True)
class Segment:
    region: Region
    score: float
    """In 0..1: the detector's confidence if there is a label, or else SAM's in its outline."""
    label: str = ""


def working_size(size: tuple[int, int]) -> tuple[int, int]:
    """The width and height of the masks of an image of this size."""
    scale = min(1, SIDE / max(size))
    width, height = (max(round(side * scale), min(side, THINNEST)) for side in size)
    return width, height
