"""Give a blurry fill real texture: rebuild it, coarse to fine, from patches of the same photo."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cfvqa_core.base.region import Region
from cfvqa_core.models.inpainting.inpainter import smooth_fill

PATCH = 8
STRIDE = 3
FEWEST_SOURCES, MOST_SOURCES = 20, 12_000
ROUNDS = 2
COARSEST_HOLE = 50  # pixels across, at the scale where patches are first sought
FINEST_PHOTO = 320  # pixels across, at the finest such scale: searching beyond it gains little
HELD_TO_LAYOUT = 0.6  # how firmly the search keeps to the rough fill's colours, from 0 to 1
MOVED_TO_LAYOUT = 0.15  # how far the finished patches are moved to them
LAYOUT_BLUR = 3.0  # the pixels of the coarsest scale over which those colours are averaged
DETAIL_WEIGHT = 4.0  # how much it counts that a patch is as busy as the hole's surroundings
SPREAD = 0.35  # how widely a patch blends with its neighbours, as a share of its side
SEAM = 0.1  # how far into a hole the mismatch at its edge is spread, as a share of its size


def add_texture(laid_out: np.ndarray, hole: Region, unknown: Region, photo_side: int) -> np.ndarray:
    """float32 [H, W, 3] in 0..1 with a rough fill in the hole, to the same with a textured one.

    It may be a part of a photo whose long side is `photo_side`. No patch is taken from `unknown`,
    which is the hole and any others. Where no patch fits outside it, the rough fill is all there is.
    """
    scale = 2 ** max(0, round(np.log2(hole.area**0.5 / COARSEST_HOLE)))
    finest = 2 ** max(1, round(np.log2(photo_side / FINEST_PHOTO)))
    while not (level := _Level(laid_out, hole, unknown, scale)).usable:
        if scale == 1:
            return laid_out
        scale //= 2
    rng = np.random.default_rng(0)
    sources = level.search_everywhere(_detail(laid_out, level))
    while level.scale > 1:
        # At full size the patches are only laid, enlarged.
        last = level.scale <= finest
        scale, enlarged = (1, level.scale) if last else (level.scale // 2, 1)
        if not (finer := _Level(laid_out, hole, unknown, scale, enlarged)).usable:
            return laid_out
        sources, level = finer.inherit(level, sources), finer
        for _ in range(0 if last else ROUNDS):
            sources = level.search_nearby(level.blend(sources), sources, rng)
    return level.finish(sources)


class _Level:
    """The photo at one scale. Patches go by their top left (row, column).

    The targets are the patches of a grid that touch the hole, as an [N, 2] array.
    """

    def __init__(
        self, laid_out: np.ndarray, hole: Region, unknown: Region, scale: int, enlarged: int = 1
    ) -> None:
        self.scale, self.patch = scale, PATCH * enlarged
        self.layout = _reduced(laid_out, scale)
        self.hole = Region(_reduced(hole.mask.astype(np.float32), scale) > 0)
        self.unknown = _reduced(unknown.mask.astype(np.float32), scale) > 0
        self.free = ~self._touching(self.unknown)
        self.usable = self.hole.area > 0 and self.free.sum() >= FEWEST_SOURCES
        if self.usable:
            self._place_targets(STRIDE * enlarged)

    def _touching(self, mask: np.ndarray) -> np.ndarray:
        """For each place where a patch fits, whether it overlaps the mask."""
        square = np.ones((self.patch, self.patch), np.uint8)
        touching = cv2.dilate(mask.astype(np.uint8), square, anchor=(0, 0))
        return np.asarray(touching[: 1 - self.patch, : 1 - self.patch], bool)

    def _place_targets(self, stride: int) -> None:
        box, (width, height) = self.hole.box, self.hole.size
        self.rows = _places(box.top, box.bottom, height, self.patch, stride)
        self.columns = _places(box.left, box.right, width, self.patch, stride)
        self.used = self._touching(self.hole.mask)[np.ix_(self.rows, self.columns)]
        self.targets = np.dstack(np.meshgrid(self.rows, self.columns, indexing="ij"))[self.used]
        # For each place in the grid, the number of the nearest target.
        _, labels = cv2.distanceTransformWithLabels(
            (~self.used).astype(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
        )
        self.nearest = labels - 1

    def _patches(self, image: np.ndarray, places: np.ndarray) -> np.ndarray:
        """[N, 2] places to [N, patch, patch, 3] pixels."""
        windows = sliding_window_view(image, (self.patch, self.patch, 3))
        return np.asarray(windows[places[:, 0], places[:, 1], 0])

    def _wanted(self, current: np.ndarray) -> np.ndarray:
        """What each target should look like: the fill so far, held to the layout."""
        held = current + HELD_TO_LAYOUT * self._drift(current)
        return self._patches(held, self.targets)

    def _drift(self, current: np.ndarray) -> np.ndarray:
        """How far the layout's broad colours are from these, inside the hole."""
        slices = self.hole.box.slices
        inside = self.hole.mask[slices].astype(np.float32)
        side = _odd(self.hole.area**0.5 / COARSEST_HOLE * LAYOUT_BLUR)
        apart = (self.layout[slices] - current[slices]) * inside[..., None]
        weight = inside / np.maximum(cv2.blur(inside, (side, side)), 1e-6)
        drift = np.zeros_like(current)
        drift[slices] = cv2.blur(apart, (side, side)) * weight[..., None]
        return drift

    def search_everywhere(self, detail: np.ndarray) -> np.ndarray:
        """The nearest patch for each target, in colours and in detail."""
        places = np.argwhere(self.free)
        places = places[:: -(-len(places) // MOST_SOURCES)]

        def described(patches: np.ndarray, at: np.ndarray) -> np.ndarray:
            colours = patches.reshape(len(at), -1) - 0.5
            busy = detail[tuple((at + self.patch // 2).T)]
            return np.column_stack([colours, DETAIL_WEIGHT * colours.shape[1] ** 0.5 * busy])

        offered = described(self._patches(self.layout, places), places)
        half_lengths = 0.5 * np.einsum("ij,ij->i", offered, offered)
        current = self.layout
        for _ in range(ROUNDS):
            likeness = described(self._wanted(current), self.targets) @ offered.T
            likeness -= half_lengths
            sources: np.ndarray = places[likeness.argmax(1)]
            current = self.blend(sources)
        return sources

    def inherit(self, coarser: "_Level", sources: np.ndarray) -> np.ndarray:
        """Each target starts from the shift that served the nearest coarser one."""
        zoom = coarser.scale // self.scale
        lean = (zoom * coarser.patch - self.patch) / 2
        rows = np.abs(self.rows[:, None] - zoom * coarser.rows - lean).argmin(1)
        columns = np.abs(self.columns[:, None] - zoom * coarser.columns - lean).argmin(1)
        parents = coarser.nearest[np.ix_(rows, columns)][self.used]
        shifted = self.targets + zoom * (sources - coarser.targets)[parents]
        return self._allowed(shifted, zoom * sources[parents])

    def _allowed(self, places: np.ndarray, otherwise: np.ndarray) -> np.ndarray:
        places = places.clip(0, np.array(self.free.shape) - 1)
        return np.where(self.free[places[:, 0], places[:, 1], None], places, otherwise)

    def search_nearby(
        self, current: np.ndarray, sources: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """Try each neighbour's shift, then small random moves, as PatchMatch does."""
        wanted = self._wanted(current)

        def distance(places: np.ndarray) -> np.ndarray:
            apart = self._patches(self.layout, places) - wanted
            return np.asarray(np.einsum("nijk,nijk->n", apart, apart))

        best = distance(sources)
        for move in ((0, 1), (1, 0), (0, -1), (-1, 0), 6, 2, 1, 1):
            if isinstance(move, int):
                tried = sources + rng.integers(-move, move + 1, sources.shape)
            else:
                neighbours = np.roll(self.nearest, move, (0, 1))[self.used]
                tried = self.targets + (sources - self.targets)[neighbours]
            tried = self._allowed(tried, sources)
            found = distance(tried)
            sources = np.where((found < best)[:, None], tried, sources)
            best = np.minimum(found, best)
        return sources

    def _mosaic(self, sources: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The chosen patches laid over each other, and where they reach."""
        offsets = np.arange(self.patch) - (self.patch - 1) / 2
        bell = np.exp(-0.5 * (offsets / (SPREAD * self.patch)) ** 2)
        patches = self._patches(self.layout, sources)
        total = np.zeros((*self.layout.shape[:2], 4), np.float32)
        weighted = np.concatenate([patches, np.ones_like(patches[..., :1])], -1)
        weighted *= np.outer(bell, bell).astype(np.float32)[..., None]
        for (top, left), patch in zip(self.targets.tolist(), weighted, strict=True):
            total[top : top + self.patch, left : left + self.patch] += patch
        return total[..., :3] / np.maximum(total[..., 3:], 1e-20), total[..., 3] > 0

    def blend(self, sources: np.ndarray) -> np.ndarray:
        return np.where(self.hole.mask[..., None], self._mosaic(sources)[0], self.layout)

    def finish(self, sources: np.ndarray) -> np.ndarray:
        """Take the layout's broad colours, then hide the seam by spreading its mismatch inward."""
        mosaic, reached = self._mosaic(sources)
        fade = _fade(self.hole, SEAM)
        mosaic += MOVED_TO_LAYOUT * self._drift(mosaic) * fade
        mosaic += smooth_fill(self.layout - mosaic, reached & ~self.unknown) * (1 - fade)
        return np.where(self.hole.mask[..., None], mosaic, self.layout)


def _reduced(values: np.ndarray, scale: int) -> np.ndarray:
    """[H, W, ...] at one cell for each whole square of `scale` pixels."""
    height, width = (max(1, side // scale) for side in values.shape[:2])
    cropped = values[: height * scale, : width * scale]
    return cv2.resize(cropped, (width, height), interpolation=cv2.INTER_AREA)


def _detail(laid_out: np.ndarray, level: _Level) -> np.ndarray:
    """How busy the photo is around each of a level's pixels, carried smoothly across the hole.

    Without it the smoothest patches win, since they are nearest to a blur.
    """
    height, width = level.layout.shape[:2]
    half = cv2.resize(laid_out, (2 * width, 2 * height), interpolation=cv2.INTER_AREA)
    fine = np.abs(half - cv2.blur(half, (3, 3)))
    busy = cv2.resize(fine, (width, height), interpolation=cv2.INTER_AREA)
    return cv2.blur(smooth_fill(busy, ~level.unknown).mean(2), (level.patch, level.patch))


def _fade(hole: Region, seam: float) -> np.ndarray:
    """[H, W, 1], from 0 at the hole's edge to 1 at `seam` times its size inside it."""
    depth = cv2.distanceTransform(hole.mask.astype(np.uint8), cv2.DIST_L2, 3)
    return np.asarray(np.minimum(depth / (seam * hole.area**0.5), 1)[..., None], np.float32)


def _odd(size: float) -> int:
    return int(size) // 2 * 2 + 1


def _places(start: int, end: int, size: int, patch: int, stride: int) -> np.ndarray:
    """Where patches start along one axis, to cover a hole and half a patch around it."""
    return np.unique(
        np.arange(start - patch // 2, end - patch // 2 + stride, stride).clip(0, size - patch)
    )
