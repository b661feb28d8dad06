"""Find the shadow that an object casts, which would otherwise give its removal away."""

import cv2
import numpy as np

from cfvqa_core.base.region import Region
from cfvqa_core.counterfactuals.objects.masks import around, disc, grown, nothing

REACH = 0.6  # of the object's long side
FOOT = 0.2  # of its height: the part that stands on the ground
DARKER = 0.8  # than the ground
SAME_TINT = 0.1  # the most that a channel's share of the colour may differ from the ground's
LARGEST = 0.7  # of the object's area
RUNS_OFF = 0.06  # a dark patch with this share of its edge on the window's is background


def shadow_of(thing: Region, pixels: np.ndarray, others: Region) -> Region:
    """Patches at its foot that look like the ground but darker, and end nearby. `pixels` is RGB."""
    box = thing.box
    reach = round(REACH * max(box.width, box.height))
    window = around(thing, reach)
    rows = slice(box.top + box.height // 2, min(window.bottom, box.bottom + reach // 2))
    view = rows, window.slices[1]
    colours = cv2.blur(pixels[view], (3, 3)).astype(np.float32) + 1
    free = ~(thing.mask | others.mask)[view]
    foot = grown(thing, 4).mask[view].copy()
    foot_top = box.bottom - round(FOOT * box.height) - 1 - rows.start
    foot[: max(foot_top, 0)] = False
    ground = colours[max(foot_top, 0) :][free[max(foot_top, 0) :]]
    if len(ground) < 50 or box.bottom >= thing.size[1] - 2:
        return nothing(thing.size)

    dark = _shaded(colours, np.median(ground, axis=0)) & free
    dark = cv2.morphologyEx(dark.astype(np.uint8), cv2.MORPH_OPEN, disc(1))
    _, patches = cv2.connectedComponents(dark)
    mask = np.zeros_like(thing.mask)
    for number in np.unique(patches[foot & (dark > 0)]):
        patch = patches == number
        if patch.sum() <= LARGEST * thing.area and _ends_nearby(patch, colours, free):
            mask[view] |= patch
    return Region(mask)


def _ends_nearby(patch: np.ndarray, colours: np.ndarray, free: np.ndarray) -> bool:
    """A shadow has lighter ground just beyond it; ground that merely fades into the dark has not."""
    at_edge = sum(side.sum() for side in (patch[0], patch[-1], patch[:, 0], patch[:, -1]))
    if at_edge > RUNS_OFF * 4 * patch.sum() ** 0.5:
        return False
    near, far = (cv2.dilate(patch.astype(np.uint8), disc(radius)) for radius in (2, 6))
    beyond = (far > near) & free
    return bool(beyond.any() and colours[patch].mean() < DARKER * colours[beyond].mean())


def _shaded(colours: np.ndarray, ground: np.ndarray) -> np.ndarray:
    brightness = colours.sum(2, keepdims=True)
    tint = np.abs(colours / brightness - ground / ground.sum()).max(2)
    return (brightness[..., 0] < DARKER * ground.sum()) & (tint < SAME_TINT)
