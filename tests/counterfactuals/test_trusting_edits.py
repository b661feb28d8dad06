"""Only edits that pass are shown, and a change of answer stands beside its controls."""

import random
from functools import partial
from itertools import count

import numpy as np
import pytest
from drawn_scenes import GROUND, Drawing, area, heat

from cfvqa_core.counterfactuals.choosing import can_lose_asked, has_natural_edits, random_objects
from cfvqa_core.counterfactuals.edits import EDITS, edit_named
from cfvqa_core.counterfactuals.prober import NoNaturalEdit
from cfvqa_core.datasets.objects import Detection

BUS, KITE = area(30, 60, 130, 170), area(230, 30, 270, 70)
ON_THE_BUS = heat((BUS, 5), (KITE, 1))


def street(*others):
    """A bus amid clutter, and other things on plain ground."""
    drawing = Drawing()
    drawing.clutter(area(0, 0, 170, 240))
    drawing.add("bus", BUS)
    for label in others:
        drawing.add(label, KITE)
    return drawing


def kite_removed(model):
    drawing = Drawing()
    drawing.add("kite", KITE)
    prober = drawing.prober(model(drawing))
    made = prober.editor.make(drawing.image, drawing.removable[0])
    return prober.explained(prober.ask(made))


def test_a_hole_in_clutter_may_show_and_one_in_plain_ground_passes():
    drawing = street("kite")
    bus, kite = (drawing.editor.make(drawing.image, each) for each in drawing.removable)
    assert (bus.record.doubts, kite.passes) == (("fill",), True)


@pytest.mark.parametrize(
    ("found", "passes"),
    [
        (Detection("kite", 0.6, KITE.box.fractions(KITE.size)), False),
        (Detection("bird", 0.8, (0.75, 0.15, 0.8, 0.25)), False),
        (Detection("kite", 0.9, (0.1, 0.1, 0.2, 0.2)), True),
    ],
)
def test_an_edit_does_not_pass_if_anything_is_detected_in_its_fill(found, passes):
    drawing = street("kite")
    drawing.traces.append(found)
    assert drawing.editor.passes(drawing.image, drawing.removable[1]) == passes


@pytest.mark.parametrize(("beside", "passes"), [("person", False), ("vase", True)])
def test_a_hole_among_people_does_not_pass(beside, passes):
    drawing = Drawing()
    drawing.add("kite", KITE)
    for corners in ((210, 25, 229, 75), (271, 25, 290, 75)):
        drawing.add(beside, area(*corners), GROUND)
    assert drawing.editor.passes(drawing.image, drawing.removable[0]) == passes


def test_a_study_takes_the_next_object_that_passes():
    made = street("kite").ranked(ON_THE_BUS, BUS, ranks=("min", "max"), strict=True)
    assert made["max"].subject.name == "kite" and all(each.passes for each in made.values())


def test_the_generator_shows_an_edit_that_may_show_only_if_no_other_changes_the_answer():
    needed, ignored = (street("kite").ranked(ON_THE_BUS, *each)["max"] for each in ([BUS], []))
    assert (needed.subject.name, needed.passes, ignored.subject.name) == ("bus", False, "kite")


def test_without_asking_a_region_that_may_show_stops_all_before_the_model_sees_any():
    drawing = street("kite")
    with pytest.raises(NoNaturalEdit):
        drawing.ranked(ON_THE_BUS, BUS, ranks=["min"], asking=False, strict=True)
    assert not drawing.seen


def test_a_photo_with_no_object_that_passes_is_passed_over():
    found = [has_natural_edits(each.editor, each.image) for each in (street(), street("kite"))]
    assert found == [False, True]


@pytest.mark.parametrize(
    ("question", "truth", "can"),
    [
        ("What color is the kite?", "blue", True),
        ("What is in the sky?", "kite", True),
        ("What color is the bus?", "blue", False),
        ("Is there a dog?", "no", False),
        ("Is it sunny?", "yes", False),
    ],
)
def test_a_photo_can_lose_what_is_asked_about_only_if_that_object_passes(question, truth, can):
    drawing = street("kite")
    assert can_lose_asked(drawing.editor, drawing.image, question, truth) == can


def test_one_of_a_class_is_enough_for_a_count_and_for_no_other_question():
    drawing = street("bus")
    can_lose = partial(can_lose_asked, drawing.editor, drawing.image)
    assert can_lose("How many buses are there?", "2") and not can_lose("Is there a bus?", "yes")


def test_placebos_pass_too():
    drawing = street("kite")
    for seed in range(3):
        drawn = random_objects(drawing.editor, drawing.image, seed)
        assert sorted(each.name for each in drawn) == ["", "kite"]
        assert not any(each.region.overlap(BUS) for each in drawn)


def test_the_random_control_has_as_many_tries_and_finds_the_object_too():
    drawing = Drawing()
    places = [drawing.add(name, area(x, 40, x + 40, 80)) for name, x in (("dog", 20), ("cup", 200))]
    for needed in places:
        assert drawing.prober(drawing.needing(needed)).at_random().region.overlap(needed)


def test_a_sham_has_the_same_shape_and_lies_clear_of_all_objects_and_of_what_it_must_avoid():
    drawing, avoid = street("kite"), area(170, 0, 320, 150)
    made = drawing.editor.make(drawing.image, drawing.removable[1])
    sham = drawing.editor.sham(drawing.image, made, avoid).region
    assert np.array_equal(sham.mask[sham.box.slices], made.region.mask[made.region.box.slices])
    assert not sham.overlap(BUS | KITE | avoid)


def test_a_shape_that_fits_nowhere_else_has_no_sham_and_its_change_is_unclear():
    drawing = Drawing()
    large = drawing.add("bus", area(60, 40, 260, 170))
    prober = drawing.prober(drawing.needing(large))
    made = prober.ask(prober.editor.make(drawing.image, drawing.removable[0]))
    assert not prober.editor.sham(drawing.image, made) and prober.explained(made).cause == "unclear"


def test_for_a_model_that_needs_the_object_the_object_mattered():
    made = kite_removed(lambda drawing: drawing.needing(KITE))
    assert (made.changed, made.cause) == (True, "object") and "mattered" in made.explanation


def test_a_model_that_any_edit_upsets_is_told_apart():
    def touchy(drawing):
        drawing.pixels -= np.random.default_rng(0).integers(0, 4, drawing.pixels.shape, np.uint8)
        return lambda image, _: "yes" if np.array_equal(image, drawing.pixels) else "no"

    assert kite_removed(touchy).cause == "damage"


def test_a_change_that_only_one_fill_brings_is_unclear():
    def fussy(drawing):
        drawing.pixels -= np.random.default_rng(0).integers(0, 4, drawing.pixels.shape, np.uint8)
        upsetting = drawing.editor.make(drawing.image, drawing.removable[0]).image
        return lambda image, _: "no" if np.array_equal(image, upsetting) else "yes"

    assert kite_removed(fussy).cause == "unclear"


def test_a_change_that_the_model_also_makes_with_no_edit_is_not_credited():
    turns = count()
    made = kite_removed(lambda _: lambda image, question: ["yes", "no"][next(turns) % 2])
    assert (made.answer, made.changed, made.cause) == ("no", False, "random")
    assert made.surely_changed is None


def test_a_model_that_tosses_a_coin_is_hardly_ever_credited_with_a_change():
    drawing, coin = Drawing(), random.Random(0)
    drawing.add("kite", KITE)
    made = drawing.editor.make(drawing.image, drawing.removable[0])
    probers = (drawing.prober(lambda image, _: coin.choice(["yes", "no"])) for _ in range(40))
    assert sum(prober.ask(made).changed for prober in probers) <= 1


def test_edits_add_up():
    drawing = Drawing()
    drawing.add("bus", BUS)
    drawing.add("kite", KITE)
    bus, kite = drawing.removable
    changes = [(EDITS["remove"], kite), (edit_named("recolour-red"), bus)]
    pixels = np.asarray(drawing.editor.make_all(drawing.image, changes).image)
    assert [pixels[each.mask].mean(0).argmax() for each in (BUS, KITE)] == [0, 1]


def test_a_refusal_after_an_edit_is_neither_a_change_nor_an_answer_that_held():
    drawing = street("kite")
    looks = drawing.needing(KITE, BUS)

    def model(image, question):
        return "yes" if looks(image, question)[1] > 0.65 else "I cannot tell."

    made = drawing.editor.make(drawing.image, drawing.removable[1])
    record = drawing.prober(model).ask(made).record
    assert (record.changed, record.cause) == (False, "no-reply")
