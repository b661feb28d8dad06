import numpy as np
import pytest
from PIL import Image

from cfvqa_core import Box, UserError
from cfvqa_core.base.region import Region
from cfvqa_core.counterfactuals.scene import Subject
from cfvqa_core.datasets.dataset import open_dataset
from cfvqa_core.datasets.images import encode
from cfvqa_core.models.segmenting.segments import Segment
from cfvqa_core.web.explorer.marks import (
    MarkReader,
    changes_of,
    marks_text,
    object_marks,
    parse_marks,
)
from cfvqa_core.web.explorer.painting import next_unpainted, save_painting
from cfvqa_core.web.explorer.pictures import search_items

SIZE = (200, 100)


def drawn(text):
    (mark,) = parse_marks(text)
    return MarkReader(encode(Image.new("RGB", SIZE)), segmenter=None).subject(mark, [])


def block(*corners):
    return Region.of_box(Box(*corners), SIZE)


def test_marks_come_back_from_their_text():
    text = "o1.2_p3.4~recolour-red_l999.0_b40.1.2.3.4_r0.0.5.5_s~remove"
    assert marks_text(parse_marks(text)) == text


@pytest.mark.parametrize("text", ["o1", "o1.2.3", "o1000.2", "o-1.2", "b40", "b4.1.2.3", "x", "s_"])
def test_damaged_marks_are_refused(text):
    with pytest.raises(UserError, match="damaged"):
        parse_marks(text)


@pytest.mark.parametrize("text", ["_".join(["o1.2"] * 81), "b9" + ".100.100" * 800])
def test_too_many_marks_are_refused(text):
    with pytest.raises(UserError, match="more marks"):
        parse_marks(text)


def test_a_box_may_be_dragged_from_any_corner_to_the_very_edge():
    assert drawn("r999.999.502.505").region == block(100, 50, 200, 100)


def test_a_single_dab_is_a_disc_of_the_brushs_radius():
    assert drawn("b100.500.500").region.area == pytest.approx(np.pi * 20**2, rel=0.05)


def test_a_stroke_covers_what_lies_between_its_points():
    assert drawn("b10.100.500.900.500").region.mask[50, 20:180].all()


def test_a_drawn_part_is_recoloured_along_with_an_object():
    cup = Subject(block(0, 0, 30, 30), (Segment(block(5, 5, 25, 25), 0.9, "cup"),))
    marked = zip(parse_marks("o1.1_r0.0.5.5"), [cup, Subject(block(100, 50, 120, 70))], strict=True)
    ((_, both),) = changes_of(dict(marked), "recolour")
    assert both.surface == block(5, 5, 25, 25) | block(100, 50, 120, 70)


def test_an_objects_button_clicks_clear_of_a_smaller_one_in_its_middle():
    person, tie = Segment(block(0, 0, 100, 100), 1, "person"), Segment(block(40, 40, 60, 60), 1)
    x, y = dict(object_marks([person, tie]))[person].shares
    row, column = int(y * 100), int(x * 200)
    assert person.region.mask[row, column] and not tie.region.mask[row, column]


def test_the_same_painting_is_saved_once(workspace):
    dataset = open_dataset(workspace, "sample")
    for corners in ((0, 0, 50, 50), (0, 0, 50, 50), (50, 50, 90, 90)):
        save_painting(dataset, dataset.items[0], [Subject(block(*corners))])
    assert len(dataset.painted(dataset.items[0])) == 2


def test_an_empty_painting_is_refused(workspace):
    dataset = open_dataset(workspace, "sample")
    with pytest.raises(UserError, match="Nothing is painted"):
        save_painting(dataset, dataset.items[0], [])


@pytest.mark.parametrize(
    ("place", "painted", "expected"), [(0, [1, 2], 3), (2, [3, 0], 1), (1, [0, 2, 3], None)]
)
def test_the_next_unpainted_question_may_be_before_this_one(workspace, place, painted, expected):
    items = open_dataset(workspace, "sample").items[:4]
    found = next_unpainted(items, place, {items[each].id for each in painted})
    assert found == (None if expected is None else items[expected])


def test_the_gallery_finds_each_image_once_by_its_question(workspace):
    found = search_items(open_dataset(workspace, "sample"), "CUP color")
    assert {item.question for item in found} == {"What color is the cup?"}
    assert len({item.image for item in found}) == len(found) > 1
