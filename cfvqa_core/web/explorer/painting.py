"""Turn marks into an attention map, and find the question to paint next."""

import io
from collections.abc import Collection, Sequence

import cv2
import numpy as np
from PIL import Image

from cfvqa_core.base.errors import UserError
from cfvqa_core.counterfactuals.record import Subject
from cfvqa_core.datasets.dataset import Dataset, Item

MAP_SIDE = 192
SOFTNESS = 2.5  # the blur's standard deviation, in pixels of the map


def painting_order(dataset: Dataset) -> list[Item]:
    """Questions that repeat come first, since only they can make correctness episodes."""
    return [item for asked in dataset.by_question.values() for item in asked]


def next_unpainted(items: Sequence[Item], place: int, painted: Collection[str]) -> Item | None:
    """The first after `place` that has not been painted, going round to the start."""
    later = [*items[place + 1 :], *items[:place]]
    return next((item for item in later if item.id not in painted), None)


def save_painting(dataset: Dataset, item: Item, subjects: Collection[Subject]) -> None:
    """Saving the same marks twice, as after a lost connection, stores one map."""
    if not subjects:
        raise UserError("Nothing is painted yet. Click an object or brush over a part, or skip.")
    png = _map_file(np.any([each.surface.mask for each in subjects], axis=0))
    if all(path.read_bytes() != png for path in dataset.painted(item)):
        dataset.add_painted(item, png)


def _map_file(mask: np.ndarray) -> bytes:
    """A small grey PNG with soft edges."""
    image, buffer = Image.fromarray(mask.astype(np.uint8) * 255), io.BytesIO()
    image.thumbnail((MAP_SIDE, MAP_SIDE))
    Image.fromarray(cv2.GaussianBlur(np.asarray(image), (0, 0), SOFTNESS)).save(buffer, "PNG")
    return buffer.getvalue()
