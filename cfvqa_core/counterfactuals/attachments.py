"""Find what would give an object's removal away: its shadow, its reflection, a pole or a leash.

`pixels` is RGB, and `others` is where other objects are.
"""

import cv2
import numpy as np

from cfvqa_core.base.region import Region
from cfvqa_core.counterfactuals.masks import around, disc, grown, moved, nothing

REACH = 0.6  # of the object's long side
FOOT = 0.35  # of its height: the part that stands on the ground
# A hard and a soft shadow: its brightness beside the ground, and the pixels over which it fades.
SHADOWS = (0.8, 2), (0.88, 10)
SAME_TINT = 0.1  # the most that a channel's share of the colour may differ from the ground's
LARGEST = 0.7  # of the object's area
RUNS_OFF = 0.06  # a dark patch with this share of its edge on the window's is background

CAST_REACH = 1.3  # of the object's long side
CAST_DARKER, CAST_TINT = 0.7, 0.14  # in the sun a shadow is dark, and takes the sky's blue
CAST_AREA = 0.04, 2  # of the object's
PLAIN = 0.7  # of the ground must be about equally bright

MIRRORED = 0.6  # the correlation of an object's lower part with what lies below it, upside down
FAINTEST = 0.25  # of the object's contrast, for its reflection
THIN = 0.011  # of the image's long side: the width of a leash, a string or a ski pole
STANDS_OUT = 30  # levels of grey between such a line and both its sides
ABOVE_TEXTURE = 3  # times the usual such contrast nearby
_LIGHT_AND_DARK = cv2.MORPH_TOPHAT, cv2.MORPH_BLACKHAT


def shadow_of(thing: Region, pixels: np.ndarray, others: Region) -> Region:
    """Patches at its foot that look like the ground but darker, and end nearby."""
    box = thing.box
    reach = round(REACH * max(box.width, box.height))
    window = around(thing, reach)
    rows = slice(box.top, min(window.bottom, box.bottom + reach // 2))
    view = rows, window.slices[1]
    colours = cv2.blur(pixels[view], (3, 3)).astype(np.float32) + 1
    free = ~(thing.mask | others.mask)[view]
    foot = grown(thing, 4).mask[view].copy()
    foot_top = box.bottom - round(FOOT * box.height) - 1 - rows.start
    foot[: max(foot_top, 0)] = False
    ground = colours[max(foot_top, 0) :][free[max(foot_top, 0) :]]
    if len(ground) < 50 or box.bottom >= thing.size[1] - 2:
        return nothing(thing.size)

    mask, usual = np.zeros_like(thing.mask), np.median(ground, axis=0)
    for darker, blur in SHADOWS:
        dark = _shaded(colours, usual, darker, SAME_TINT) & free
        dark = cv2.morphologyEx(dark.astype(np.uint8), cv2.MORPH_OPEN, disc(1))
        _, patches = cv2.connectedComponents(dark)
        for number in np.unique(patches[foot & (dark > 0)]):
            patch = patches == number
            is_modest = patch.sum() <= LARGEST * thing.area
            if is_modest and _ends_nearby(patch, colours, free, darker, blur):
                mask[view] |= (cv2.dilate(patch.astype(np.uint8), disc(blur // 2)) > 0) & free
    return Region(mask)


def cast_shadow_of(thing: Region, pixels: np.ndarray, others: Region) -> Region:
    """A hard shadow on plain ground that need not touch it, as under a jump or beyond thin legs."""
    box, side = thing.box, max(thing.box.width, thing.box.height)
    window = around(thing, round(CAST_REACH * side))
    view = slice(box.bottom - round(FOOT * box.height) - 1, window.bottom), window.slices[1]
    colours = cv2.blur(pixels[view], (3, 3)).astype(np.float32) + 1
    free = ~(thing.mask | others.mask)[view]
    brightness = colours[free].sum(1)
    if len(brightness) < 50 or np.mean(abs(brightness / np.median(brightness) - 1) < 0.2) < PLAIN:
        return nothing(thing.size)
    dark = _shaded(colours, np.median(colours[free], axis=0), CAST_DARKER, CAST_TINT) & free
    _, patches, sizes, _ = cv2.connectedComponentsWithStats(dark.astype(np.uint8))
    from_thing, from_others = (
        cv2.distanceTransform((~each.mask).astype(np.uint8), cv2.DIST_L2, 3)[view]
        for each in (thing, others)
    )
    mask, areas = np.zeros_like(thing.mask), sizes[:, cv2.CC_STAT_AREA] / thing.area
    for number in np.flatnonzero((areas[1:] > CAST_AREA[0]) & (areas[1:] < CAST_AREA[1])) + 1:
        patch = patches == number
        gap = from_thing[patch].min()
        is_under = (
            patch[:, box.left - window.left : box.right - window.left].sum() > patch.sum() / 2
        )
        is_ours = gap <= from_others[patch].min() and (is_under or gap < FOOT * side)
        beyond = (cv2.dilate(patch.astype(np.uint8), disc(side // 8)) > patch) & free
        is_alone = dark[beyond].sum() < 0.1 * beyond.sum()
        is_stripe = patch[:, [0, -1]].any()
        if (
            is_ours
            and is_alone
            and not is_stripe
            and _ends_nearby(patch, colours, free, CAST_DARKER, 2)
        ):
            mask[view] |= patch
    return Region(mask)


def reflection_of(thing: Region, pixels: np.ndarray, others: Region) -> Region:
    """Its own shape upside down, if water or a polished floor below it shows that."""
    box, height = thing.box, thing.size[1]
    slack = box.height // 4
    depth = min(round(0.6 * box.height), height - box.bottom - slack)
    if depth < max(20, box.height // 5):
        return nothing(thing.size)
    columns = around(thing, box.width // 3).slices[1]
    # Less each row's mean, since a shore or a horizon would match anything.
    strip = cv2.blur(pixels[:, columns].astype(np.float32), (5, 3))
    strip -= strip.mean(axis=1, keepdims=True)
    upside_down = strip[box.bottom - depth : box.bottom][::-1]
    start = box.bottom - slack
    below = strip[start : box.bottom + slack + depth]
    _, likeness, _, (_, offset) = cv2.minMaxLoc(
        cv2.matchTemplate(below, upside_down, cv2.TM_CCOEFF_NORMED)
    )
    mirrored = moved(Region(thing.mask[::-1]), 0, start + offset + box.bottom - height)
    if likeness < MIRRORED or not mirrored.area or mirrored.overlap(others) > 0.3 * mirrored.area:
        return nothing(thing.size)
    # Upright things behind it would match too, so it must stand out below as it does above.
    own, echoed = _contrast(thing, pixels), _contrast(mirrored, pixels)
    stands_out = own @ echoed > FAINTEST * (own @ own) and np.linalg.norm(echoed) > 10
    return mirrored - others if stands_out else nothing(thing.size)


def is_echoed(thing: Region, hole: Region, pixels: np.ndarray) -> bool:
    """Whether a rippled reflection, too vague to outline, is left below the hole."""
    box, grey = thing.box, cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    below = moved(Region(thing.mask[::-1]), 0, 2 * box.bottom - thing.size[1]) - hole
    below &= Region.of_box(around(thing, box.height // 2), thing.size)  # it fades with distance

    def against_sides(region: Region) -> np.ndarray:
        sides = (moved(region, side * box.width, 0) - region for side in (-1, 1))
        own = np.median(grey[region.mask])
        # At the picture's edge there is only one side.
        seen = [each for each in sides if each.area > 0.2 * region.area]
        return np.array([own - np.median(grey[each.mask]) for each in seen] or [0])

    if below.area < 0.1 * thing.area or not thing.area:
        return False
    own = against_sides(thing).mean()
    return bool((against_sides(below) * np.sign(own) > max(8, 0.12 * abs(own))).all())


def _contrast(region: Region, pixels: np.ndarray) -> np.ndarray:
    """Its mean colour, less that of what lies just around it."""
    ring = grown(region, 8) - region
    return pixels[region.mask].mean(0) - pixels[ring.mask].mean(0) if ring.area else np.zeros(3)


def lines_from(
    thing: Region, pixels: np.ndarray, others: Region, on_a_pole: bool
) -> tuple[Region, bool]:
    """The poles, strings and leashes that end at it, and whether one runs on too far to follow."""
    box, side = thing.box, max(thing.size)
    width = max(3, round(THIN * side), min(box.width // 3, side // 25) if on_a_pole else 0)
    window = around(thing, side // 2).slices
    grey = cv2.cvtColor(pixels[window], cv2.COLOR_RGB2GRAY)
    ridges = np.maximum(
        *(cv2.morphologyEx(grey, kind, disc(width // 2 + 1)) for kind in _LIGHT_AND_DARK)
    )
    free = ~(grown(thing, 2) | others).mask[window]
    nearby = grown(thing, 4 * width).mask[window] & free
    if not nearby.any():
        return nothing(thing.size), False
    marked = (ridges > max(STANDS_OUT, ABOVE_TEXTURE * np.median(ridges[nearby]))) & free
    _, pieces, sizes, _ = cv2.connectedComponentsWithStats(marked.astype(np.uint8))
    depth = cv2.distanceTransform((~thing.mask[window]).astype(np.uint8), cv2.DIST_L2, 3)
    mask, runs_on = np.zeros_like(thing.mask), False
    for number in np.unique(pieces[marked & (depth < 2 + width)]):
        if (area := sizes[number, cv2.CC_STAT_AREA]) < 4 * width:
            continue
        piece = pieces == number
        reach = depth[piece].max()
        _, top, across, down = sizes[number, :4]
        is_below = window[0].start + top > box.top + box.height // 2 and down > 3 * across
        if reach > 3 * width and area < 2.5 * width * reach and (is_below or not on_a_pole):
            mask[window] |= piece
            runs_on |= bool(reach > 0.9 * (side // 2))
    return Region(mask), runs_on


def _ends_nearby(
    patch: np.ndarray, colours: np.ndarray, free: np.ndarray, darker: float, blur: int
) -> bool:
    """A shadow has lighter ground just beyond it; ground that merely fades into the dark has not."""
    at_edge = sum(side.sum() for side in (patch[0], patch[-1], patch[:, 0], patch[:, -1]))
    if at_edge > RUNS_OFF * 4 * patch.sum() ** 0.5:
        return False
    near, far = (cv2.dilate(patch.astype(np.uint8), disc(radius)) for radius in (blur, blur + 4))
    beyond = (far > near) & free
    return bool(beyond.any() and colours[patch].mean() < darker * colours[beyond].mean())


def _shaded(colours: np.ndarray, ground: np.ndarray, darker: float, tinted: float) -> np.ndarray:
    brightness = colours.sum(2, keepdims=True)
    tint = np.abs(colours / brightness - ground / ground.sum()).max(2)
    return (brightness[..., 0] < darker * ground.sum()) & (tint < tinted)
