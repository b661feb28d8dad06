from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from cfvqa_core import Box, UserError, load_inpainter
from cfvqa_core.base.region import Region
from cfvqa_core.datasets.images import decode, encode
from cfvqa_core.models.inpainting.builtin import MOST_CLUSTERS, clusters
from cfvqa_core.models.inpainting.catalogue import CachedInpainter
from cfvqa_core.models.workers import IN_THIS_PROCESS

inpainter = cache(load_inpainter)
SIZES = [(32, 32), (161, 123), (400, 9), (33, 300), (3, 3)]
GRASS = (70, 140, 60)


def ellipses(size, *boxes):
    mask = Image.new("1", size)
    for box in boxes:
        ImageDraw.Draw(mask).ellipse(box, 1)
    return Region(mask)


def grass(size=(320, 240), colour=GRASS):
    pixels = np.random.default_rng(0).normal(colour, 18, (*size[::-1], 3))
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


@st.composite
def boxes(draw, size):
    """Never the top row, so never the whole image."""
    width, height = size
    left, top = draw(st.integers(0, width - 1)), draw(st.integers(1, height - 1))
    return Box(left, top, draw(st.integers(left + 1, width)), draw(st.integers(top + 1, height)))


def check_only_the_mask_changes_whatever_it_held(name, part, mask):
    pixels = np.random.default_rng(mask.sum()).integers(0, 256, (*mask.shape, 3), np.uint8)
    other = np.where(mask[..., None], 255 - pixels, pixels)
    first, second = (
        np.array(inpainter(name).inpaint(Image.fromarray(each), part)) for each in (pixels, other)
    )
    assert (first == second).all()
    assert (first[~mask] == pixels[~mask]).all()


@pytest.mark.parametrize("name", ["builtin", "telea"])
@settings(max_examples=30)
@given(st.data())
def test_a_fill_changes_only_its_box_and_ignores_what_was_there(name, data):
    size = data.draw(st.sampled_from(SIZES))
    box = data.draw(boxes(size))
    check_only_the_mask_changes_whatever_it_held(name, box, Region.of_box(box, size).mask)


@pytest.mark.parametrize("name", ["builtin", "telea"])
@settings(max_examples=20)
@given(st.data())
def test_a_fill_changes_only_its_pieces_and_ignores_what_was_there(name, data):
    size = data.draw(st.sampled_from(SIZES))
    pieces = data.draw(st.lists(boxes(size), min_size=2, max_size=3))
    mask = np.any([Region.of_box(piece, size).mask for piece in pieces], axis=0)
    check_only_the_mask_changes_whatever_it_held(name, Region(mask), mask)


@pytest.mark.parametrize(
    "part", [Box(110, 70, 230, 170), ellipses((320, 240), (110, 65, 230, 175))], ids=repr
)
def test_the_gan_removes_an_object_and_keeps_the_texture(part):
    image = grass()
    ImageDraw.Draw(image).ellipse((130, 80, 210, 160), "red")
    ours, telea = (
        np.asarray(inpainter(name).inpaint(image, part))[90:150, 140:200]
        for name in ("builtin", "telea")
    )
    assert np.abs(ours.mean((0, 1)) - GRASS).max() < 12
    assert np.diff(ours.astype(int), axis=0).std() > 3 * np.diff(telea.astype(int), axis=0).std()


def test_far_pieces_are_each_filled_from_their_own_surroundings():
    sand, image = (210, 180, 120), grass()
    image.paste(grass((160, 240), sand), (160, 0))
    region = ellipses(image.size, (-10, -10, 50, 50), (260, 180, 310, 230))
    filled = np.asarray(inpainter("builtin").inpaint(image, region))
    assert np.abs(filled[5:35, 5:35].mean((0, 1)) - GRASS).max() < 12
    assert np.abs(filled[190:220, 270:300].mean((0, 1)) - sand).max() < 12


@pytest.mark.parametrize("share", [0.002, 0.5, 0.9])
def test_scattered_pixels_are_filled_with_the_colour_around_them(share):
    mask = np.random.default_rng(1).random((240, 320)) < share
    filled = np.asarray(inpainter("builtin").inpaint(grass(), Region(mask)))
    assert np.abs(filled[mask].mean(0) - GRASS).max() < 12


def test_near_pieces_are_one_cluster_and_far_ones_another():
    near, far = [(10, 10, 50, 50), (54, 10, 90, 50)], (200, 150, 260, 200)
    found = clusters(ellipses((320, 240), *near, far))
    assert found == [ellipses((320, 240), *near), ellipses((320, 240), far)]


def test_specks_make_few_clusters_that_cover_them():
    mask = np.random.default_rng(0).random((240, 320)) < 0.0005
    found = clusters(Region(mask))
    assert len(found) <= MOST_CLUSTERS
    assert (sum(cluster.mask for cluster in found) == mask).all()


@pytest.mark.parametrize(
    ("part", "message"),
    [
        (Box(40, 30, 60, 60), "inside"),
        (Region(np.zeros((40, 50))), "empty"),
        (Region(np.ones((40, 50))), "whole image"),
        (Region(np.eye(50, 40)), r"must be \(40, 50\)"),
        (np.eye(40, 50), r"Region\(mask\)"),
    ],
)
def test_what_cannot_be_filled_is_refused(part, message):
    with pytest.raises(UserError, match=message):
        inpainter("telea").inpaint(Image.new("RGB", (50, 40)), part)


def test_a_box_and_its_region_get_the_same_fill():
    box, image = Box(20, 10, 70, 50), grass((120, 90))
    fill = inpainter("builtin").inpaint
    assert fill(image, box) == fill(image, Region.of_box(box, image.size))


def test_a_large_photo_is_filled_with_texture_too():
    image, hole = grass((2048, 1536)), ellipses((2048, 1536), (700, 500, 1200, 950))
    filled = np.asarray(inpainter("builtin").inpaint(image, hole), int)[600:850, 800:1100]
    assert np.abs(filled.mean((0, 1)) - GRASS).max() < 12 and np.diff(filled, axis=0).std() > 6


def paint_red(image, mask):
    """At a size of its own, as a diffusion model."""
    assert (image.mode, mask.mode, mask.getextrema()) == ("RGB", "L", (0, 255))
    return Image.new("RGB", (64, 64), "red")


@pytest.mark.parametrize("name", [paint_red, "test_fills:paint_red"])
def test_a_function_of_the_users_fills_only_the_region(name):
    image, hole = grass(), ellipses((320, 240), (20, 10, 70, 50))
    filled = np.asarray(load_inpainter(name).inpaint(image, hole))
    assert (filled[hole.mask] == (255, 0, 0)).all()
    assert (filled[~hole.mask] == np.asarray(image)[~hole.mask]).all()


@pytest.mark.parametrize(
    ("function", "message"),
    [(lambda image: image, r"\(image, mask\)"), (lambda image, mask: None, "Return a PIL image")],
)
def test_a_function_that_fails_is_told_how_to_mend_it(function, message):
    with pytest.raises(UserError, match=message):
        load_inpainter(function).inpaint(grass(), Box(5, 5, 20, 20))


@pytest.mark.parametrize(("revision", "kept"), [("", False), ("@2", True)])
def test_a_functions_fills_outlast_the_work_only_under_a_revision(workspace, revision, kept):
    cached = CachedInpainter.named(workspace, IN_THIS_PROCESS, f"test_fills:paint_red{revision}")
    cached.fill(encode(grass()), ellipses((320, 240), (20, 10, 70, 50)))
    assert (
        any(path.is_file() and path.stat().st_size for path in workspace.cache.rglob("*")) == kept
    )


def test_the_cache_tells_apart_regions_with_the_same_box(workspace, workers):
    cached = CachedInpainter.named(workspace, workers, "telea")
    image, ellipse = encode(grass((120, 90))), ellipses((120, 90), (20, 10, 70, 50))
    for region in (ellipse, Region.of_box(ellipse.box, ellipse.size)):
        expected = encode(inpainter("telea").inpaint(decode(image), region))
        assert cached.fill(image, region) == expected
