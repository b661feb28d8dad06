import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from cfvqa_core import Box, find_boxes

SIDES = st.sampled_from([1, 2, 7, 33, 64, 150, 700])


@st.composite
def heatmaps(draw):
    shape = draw(st.tuples(SIDES, SIDES).filter(lambda shape: 10 <= shape[0] * shape[1] < 200_000))
    kind = draw(st.sampled_from(["flat", "pixel", "edge", "noise", "broken"]))
    rng, values = np.random.default_rng(draw(st.integers(0, 99))), np.zeros(shape)
    if kind == "pixel":
        values.flat[draw(st.sampled_from([0, -1, int(rng.integers(values.size))]))] = 1
    elif kind == "edge":
        values[:, -1] = 1
    elif kind != "flat":
        values = rng.normal(size=shape) * draw(st.sampled_from([1e-30, 1, 1e30]))
    if kind == "broken":
        values.flat[:2] = np.nan, np.inf
    return values


@settings(max_examples=250)
@given(heatmaps())
def test_boxes_are_inside_equal_and_a_tenth_to_a_fifth(heatmap):
    boxes, (height, width) = find_boxes(heatmap), heatmap.shape
    for box in (boxes.max, boxes.mid, boxes.min):
        assert 0 <= box.left < box.right <= width and 0 <= box.top < box.bottom <= height
        assert 5 * box.area <= heatmap.size <= 10 * box.area
        assert abs(box.area - boxes.max.area) <= max(box.width, box.height)
    most = boxes.max
    if (
        max(most.left, width - most.right) >= most.width
        or max(most.top, height - most.bottom) >= most.height
    ):
        assert boxes.min.overlap(most) == 0


@given(st.integers(0, 119), st.integers(0, 89))
def test_the_max_box_holds_a_hot_pixel_and_the_others_are_clear(x, y):
    heatmap = np.zeros((90, 120))
    heatmap[y, x] = 1
    boxes = find_boxes(heatmap)
    assert heatmap[boxes.max.slices].sum() == 1
    assert boxes.mid.overlap(boxes.max) == boxes.mid.overlap(boxes.min) == 0


def test_a_large_central_box_still_leaves_the_others_clear():
    heatmap = np.zeros((120, 160))
    heatmap[20:100, 30:130] = 1
    boxes = find_boxes(heatmap)
    assert (
        boxes.min.overlap(boxes.max)
        == boxes.mid.overlap(boxes.max)
        == boxes.mid.overlap(boxes.min)
        == 0
    )


def test_max_follows_most_attention_and_min_least():
    heatmap = np.full((100, 100), 0.05)
    heatmap[5:35, 5:35], heatmap[90:92, 5:7], heatmap[55:, 55:] = 0.7, 1, 0
    boxes = find_boxes(heatmap)
    assert boxes.max.overlap(Box(5, 5, 35, 35)) == 900
    assert heatmap[boxes.min.slices].sum() == 0 < heatmap[boxes.mid.slices].sum()
