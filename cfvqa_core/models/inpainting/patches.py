"""Give a blurry fill real texture: rebuild it, coarse to fine, from patches of the same photo."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cfvqa_core.base.box import Box
from cfvqa_core.models.inpainting.smooth import smooth_fill

PATCH = 8
STRIDE = 3
COARSEST_HOLE = 50  # pixels across, about what the generator draws
MAX_SOURCES = 12_000
ROUNDS = 2
LAYOUT_WEIGHT = 0.3
LAYOUT_BLUR = 3.0
SHARPNESS = 0.3
DETAIL_WEIGHT = 4.0


def add_texture(laid_out: np.ndarray, box: Box) -> np.ndarray:
    """float32 [H, W, 3] in 0..1 with a rough fill in the box, to the same with a textured one.

    Where no patch fits outside the box, the rough fill is all there is.
    """
    scale = 2 ** max(0, round(np.log2(box.area**0.5 / COARSEST_HOLE)))
    while not (level := _Level(laid_out, box, scale, PATCH, STRIDE)).usable:
        if scale == 1:
            return laid_out
        scale //= 2
    rng = np.random.default_rng(0)
    current, detail = level.layout, _detail(laid_out, level)
    for _ in range(ROUNDS):
        sources = level.search_everywhere(current, detail)
        current = level.blend(sources)
    while level.scale > 1:
        # At full size the patches are only laid, twice as large: searching there gains little.
        last = level.scale == 2
        finer = _Level(laid_out, box, level.scale // 2, PATCH * (1 + last), STRIDE * (1 + last))
        if not finer.usable:
            return laid_out
        sources, level = finer.inherit(level, sources), finer
        for _ in range(0 if last else ROUNDS):
            sources = level.search_nearby(level.blend(sources), sources, rng)
    return level.finish(sources)


class _Level:
    """The photo at one scale. Patches go by their top left (row, column)."""

    def __init__(self, laid_out: np.ndarray, box: Box, scale: int, patch: int, stride: int) -> None:
        self.scale, self.patch = scale, patch
        height, width = (max(1, side // scale) for side in laid_out.shape[:2])
        cropped = laid_out[: height * scale, : width * scale]
        self.layout = cv2.resize(cropped, (width, height), interpolation=cv2.INTER_AREA)
        right, bottom = min(-(-box.right // scale), width), min(-(-box.bottom // scale), height)
        self.hole = Box(box.left // scale, box.top // scale, right, bottom)
        self.free = np.ones((max(0, height - patch + 1), max(0, width - patch + 1)), bool)
        top, left = max(0, self.hole.top - patch + 1), max(0, self.hole.left - patch + 1)
        self.free[top:bottom, left:right] = False
        self.usable = self.hole.area > 0 and self.free.sum() >= 20
        if self.usable:
            self.rows = _places(self.hole.top, bottom, height, patch, stride)
            self.columns = _places(self.hole.left, right, width, patch, stride)
            self.targets = np.dstack(np.meshgrid(self.rows, self.columns, indexing="ij"))

    def _patches(self, image: np.ndarray, places: np.ndarray) -> np.ndarray:
        """[..., 2] places to [..., patch, patch, 3] pixels."""
        windows = sliding_window_view(image, (self.patch, self.patch, 3))
        return np.asarray(windows[places[..., 0], places[..., 1], 0])

    def _wanted(self, current: np.ndarray) -> np.ndarray:
        """What each target should look like: the fill so far, held to the layout."""
        return self._patches(current + LAYOUT_WEIGHT * self._drift(current), self.targets)

    def _drift(self, current: np.ndarray) -> np.ndarray:
        drift = np.zeros_like(current)
        apart = (self.layout - current)[self.hole.slices]
        drift[self.hole.slices] = cv2.blur(
            apart, (_odd(self.hole.area**0.5 / COARSEST_HOLE * LAYOUT_BLUR),) * 2
        )
        return drift

    def search_everywhere(self, current: np.ndarray, detail: np.ndarray) -> np.ndarray:
        places = np.argwhere(self.free)
        places = places[:: -(-len(places) // MAX_SOURCES)]
        offered = self._patches(self.layout, places).reshape(len(places), -1) - 0.5
        wanted = self._wanted(current).reshape(-1, offered.shape[1]) - 0.5
        likeness = wanted @ offered.T
        likeness -= 0.5 * np.einsum("ij,ij->i", offered, offered)
        ours, theirs = (
            DETAIL_WEIGHT * offered.shape[1] ** 0.5 * detail[tuple((at + self.patch // 2).T)]
            for at in (self.targets.reshape(-1, 2), places)
        )
        likeness -= 0.5 * (ours[:, None] - theirs) ** 2
        return np.asarray(places[likeness.argmax(1)].reshape(self.targets.shape))

    def inherit(self, coarser: "_Level", sources: np.ndarray) -> np.ndarray:
        """Each target starts from the shift that served the nearest coarser one."""
        lean = coarser.patch - self.patch / 2
        rows = np.abs(self.rows[:, None] - 2 * coarser.rows - lean).argmin(1)
        columns = np.abs(self.columns[:, None] - 2 * coarser.columns - lean).argmin(1)
        shifted = self.targets + 2 * (sources - coarser.targets)[np.ix_(rows, columns)]
        return self._allowed(shifted, 2 * sources[np.ix_(rows, columns)])

    def _allowed(self, places: np.ndarray, otherwise: np.ndarray) -> np.ndarray:
        places = places.clip(0, np.array(self.free.shape) - 1)
        return np.where(self.free[places[..., 0], places[..., 1], None], places, otherwise)

    def search_nearby(
        self, current: np.ndarray, sources: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """Try each neighbour's shift, then small random moves, as PatchMatch does."""
        wanted = self._wanted(current)

        def distance(places: np.ndarray) -> np.ndarray:
            apart = self._patches(self.layout, places) - wanted
            return np.asarray(np.einsum("rcijk,rcijk->rc", apart, apart))

        best = distance(sources)
        for move in ((0, 1), (1, 0), (0, -1), (-1, 0), 6, 2, 1, 1):
            if isinstance(move, int):
                tried = sources + rng.integers(-move, move + 1, sources.shape)
            else:
                tried = self.targets + np.roll(sources - self.targets, move, (0, 1))
            tried = self._allowed(tried, sources)
            found = distance(tried)
            sources = np.where((found < best)[..., None], tried, sources)
            best = np.minimum(found, best)
        return sources

    def _mosaic(self, sources: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The chosen patches laid over each other, and where they reach."""
        offsets = np.arange(self.patch)
        bell = np.exp(-0.5 * ((offsets - (self.patch - 1) / 2) / (SHARPNESS * self.patch)) ** 2)
        patches = self._patches(self.layout, sources)
        total = np.zeros((*self.layout.shape[:2], 4), np.float32)
        weighted = np.concatenate([patches, np.ones_like(patches[..., :1])], -1)
        weighted *= np.outer(bell, bell).astype(np.float32)[..., None]
        for row, column in np.ndindex(*sources.shape[:2]):
            top, left = self.rows[row], self.columns[column]
            total[top : top + self.patch, left : left + self.patch] += weighted[row, column]
        return total[..., :3] / np.maximum(total[..., 3:], 1e-20), total[..., 3] > 0

    def blend(self, sources: np.ndarray) -> np.ndarray:
        current = self.layout.copy()
        current[self.hole.slices] = self._mosaic(sources)[0][self.hole.slices]
        return current

    def finish(self, sources: np.ndarray) -> np.ndarray:
        """Take the layout's broad colours, then hide the seam by spreading its mismatch inward."""
        mosaic, reached = self._mosaic(sources)
        mosaic += LAYOUT_WEIGHT * self._drift(mosaic) * _fade(self.hole, mosaic.shape)
        reached[self.hole.slices] = False
        mosaic += smooth_fill(self.layout - mosaic, reached) * (1 - _fade(self.hole, mosaic.shape))
        result = self.layout.copy()
        result[self.hole.slices] = mosaic[self.hole.slices]
        return result


def _detail(laid_out: np.ndarray, level: _Level) -> np.ndarray:
    """How busy the photo is around each of a level's pixels, carried smoothly across the hole.

    Without it the smoothest patches win, since they are nearest to a blur.
    """
    height, width = level.layout.shape[:2]
    half = cv2.resize(laid_out, (2 * width, 2 * height), interpolation=cv2.INTER_AREA)
    fine = np.abs(half - cv2.blur(half, (3, 3)))
    known = np.ones((height, width), bool)
    known[level.hole.slices] = False
    spread = smooth_fill(cv2.resize(fine, (width, height), interpolation=cv2.INTER_AREA), known)
    return cv2.blur(spread.mean(2), (level.patch, level.patch))


def _fade(hole: Box, shape: tuple[int, ...]) -> np.ndarray:
    """[H, W, 1], from 0 at the hole's edge to 1 well inside it."""
    inside = np.zeros(shape[:2], np.uint8)
    inside[hole.slices] = 1
    depth = cv2.distanceTransform(inside, cv2.DIST_L2, 3)
    return np.asarray(np.minimum(depth / (0.1 * hole.area**0.5), 1)[..., None], np.float32)


def _odd(size: float) -> int:
    return int(size) // 2 * 2 + 1


def _places(start: int, end: int, size: int, patch: int, stride: int) -> np.ndarray:
    """Where patches start along one axis, to cover a hole and half a patch around it."""
    return np.unique(
        np.arange(start - patch // 2, end - patch // 2 + stride, stride).clip(0, size - patch)
    )
