"""Find what people wear, so that it can be recoloured without them."""

from collections.abc import Sequence

import cv2
import numpy as np

from cfvqa_core.base.region import Region
from cfvqa_core.counterfactuals.objects import masks
from cfvqa_core.counterfactuals.objects.classes import CLOTHING, concepts
from cfvqa_core.counterfactuals.objects.scene import tidied
from cfvqa_core.counterfactuals.objects.skin import looks_like_skin
from cfvqa_core.models.segmenting.contract import Click, Segment

# Where each garment is worn, from and to, as shares of a person's height.
WORN = {
    "shirt top jacket coat dress sweater jersey uniform suit vest outfit wear": (0.3, 0.45),
    "pants trousers shorts jeans skirt": (0.6, 0.8),
    "hat helmet": (0.0, 0.08),
    "shoe boot sneaker": (0.93, 1.0),
}
ALWAYS_SOUGHT = 2  # the first two; the others only where the question names them
LARGEST = 0.85  # of the person
BARE = 0.5  # the share of skin tones from which a part is taken for skin


def garment_points(person: Region, said: set[str]) -> list[tuple[Click, bool]]:
    """A point well inside each garment, and whether the concepts `said` name that garment."""
    depth = cv2.distanceTransform(np.pad(person.mask, 1).astype(np.uint8), cv2.DIST_L2, 3)[
        1:-1, 1:-1
    ]
    (width, height), box, points = person.size, person.box, []
    for place, (words, (upper, lower)) in enumerate(WORN.items()):
        mentioned = bool(concepts(words) & said)
        top = box.top + int(upper * box.height)
        band = depth[top : box.top + int(lower * box.height) + 1]
        _, deepest, _, (x, y) = cv2.minMaxLoc(band)
        if deepest and (mentioned or place < ALWAYS_SOUGHT):
            points.append((Click((x + 0.5) / width, (top + y + 0.5) / height), mentioned))
    return points


def garment(readings: Sequence[Segment], person: Region, pixels: np.ndarray) -> Segment | None:
    """The best reading of a click that is a part of the person, and is not bare."""
    skin = Region(looks_like_skin(pixels))
    fitting = [
        each
        for each in map(tidied, readings)
        if masks.inside(each.region, person) > 0.7
        and 0.01 * person.area < each.region.area < LARGEST * person.area
        and masks.inside(each.region, skin) < BARE
    ]
    if not fitting:
        return None
    # A little weight on size, or a pocket would beat its shirt.
    best = max(fitting, key=lambda each: each.score + 0.5 * each.region.area / person.area)
    return Segment(best.region, best.score, CLOTHING)
