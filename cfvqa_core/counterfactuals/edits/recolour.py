"""Give a subject another colour. Its shading and texture stay, and skin is never tinted."""

import cv2
import numpy as np
from PIL import Image

from cfvqa_core.base.region import Region
from cfvqa_core.counterfactuals.editor import Editor
from cfvqa_core.counterfactuals.objects import masks
from cfvqa_core.counterfactuals.objects.classes import CLOTHING, PERSON
from cfvqa_core.counterfactuals.objects.scene import Scene
from cfvqa_core.counterfactuals.objects.skin import looks_like_skin, may_be_skin
from cfvqa_core.counterfactuals.record import Subject
from cfvqa_core.datasets.images import decode

# Red, blue, green and purple in Lab. None can be taken for skin, or needs a very light surface.
PAINTS = np.array([(45, 58, 38), (42, 14, -58), (52, -48, 36), (40, 48, -48)], np.float32)
COLOURFUL = 14  # the chroma from which a pixel has a colour, and is not white, grey or black
EDGE = 0.005  # of the long side: how far the mask's edge may be from the object's
TOWARDS_PAINT = 0.75  # how far the lightness moves, so that black and white can take a colour


def apply(editor: Editor, image: bytes, subject: Subject) -> tuple[bytes, Region]:
    pixels = np.array(decode(image))
    skin = _skin(Scene.of(editor.segmenter, image), subject).resized(subject.region.size)
    region, surface = subject.region - skin, subject.surface - skin
    if not surface.area:
        return image, region
    window = masks.around(region, 8).slices
    lab = cv2.cvtColor(pixels[window].astype(np.float32) / 255, cv2.COLOR_RGB2LAB)
    cover = surface.mask[window].astype(np.float32)
    if subject.segments:
        cover = _snapped(surface.mask[window], lab, max(2, round(EDGE * max(region.size))))
    painted, takes_paint = _painted(lab, surface.mask[window])
    opacity = (cv2.GaussianBlur(cover, (0, 0), 0.7) * takes_paint * region.mask[window])[..., None]
    colours = cv2.cvtColor(painted, cv2.COLOR_LAB2RGB) * 255
    pixels[window] = np.rint(opacity * colours + (1 - opacity) * pixels[window])
    return editor.encode(Image.fromarray(pixels)), region


def _skin(scene: Scene, subject: Subject) -> Region:
    """Skin tones on people; and anywhere, if nothing says what the subject is."""
    labels = {each.label for each in subject.segments} or {""}
    people = masks.grown(scene.people, 2)
    skin = may_be_skin(scene.pixels) & people.mask
    if labels == {CLOTHING}:
        # A cream or a red garment would be left with patches of its old colour.
        worn = subject.surface.resized(scene.size)
        if masks.inside(worn, Region(skin)) < 0.5:
            inner = cv2.erode(worn.mask.astype(np.uint8), masks.disc(1)) > 0
            skin &= ~inner | looks_like_skin(scene.pixels)
    if labels & {"", PERSON}:
        skin |= looks_like_skin(scene.pixels)
        if skin[people.mask].sum() < 0.02 * people.area:
            skin |= people.mask  # in black and white, or coloured light, skin cannot be told
    return masks.grown(Region(skin), 2)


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


def _painted(lab: np.ndarray, surface: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The Lab image in a new colour, and how far each pixel takes it: tyres and windows do not."""
    lightness, chroma = lab[..., 0], np.hypot(lab[..., 1], lab[..., 2])
    coloured = surface & (chroma > COLOURFUL)
    is_coloured = coloured.sum() > 0.35 * surface.sum()
    body = coloured if is_coloured else surface
    usual = float(np.median(lightness[body]))
    if is_coloured:
        strength = np.clip(chroma / np.median(chroma[body]), 0, 1.1)
        takes_paint = np.clip((chroma - 4) / (COLOURFUL - 4), 0, 1)
    else:
        strength = np.full_like(chroma, 0.85)
        takes_paint = np.clip((60 - np.abs(lightness - usual)) / 25, 0, 1)
    paint = _least_like(lab[coloured], len(lab[surface]))
    new_lightness = np.clip(lightness + TOWARDS_PAINT * (paint[0] - usual), 0, 100)
    # Deep shade and highlights hold less colour.
    strength = strength * np.clip(np.minimum(new_lightness, 100 - new_lightness) / 35, 0, 1)
    painted = np.dstack([new_lightness, strength * paint[1], strength * paint[2]])
    return painted.astype(np.float32), takes_paint


def _least_like(colours: np.ndarray, pixels: int) -> np.ndarray:
    """The first paint whose hue is rare among Lab `colours`, which are some of so many `pixels`."""
    hues = np.arctan2(colours[:, 2], colours[:, 1])
    near = [(np.cos(hues - np.arctan2(b, a)) > 0.35).sum() / pixels for _, a, b in PAINTS]
    return PAINTS[np.argmin(np.maximum(near, 0.03))]
