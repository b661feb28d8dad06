"""Read a heatmap: whether it says anything, what a region holds of it, and how it is drawn."""

from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from cfvqa_core.base.region import Region
from cfvqa_core.datasets.images import decode, encode
from cfvqa_core.models.segmenting.segments import Click

NO_SIGNAL = "This map has no signal: it is the same everywhere, so nothing is most attended."
FLAT = 0.01  # of the map's peak; resizing and rounding leave differences smaller than this
PEAKS = 3
PEAK_SPACING = 0.1  # of the long side


def has_signal(heatmap: np.ndarray) -> bool:
    values = np.nan_to_num(np.asarray(heatmap, np.float64), posinf=0, neginf=0)
    return bool(np.ptp(values) > FLAT * np.abs(values).max())


def draw_heatmap(image: bytes, heatmap: np.ndarray) -> bytes:
    """The image, dimmed, under the heatmap in a palette that gets brighter with attention."""
    heat = (heatmap - heatmap.min()) / (np.ptp(heatmap) or 1)
    colours = cv2.applyColorMap((heat**0.6 * 255).astype(np.uint8), cv2.COLORMAP_INFERNO)[..., ::-1]
    grey = np.asarray(decode(image).convert("L"))[..., None]
    return encode(Image.fromarray((0.42 * grey + 0.58 * colours).astype(np.uint8)))


@dataclass(frozen=True)
class Attention:
    """A heatmap at the scene's size that sums to 1."""

    shares: np.ndarray

    @classmethod
    def of(cls, heatmap: np.ndarray, size: tuple[int, int]) -> "Attention":
        finite = np.nan_to_num(np.asarray(heatmap, np.float32), posinf=0, neginf=0)
        values = cv2.resize(finite, size, interpolation=cv2.INTER_AREA).astype(np.float64)
        values -= values.min()
        return cls(values / values.sum() if values.any() else values + 1 / values.size)

    def held(self, region: Region) -> float:
        window = region.box.slices
        return float(self.shares[window].sum(where=region.mask[window]))

    def brightest(self) -> Region:
        """Where it has at least half its peak: on a painted map, the paint."""
        return Region(self.shares >= self.shares.max() / 2)

    def peaks(self) -> list[Click]:
        height, width = self.shares.shape
        spacing = PEAK_SPACING * max(width, height)
        smooth, found = cv2.GaussianBlur(self.shares.astype(np.float32), (0, 0), spacing / 8), []
        for _ in range(PEAKS):
            _, peak, _, (x, y) = cv2.minMaxLoc(smooth)
            if peak > 1.1 / smooth.size:
                found.append(Click((x + 0.5) / width, (y + 0.5) / height))
            cv2.circle(smooth, (x, y), round(spacing), (0,), cv2.FILLED)
        return found
