import cv2
import numpy as np
import pytest
from drawn_scenes import GROUND, Drawing, area, heat

from cfvqa_core.base.region import Region
from cfvqa_core.counterfactuals.classes import labels_in, name_of
from cfvqa_core.counterfactuals.masks import inside
from cfvqa_core.counterfactuals.record import Truth

BODY = area(100, 40, 140, 170)
SHADE = tuple(round(0.6 * value) for value in GROUND)


def regions(drawing):
    return {each.name: each.region for each in drawing.removable}


def test_a_person_takes_along_what_they_hold_but_not_what_lies_apart():
    drawing = Drawing()
    drawing.add("person", BODY)
    held = drawing.add("tennis racket", area(141, 60, 190, 75))
    apart = drawing.add("frisbee", area(220, 60, 250, 75))
    person = regions(drawing)["person"]
    assert (inside(BODY, person), inside(held, person), inside(apart, person)) == (1, 1, 0)


def test_a_held_thing_can_go_alone():
    drawing = Drawing()
    drawing.add("person", BODY)
    drawing.add("tennis racket", area(141, 60, 190, 75))
    assert inside(BODY, regions(drawing)["tennis racket"]) < 0.02


@pytest.mark.parametrize("label", ["person", "dog"])
def test_a_part_of_a_person_or_an_animal_is_never_removed_alone(label):
    drawing = Drawing()
    drawing.add(label, BODY)
    drawing.add("", area(100, 40, 140, 75))
    assert list(regions(drawing)) == [label]


def test_the_margin_spares_someone_who_stands_close():
    drawing = Drawing()
    drawing.add("dog", BODY)
    drawing.add("person", area(144, 40, 180, 170))
    assert not regions(drawing)["dog"].overlap(area(144, 40, 180, 170))


def test_someone_who_stands_close_is_kept_and_does_not_bleed_into_the_fill():
    drawing = Drawing()
    drawing.add("dog", BODY)
    neighbour = drawing.add("person", area(144, 40, 180, 170), (250, 0, 0))
    edited = np.asarray(drawing.ranked(heat((BODY, 1)), ranks=["max"])["max"].image, int)
    assert np.array_equal(edited[neighbour.mask], drawing.pixels[neighbour.mask])
    assert np.abs(edited[BODY.mask] - GROUND).max() < 15


def test_an_umbrella_over_a_head_goes_only_with_its_person():
    drawing = Drawing()
    drawing.add("person", BODY)
    drawing.add("umbrella", area(80, 15, 160, 40))
    assert list(regions(drawing)) == ["person"]


def test_a_ragged_outline_of_a_person_leaves_none_of_them_behind():
    drawing = Drawing()
    gaps = area(105, 50, 140, 75) | area(100, 85, 135, 100) | area(105, 110, 140, 125)
    gaps |= area(100, 135, 135, 145) | area(100, 150, 135, 155) | area(105, 160, 140, 165)
    drawing.add("person", BODY - gaps)
    assert inside(BODY, regions(drawing)["person"]) == 1


def test_a_shadow_goes_with_its_object():
    drawing = Drawing()
    shadow = drawing.paint(area(140, 158, 195, 172), SHADE)
    drawing.add("dog", BODY)
    assert inside(shadow, regions(drawing)["dog"]) == 1


@pytest.mark.parametrize(
    ("patch", "colour"),
    [(area(0, 158, 320, 168), SHADE), (area(140, 158, 195, 172), (120, 10, 10))],
)
def test_a_dark_stripe_or_a_patch_of_another_colour_is_no_shadow(patch, colour):
    drawing = Drawing()
    drawing.paint(patch, colour)
    drawing.add("dog", BODY)
    assert regions(drawing)["dog"].box.right < 150


def test_ground_that_fades_into_the_dark_is_no_shadow():
    drawing = Drawing()
    rows, columns = np.indices(BODY.mask.shape)
    light = np.clip(0.74 + np.hypot(columns - 160, rows - 170) / 400, 0, 1)
    drawing.pixels[:] = light[..., None] * GROUND
    drawing.add("dog", BODY)
    assert regions(drawing)["dog"].box.right < 150


def test_sky_and_faint_outlines_are_not_objects():
    drawing = Drawing()
    drawing.add("", area(0, 0, 320, 40))
    drawing.add("", BODY, score=0.3)
    assert not regions(drawing)


@pytest.mark.parametrize(
    ("labels", "name"),
    [
        (["person", "person"], "people"),
        (["bus", "bus", "sheep", "sheep", "dog"], "buses, sheep and dog"),
        (["dog", ""], ""),
    ],
)
def test_several_objects_are_named_only_if_all_are_known(labels, name):
    assert name_of(labels) == name


@pytest.mark.parametrize(
    "name", ["bus", "buses", "horses", "wine glass", "wine glasses", "people, skis and benches"]
)
def test_a_stored_name_gives_labels_that_are_named_the_same(name):
    assert name_of(labels_in(name)) == name and "hors" not in labels_in(name)


@pytest.mark.parametrize("mount", ["horse", "bicycle", "surfboard"])
def test_a_rider_goes_with_what_they_ride(mount):
    drawing = Drawing()
    rider = drawing.add("person", area(130, 40, 160, 120))
    drawing.add(mount, area(100, 100, 200, 170) - rider)
    assert inside(rider, regions(drawing)[f"{mount} and person"]) == 1


def test_a_rider_goes_though_the_saddle_is_no_part_of_the_horses_outline():
    drawing = Drawing()
    rider = drawing.add("person", area(140, 40, 160, 120))
    drawing.add("horse", area(100, 100, 200, 170) - area(125, 100, 175, 135))
    assert inside(rider, regions(drawing)["horse and person"]) == 1


def test_someone_who_sits_with_their_legs_stretched_out_goes_with_the_bench():
    drawing = Drawing()
    sitter = drawing.add("person", area(160, 70, 185, 140) | area(185, 130, 250, 160))
    drawing.add("bench", area(100, 110, 200, 170) - sitter)
    assert inside(sitter, regions(drawing)["bench and person"]) == 1


def test_skis_go_with_a_skier_whose_feet_the_snow_hides():
    drawing = Drawing()
    drawing.add("person", BODY)
    skis = drawing.add("skis", area(70, 185, 180, 192))
    assert inside(skis, regions(drawing)["person"]) == 1


def test_the_shadow_of_a_jump_goes_too_but_not_that_of_someone_else():
    drawing = Drawing()
    own, other = (drawing.paint(area(x, 150, x + 50, 162), SHADE) for x in (60, 150))
    drawing.add("person", area(70, 30, 100, 110))
    drawing.add("dog", area(150, 120, 190, 150))
    person = regions(drawing)["person"]
    assert (inside(own, person), inside(other, person)) == (1, 0)


def test_someone_who_stands_beside_a_horse_stays():
    drawing = Drawing()
    drawing.add("horse", area(100, 100, 200, 170))
    beside = drawing.add("person", area(200, 60, 230, 172))
    assert inside(beside, regions(drawing)["horse"]) < 0.15


def test_what_stands_on_a_thing_goes_with_it():
    drawing = Drawing()
    drawing.add("suitcase", area(100, 120, 200, 170))
    cat = drawing.add("cat", area(120, 90, 160, 120))
    assert inside(cat, regions(drawing)["suitcase and cat"]) == 1


def line(start, end, width):
    return Region(cv2.line(np.zeros(BODY.mask.shape, np.uint8), start, end, 1, width))


@pytest.mark.parametrize(
    ("label", "attached"),
    [("dog", line((80, 60), (150, 20), 1)), ("stop sign", line((60, 80), (60, 170), 7))],
)
def test_a_leash_or_a_pole_goes_with_its_object(label, attached):
    drawing = Drawing()
    drawing.paint(attached, (30, 30, 30))
    drawing.add(label, area(40, 40, 80, 80))
    assert inside(attached, regions(drawing)[label]) == 1


def test_an_object_whose_leash_runs_on_out_of_reach_does_not_pass():
    drawing = Drawing()
    drawing.paint(line((80, 60), (319, 20), 1), (30, 30, 30))
    drawing.add("dog", area(40, 40, 80, 80))
    made = drawing.editor.make(drawing.image, drawing.removable[0])
    assert "attached" in made.record.doubts and "left hanging" in made.record.warning


@pytest.mark.parametrize("left", [100, 300])
def test_a_reflection_too_faint_to_outline_declines_the_edit_even_at_the_pictures_edge(left):
    drawing = Drawing()
    drawing.paint(area(left, 120, left + 20, 165), np.subtract(GROUND, 16))
    drawing.add("person", area(left, 40, left + 20, 120))
    assert drawing.removable[0].hanging


def test_a_reflection_goes_with_its_object():
    drawing = Drawing()
    reflection = drawing.paint(area(110, 110, 150, 130) | area(140, 130, 150, 160), (215, 225, 215))
    drawing.add("bird", area(110, 90, 150, 110) | area(140, 60, 150, 90), (255, 255, 255))
    assert inside(reflection, regions(drawing)["bird"]) == 1


@pytest.mark.parametrize(("score", "truth"), [(0.99, Truth("cup", "count", "1")), (0.5, None)])
def test_a_removal_says_how_many_are_left_only_if_that_is_sure(score, truth):
    drawing = Drawing()
    drawing.add("cup", area(40, 40, 80, 80))
    drawing.add("cup", area(200, 40, 240, 80), score=score)
    assert drawing.editor.make(drawing.image, drawing.removable[0]).record.truth == truth
