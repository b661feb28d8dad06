import cv2
import numpy as np
import pytest
from drawn_scenes import SIZE, area

from cfvqa_core import Box, Region, UserError
from cfvqa_core.counterfactuals.heatmaps import has_signal
from cfvqa_core.counterfactuals.masks import outline


def test_a_region_knows_its_box_and_its_area():
    region = area(10, 20, 30, 40) | area(50, 20, 60, 25)
    assert (region.box, region.area, region.is_box) == (Box(10, 20, 60, 40), 450, False)


def test_a_mask_with_colour_channels_is_refused():
    with pytest.raises(UserError, match="2-D"):
        Region(np.ones((4, 4, 3)))


def test_an_outline_follows_each_piece_and_hole_with_few_corners():
    mask = np.zeros(SIZE[::-1], np.uint8)
    cv2.circle(mask, (100, 120), 60, 1, 40)
    cv2.circle(mask, (260, 60), 30, 1, cv2.FILLED)
    polygons = outline(Region(mask))
    corners = [(np.array(polygon) * SIZE).astype(np.int32) for polygon in polygons]
    redrawn = cv2.fillPoly(np.zeros_like(mask), corners, 1)
    assert len(polygons) == 3 and sum(map(len, polygons)) < 100
    assert np.count_nonzero(redrawn != mask) < 0.05 * mask.sum()


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([0, 0], False),
        ([0.5, 0.5001], False),
        ([np.nan, 0], False),
        ([0, 1e-9], True),
        ([1, 2], True),
    ],
)
def test_a_map_has_signal_unless_it_is_flat(values, expected):
    assert has_signal(np.array([values])) == expected
