"""The public function, with the real segmenter."""

import numpy as np
import pytest
from fakes import block_image, mute_model
from PIL import Image

from cfvqa_core import Box, Region, UserError, load_inpainter, load_vqa, make_edits

QUESTION = "What color is the block?"
IMAGE, _, CORNERS = block_image(0)
BLOCK = Region.of_box(Box(*CORNERS), IMAGE.size)


def edits(image=IMAGE, model=mute_model, **options):
    return make_edits(
        load_vqa(model), image, QUESTION, inpainter=load_inpainter("telea"), **options
    )


@pytest.fixture(scope="module")
def removed():
    return edits()


def test_a_model_that_only_answers_loses_the_object_that_it_needs(removed):
    assert (removed.max.answer, removed.max.changed, removed.min.changed) == ("white", True, False)
    assert removed.max.passes and removed.max.cause == "object" and not removed.min.explanation
    assert removed.max.region.overlap(BLOCK) == BLOCK.area > removed.max.region.area / 3


def test_no_pixel_outside_a_region_changes(removed):
    for made in (removed.max, removed.mid, removed.min):
        outside = ~made.region.mask
        assert np.array_equal(np.asarray(made.image)[outside], np.asarray(IMAGE)[outside])


def test_a_large_image_of_another_mode_is_recoloured_at_its_own_size():
    large = IMAGE.resize((2048, 1536), Image.Resampling.NEAREST).convert("RGBA")
    made = edits(large, edit="recolour", attention=BLOCK.mask).max
    assert made.image.size == made.region.size == large.size
    assert made.answer == "blue"


def test_boxes_are_boxes():
    made = edits(regions="boxes")
    assert made.max.changed and all(each.region.is_box for each in (made.max, made.mid, made.min))


def test_a_map_with_no_signal_has_no_most_attended_box():
    assert edits(model=lambda image, question: "yes", regions="boxes").max is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"regions": "object"}, "Choose from objects, boxes"),
        ({"edit": "recolor"}, "Choose from remove, recolour"),
        ({"edit": "recolour-beige"}, "recolour-red, recolour-blue"),
        ({"attention": np.ones(5)}, "2-D array"),
        ({"image": "photo.jpg"}, "PIL image"),
    ],
)
def test_a_wrong_argument_says_what_is_expected(options, message):
    with pytest.raises(UserError, match=message):
        edits(**options)
