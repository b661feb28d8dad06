"""Tell whether a heatmap says anything."""

import numpy as np

NO_SIGNAL = "This map has no signal: it is the same everywhere, so nothing is most attended."
FLAT = 0.01  # of the map's peak; resizing and rounding leave differences smaller than this


def has_signal(heatmap: np.ndarray) -> bool:
    values = np.nan_to_num(np.asarray(heatmap, np.float64), posinf=0, neginf=0)
    return bool(np.ptp(values) > FLAT * np.abs(values).max())
