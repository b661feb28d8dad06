import io

import pytest
from PIL import Image

from cfvqa_core.base.workspace import SAMPLE
from cfvqa_core.datasets.dataset import open_dataset


@pytest.fixture
def sample(workspace):
    return open_dataset(workspace, "sample")


def paint(corners):
    layer, buffer = Image.new("RGBA", (20, 20)), io.BytesIO()
    layer.paste((0, 0, 0, 255), corners)
    layer.save(buffer, "PNG")
    return buffer.getvalue()


def test_painted_maps_are_averaged_and_never_mixed_with_the_renderers(sample):
    for corners in ((0, 0, 4, 4), (12, 12, 20, 20)):
        sample.add_painted(sample.items[0], paint(corners))
    mean = sample.attention(sample.items[0], (20, 20))
    assert (mean[:4, :4].sum(), mean[12:, 12:].sum()) == pytest.approx((0.5, 0.5))


def test_a_painted_map_is_a_persons_and_is_kept_in_the_workspace(workspace, sample):
    item = sample.items[0]
    assert sample.map_maker(item) == "renderer"
    sample.add_painted(item, paint((0, 0, 4, 4)))
    assert sample.map_maker(item) == "human" and sample.painted(item)[0].is_relative_to(
        workspace.root
    )


def test_the_sample_is_large_enough_and_small_enough(sample):
    assert len(sample.by_image) >= 150 and all(item.maps for item in sample.items)
    assert sum(path.stat().st_size for path in SAMPLE.rglob("*") if path.is_file()) < 15_000_000
