"""Give a subject another colour. Its shading and texture stay, and skin is never tinted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from PIL import Image

from cfvqa_core.counterfactuals import masks
from cfvqa_core.counterfactuals.classes import (
    CLOTHING,
    PERSON,
    coloured_thing,
    concepts,
    is_mentioned,
)
from cfvqa_core.counterfactuals.edits.clothing import garment, garments, looks_like_skin, skin_near
from cfvqa_core.counterfactuals.edits.edit import Applied, Candidate, Edit, Fill, with_classes
from cfvqa_core.counterfactuals.heatmaps import Attention
from cfvqa_core.counterfactuals.record import Truth
from cfvqa_core.counterfactuals.scene import Scene, Subject
from cfvqa_core.models.segmenting.segments import Segment

PAINTS = {  # in Lab
    "red": (45, 58, 38),
    "blue": (42, 14, -58),
    "green": (52, -48, 36),
    "purple": (40, 48, -48),
    "yellow": (82, -4, 78),
    "orange": (64, 38, 68),
    "pink": (68, 48, -4),
}
UNASKED = ("red", "blue", "green", "purple")  # none can be taken for skin, or needs a light surface
LARGEST = 0.7  # of the image
MOST_DRESSED = 3  # people whose clothing is looked for, the most attended first
COLOURFUL = 14  # the chroma from which a pixel has a colour, and is not white, grey or black
EDGE = 0.005  # of the long side: how far the mask's edge may be from the object's
TOWARDS_PAINT = 0.85  # how far the lightness moves, so that black and white can take a colour
WIDEST_SHADING = 32  # in lightness either way: a part in bright sun would take no colour
PATCHY = 0.6  # of the subject: if less is left once skin tones are spared, it shows


@dataclass(frozen=True)
class Recolour(Edit):
    name, label = "recolour", "Recolour"
    variants = tuple(PAINTS)

    second_choice: bool = False

    def candidates(
        self, scene: Scene, attention: Attention, question: str, answer: str
    ) -> list[Candidate]:
        """With clothing in place of people, and with sky, ground and walls.

        Where the question says whose colour it asks for, nothing else can be max.
        """
        skin, said, asked = (
            looks_like_skin(scene.pixels),
            concepts(question),
            coloured_thing(question),
        )
        outlines = scene.unnamed + scene.unnamed_under(attention.peaks())
        things = [each for each in scene.named if each.label != PERSON]
        things += [each for each in outlines if masks.inside(each.region, skin) < 0.3]
        found = with_classes(map(_tight, things), question)
        wanted = [each for each in found if is_mentioned(each.subject.segments[0].label, asked)]
        people = [each.region for each in scene.named if each.label == PERSON]
        for person in sorted(people, key=attention.held, reverse=True)[:MOST_DRESSED]:
            for worn, words in garments(scene, person, said):
                found.append(Candidate(_tight(worn), bool(words & said)))
                wanted += found[-1:] if words & asked else []
        if asked and not wanted:  # the detector has no name for it
            wanted = [each for each in found if not each.subject.segments[0].label]
        return [
            replace(each, may_be_max=not wanted or each in wanted)
            for each in found
            if each.subject.region.share <= LARGEST
        ]

    def subject(self, scene: Scene, thing: Segment, readings: Sequence[Segment]) -> Subject:
        """To recolour a person is to recolour the garment clicked."""
        worn = garment(readings, thing.region, scene.pixels) if thing.label == PERSON else None
        return _tight(worn or thing)

    def otherwise(self) -> "Recolour":
        return replace(self, second_choice=True)

    def apply(self, scene: Scene, picture: Image.Image, subject: Subject, fill: Fill) -> Applied:
        skin, whole = skin_near(scene, subject).resized(picture.size), subject.resized(picture.size)
        region, surface = whole.region - skin, whole.surface - skin
        if not surface.area:
            return Applied(picture, surface, ("skin",))
        pixels, window = np.array(picture), masks.around(region, 8).slices
        lab = cv2.cvtColor(pixels[window].astype(np.float32) / 255, cv2.COLOR_RGB2LAB)
        inside = surface.mask[window]
        cover = inside.astype(np.float32)
        if subject.segments:
            cover = _snapped(inside, lab, max(2, round(EDGE * max(picture.size))))
        colour = self._colour(lab[inside])
        is_cloth = {each.label for each in subject.segments} == {CLOTHING}
        painted, takes_paint = _painted(lab, inside, PAINTS[colour], is_cloth)
        opacity = cv2.GaussianBlur(cover, (0, 0), 0.7) * takes_paint * region.mask[window]
        colours = cv2.cvtColor(painted, cv2.COLOR_LAB2RGB) * 255
        pixels[window] = np.rint(pixels[window] + opacity[..., None] * (colours - pixels[window]))
        if surface.area < PATCHY * whole.surface.area:
            return Applied(Image.fromarray(pixels), region, ("patchy",))
        truth = Truth(subject.name, "colour", colour) if subject.name else None
        return Applied(Image.fromarray(pixels), region, truth=truth)

    def _colour(self, lab: np.ndarray) -> str:
        """The one asked for, or else the first whose hue is rare among these [N, 3] pixels."""
        coloured = lab[np.hypot(lab[:, 1], lab[:, 2]) > COLOURFUL]
        hues = np.arctan2(coloured[:, 2], coloured[:, 1])

        def share(name: str) -> float:
            _, a, b = PAINTS[name]
            return max(0.03, (np.cos(hues - np.arctan2(b, a)) > 0.35).sum() / len(lab))

        choices = dict.fromkeys(filter(None, [self.variant, *sorted(UNASKED, key=share)]))
        return list(choices)[self.second_choice]


def _tight(segment: Segment) -> Subject:
    """With no more margin than its blurred edge needs."""
    return Subject(masks.grown(segment.region, 3), (segment,))


def _snapped(mask: np.ndarray, lab: np.ndarray, edge: int) -> np.ndarray:
    """Near the mask's edge, each pixel goes to the side whose colour it is nearer."""
    core = cv2.erode(mask.astype(np.uint8), masks.disc(edge))
    outside = 1 - cv2.dilate(mask.astype(np.uint8), masks.disc(edge))
    window = (6 * edge + 1,) * 2

    def distance(side: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        weight = cv2.blur(side.astype(np.float32), window)
        mean = cv2.blur(lab * side[..., None], window) / np.maximum(weight, 1e-6)[..., None]
        return np.linalg.norm(lab - mean, axis=2), weight > 1e-3

    (to_core, has_core), (to_outside, has_outside) = distance(core), distance(outside)
    nearer = np.clip(2 * to_outside / (to_core + to_outside + 1e-6) - 0.4, 0, 1)
    undecided = (core == 0) & (outside == 0) & has_core & has_outside
    return np.where(undecided, nearer, mask).astype(np.float32)


def _painted(
    lab: np.ndarray, surface: np.ndarray, paint: tuple[int, int, int], is_cloth: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The Lab image in a new colour, and how far each pixel takes it.

    Cloth takes it evenly. On other things, what is dark and has no colour, such as a tyre, stays.
    """
    lightness, chroma = lab[..., 0], np.hypot(lab[..., 1], lab[..., 2])
    coloured = surface & (chroma > COLOURFUL)
    is_coloured = coloured.sum() > 0.2 * surface.sum()
    usual = float(np.median(lightness[coloured if is_coloured else surface]))
    shading = lightness - usual
    if is_cloth:
        takes_paint = np.ones_like(chroma)
    elif is_coloured:  # sunlight bleaches a colour
        takes_paint = np.maximum((chroma - 4) / (COLOURFUL - 4), shading / 10).clip(0, 1)
    else:
        takes_paint = ((60 + shading) / 25).clip(0, 1)
    base = usual + TOWARDS_PAINT * (paint[0] - usual)
    new_lightness = (base + WIDEST_SHADING * np.tanh(shading / WIDEST_SHADING)).clip(0, 100)
    # Deep shade and highlights hold less colour.
    room = np.minimum(new_lightness / paint[0], (100 - new_lightness) / (100 - paint[0]))
    strength = 0.9 * (1.2 * room).clip(0, 1)
    painted = np.dstack([new_lightness, strength * paint[1], strength * paint[2]])
    return painted.astype(np.float32), takes_paint
