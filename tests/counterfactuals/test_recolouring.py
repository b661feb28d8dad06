import cv2
import numpy as np
import pytest
from drawn_scenes import QUESTION, Drawing, area, heat

from cfvqa_core.counterfactuals.classes import coloured_thing, concepts
from cfvqa_core.counterfactuals.edits import EDITS
from cfvqa_core.counterfactuals.edits.clothing import garment
from cfvqa_core.counterfactuals.record import Truth
from cfvqa_core.counterfactuals.scene import Subject
from cfvqa_core.models.segmenting.segments import Segment

THING, MIDDLE = area(100, 60, 200, 180), area(110, 70, 190, 170)
FACE, SHIRT, LEGS = area(130, 20, 170, 60), area(120, 60, 180, 130), area(120, 130, 180, 220)
SKIN_TONES = [(255, 224, 205), (241, 194, 160), (198, 134, 96), (141, 85, 52), (72, 45, 33)]


def lab(pixels):
    return cv2.cvtColor(np.asarray(pixels, np.float32) / 255, cv2.COLOR_RGB2LAB)


def recoloured(drawing, attended=THING, question=QUESTION, edit="recolour"):
    return drawing.ranked(heat((attended, 1)), question=question, edit=edit, ranks=["max"])["max"]


def dressed(skin, shirt=(30, 60, 200), ground=None):
    drawing = Drawing()
    if ground:
        drawing.pixels[:] = ground
    drawing.add("person", FACE | SHIRT | LEGS, skin)
    drawing.parts.append(Segment(drawing.paint(SHIRT, shirt), 0.9))
    return drawing


@pytest.mark.parametrize(
    "colour", [(200, 20, 20), (20, 160, 20), (20, 40, 200), (240, 210, 20), (245,) * 3, (15,) * 3]
)
def test_any_colour_becomes_a_clearly_different_one(colour):
    drawing = Drawing()
    drawing.add("car", THING, colour)
    moved = lab(recoloured(drawing).image) - lab(drawing.pixels)
    assert np.linalg.norm(moved[MIDDLE.mask][:, 1:], axis=1).min() > 35


def test_shading_and_texture_stay():
    drawing = Drawing()
    drawing.add("car", THING)
    light = np.linspace(0.5, 1, 320) * np.random.default_rng(0).uniform(0.8, 1, (240, 320))
    drawing.pixels[THING.mask] = (light[..., None] * (40, 170, 60))[THING.mask]
    before, after = (
        lab(each)[MIDDLE.mask][:, 0] for each in (drawing.pixels, recoloured(drawing).image)
    )
    assert np.corrcoef(before, after)[0, 1] > 0.97 and after.std() > 0.8 * before.std()


def test_nothing_outside_the_region_changes():
    drawing = Drawing()
    drawing.add("car", THING)
    made = recoloured(drawing)
    assert np.array_equal(
        np.asarray(made.image)[~made.region.mask], drawing.pixels[~made.region.mask]
    )


@pytest.mark.parametrize("skin", SKIN_TONES)
def test_a_person_has_their_garment_recoloured_and_not_their_skin(skin):
    drawing = dressed(skin)
    made = recoloured(drawing, FACE | SHIRT, "What color is the shirt?")
    changed = np.any(np.asarray(made.image) != drawing.pixels, axis=2)
    assert made.subject.name == "clothing" and changed[SHIRT.mask].mean() > 0.9
    assert not changed[(FACE | LEGS).mask].any()


@pytest.mark.parametrize("skin", SKIN_TONES)
def test_a_brushed_region_spares_skin(skin):
    drawing = dressed(skin)
    brushed = Subject(area(110, 10, 190, 230))
    made = drawing.editor.make(drawing.image, brushed, EDITS["recolour"])
    assert not made.region.overlap(FACE | LEGS) and made.region.overlap(SHIRT)


@pytest.mark.parametrize("skin", [(190, 100, 45), (200, 150, 150)])
def test_a_face_in_coloured_light_is_not_taken_for_a_garment(skin):
    drawing = dressed(skin)
    assert not garment([Segment(FACE, 0.99)], FACE | SHIRT | LEGS, drawing.pixels)


def test_a_person_in_black_and_white_is_not_tinted():
    drawing = dressed((170,) * 3, (60,) * 3, ground=120)
    made = drawing.editor.make(drawing.image, Subject(FACE), EDITS["recolour"])
    assert made.file == drawing.image and not made.region.area


@pytest.mark.parametrize(("name", "channel"), [("red", 0), ("green", 1), ("blue", 2)])
def test_the_colour_can_be_chosen_and_is_then_the_truth(name, channel):
    drawing = Drawing()
    drawing.add("car", THING, (240, 210, 20))
    made = recoloured(drawing, edit=f"recolour-{name}")
    assert np.asarray(made.image)[MIDDLE.mask].mean(0).argmax() == channel
    assert made.record.truth == Truth("car", "colour", name)


@pytest.mark.parametrize("patch", [(245, 245, 250), (235, 200, 170), (20, 20, 25)])
def test_a_sunlit_cream_or_shaded_part_of_a_garment_takes_the_colour_too(patch):
    drawing = dressed(SKIN_TONES[2])
    part = drawing.paint(area(135, 80, 165, 110), patch)
    made = recoloured(drawing, SHIRT, "What color is the shirt?", "recolour-green")
    assert lab(made.image)[part.mask][:, 1].max() < -15


@pytest.mark.parametrize(
    ("question", "name"),
    [("What color is the kite above the car?", "kite"), ("What colour is the sign?", "")],
)
def test_the_thing_whose_colour_is_asked_is_recoloured_whatever_is_attended(question, name):
    drawing = Drawing()
    drawing.add("car", THING)
    drawing.add("kite", area(230, 20, 290, 60))
    drawing.add("", area(20, 20, 70, 60))
    assert recoloured(drawing, THING, question).subject.name == name


@pytest.mark.parametrize(
    ("question", "word"),
    [
        ("What color is the man's shirt?", "shirt"),
        ("What color helmet is the skier wearing?", "helmet"),
        ("What is the color of the bus on the left?", "bus"),
        ("What is the train's colour?", "train"),
        ("Is it raining?", ""),
    ],
)
def test_a_colour_question_tells_what_it_asks_about(question, word):
    assert coloured_thing(question) == concepts(word)
