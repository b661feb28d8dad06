"""Tell what people wear from their skin, so that it can be recoloured without them."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from cfvqa_core.base.region import Region
from cfvqa_core.counterfactuals import masks
from cfvqa_core.counterfactuals.classes import CLOTHING, PERSON, concepts
from cfvqa_core.counterfactuals.scene import Scene, Subject, tidied
from cfvqa_core.models.segmenting.segments import Click, Segment

# Where each garment is worn, from and to, as shares of a person's height.
WORN = {
    "shirt top jacket coat dress sweater jersey uniform suit vest outfit wetsuit wear": (0.3, 0.45),
    "pants trousers shorts jeans skirt": (0.6, 0.8),
    "hat helmet": (0.0, 0.08),
    "shoe boot sneaker": (0.93, 1.0),
}
ALWAYS_SOUGHT = 2  # the first two; the others only where the question names them
LARGEST = 0.85  # of the person
BARE = 0.5  # the share of skin tones from which a part is taken for skin

# Hue, in degrees, and saturation vary little between light and dark skin.
ANY_SKIN = (-25, 50), (0.08, 0.72)
# Where nobody was detected, wood and fur are likelier, so only the commonest tones count.
COMMON_SKIN = (5, 40), (0.18, 0.68)
LAMPLIT_SKIN = (5, 40), (0.18, 0.85)
HEAD = 0.1  # of a person's height: a part that starts this near the top may be a face


def garments(scene: Scene, person: Region, said: set[str]) -> Iterator[tuple[Segment, set[str]]]:
    """What the person wears, each with the concepts that could name it."""
    padded = np.pad(person.mask, 1).astype(np.uint8)
    depth = cv2.distanceTransform(padded, cv2.DIST_L2, 3)[1:-1, 1:-1]
    (width, height), box = person.size, person.box
    for place, (words, (upper, lower)) in enumerate(WORN.items()):
        top = box.top + int(upper * box.height)
        _, deepest, _, (x, y) = cv2.minMaxLoc(depth[top : box.top + int(lower * box.height) + 1])
        if deepest and (concepts(words) & said or place < ALWAYS_SOUGHT):
            readings = scene.under([Click((x + 0.5) / width, (top + y + 0.5) / height)])
            if worn := garment(readings, person, scene.pixels):
                yield worn, concepts(words)


def garment(readings: Sequence[Segment], person: Region, pixels: np.ndarray) -> Segment | None:
    """The best reading of a click that is a part of the person, and is not bare."""
    skin, any_skin = _toned(pixels, *LAMPLIT_SKIN), _toned(pixels, *ANY_SKIN)

    def is_bare(part: Region) -> bool:
        on_the_head = part.box.top < person.box.top + HEAD * person.box.height
        return masks.inside(part, skin | any_skin if on_the_head else skin) >= BARE

    fitting = [
        each
        for each in map(tidied, readings)
        if masks.inside(each.region, person) > 0.7
        and 0.01 * person.area < each.region.area < LARGEST * person.area
        and not is_bare(each.region)
    ]
    if not fitting:
        return None
    # A little weight on size, or a pocket would beat its shirt.
    best = max(fitting, key=lambda each: each.score + 0.5 * each.region.area / person.area)
    return Segment(masks.without_holes(best.region, 0.1), best.score, CLOTHING)


def skin_near(scene: Scene, subject: Subject) -> Region:
    """Skin tones on people; and anywhere, if nothing says what the subject is."""
    labels = {each.label for each in subject.segments} or {""}
    people = masks.grown(scene.people, 2)
    skin = _toned(scene.pixels, *ANY_SKIN) & people
    if labels == {CLOTHING}:
        worn = subject.surface.resized(scene.size)
        return (masks.grown(skin, 2) - worn) | _bare_parts(scene.pixels, worn)
    if labels & {"", PERSON}:
        skin |= looks_like_skin(scene.pixels)
        if skin.overlap(people) < 0.02 * people.area:
            skin |= people  # in black and white, or coloured light, skin cannot be told
    return masks.grown(skin, 2)


def looks_like_skin(pixels: np.ndarray) -> Region:
    return _toned(pixels, *COMMON_SKIN)


def _bare_parts(pixels: np.ndarray, worn: Region) -> Region:
    """An arm that the garment's outline took in: skin that goes on outside it.

    Cream, red or sunlit cloth has skin's tones too, and would be left in patches.
    """
    _, labelled = cv2.connectedComponents(_toned(pixels, *LAMPLIT_SKIN).mask.astype(np.uint8))
    pieces = np.asarray(labelled, np.intp)
    inside = np.bincount(pieces[worn.mask], minlength=pieces.max() + 1)
    is_bare = inside < 0.6 * np.bincount(pieces.ravel())
    return masks.grown(Region(is_bare[pieces] & (pieces > 0)), 1)


def _toned(
    pixels: np.ndarray, hues: tuple[float, float], saturations: tuple[float, float]
) -> Region:
    values = pixels.astype(np.float32) / 255
    hue, saturation, value = cv2.split(cv2.cvtColor(values, cv2.COLOR_RGB2HSV))
    hue = (hue + 180) % 360 - 180
    found = (hues[0] <= hue) & (hue <= hues[1]) & (value > 0.1)
    found &= (saturations[0] <= saturation) & (saturation <= saturations[1])
    return Region(cv2.medianBlur(found.astype(np.uint8), 5))
