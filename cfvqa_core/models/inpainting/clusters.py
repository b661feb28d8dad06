"""Split a region into the clusters of pieces that are filled together."""

import cv2
import numpy as np

from cfvqa_core.base.region import Region

GAP = 0.03  # of the image's long side: nearer pieces are one cluster
MOST_CLUSTERS = 8  # each costs a pass of the generator


def clusters(region: Region) -> list[Region]:
    distance = cv2.distanceTransform((~region.mask).astype(np.uint8), cv2.DIST_L2, 3)
    gap = GAP * max(region.size)
    while True:
        count, labels = cv2.connectedComponents((distance <= gap / 2).astype(np.uint8))
        if count - 1 <= MOST_CLUSTERS:
            return [Region(region.mask & (labels == label)) for label in range(1, count)]
        gap *= 1.5
