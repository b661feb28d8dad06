from itertools import combinations

import pytest
from drawn_scenes import Drawing, area, heat

from cfvqa_core import UserError
from cfvqa_core.counterfactuals.choosing import object_at, part_at, random_objects
from cfvqa_core.counterfactuals.edits import REMOVE
from cfvqa_core.counterfactuals.search import BUDGET
from cfvqa_core.models.segmenting.segments import Click, Segment

LABELS = ["dog", "kite", "car", "bowl", "clock", "vase", "book", "cake"]
PLACES = [area(x, y, x + 36, y + 36) for y in (30, 150) for x in (20, 100, 180, 260)]
FADING = heat(*zip(PLACES, range(16, 8, -1), strict=True)) * ~(PLACES[6] | PLACES[7]).mask
FADING += heat((PLACES[6], 2), (PLACES[7], 1))


@pytest.fixture
def row():
    drawing = Drawing()
    for label, place in zip(LABELS, PLACES, strict=True):
        drawing.add(label, place)
    return drawing


def names(made):
    return {rank: each.subject.name for rank, each in made.items()}


def test_max_is_the_object_that_changes_the_answer_though_another_is_more_attended(row):
    made = row.ranked(FADING, PLACES[2])["max"]
    assert (made.subject.name, made.changed) == ("car", True)


def test_max_is_the_top_object_when_nothing_changes_the_answer(row):
    made = row.ranked(FADING)["max"]
    assert (made.subject.name, made.changed) == ("dog", False)


def test_the_search_stops_at_its_budget(row):
    row.ranked(FADING, ranks=["max"])
    assert len(row.seen) == 1 + BUDGET == 7


def test_falling_back_on_one_of_a_class_takes_no_question_beyond_the_budget():
    drawing = Drawing()
    for label, place in zip(["cup"] * 3 + LABELS[3:], PLACES, strict=True):
        drawing.add(label, place)
    assert drawing.ranked(FADING, ranks=["max"])["max"].subject.name == "cup"
    assert len(drawing.seen) <= 1 + BUDGET


def test_objects_that_matter_only_together_are_removed_together(row):
    made = row.ranked(FADING, PLACES[0], PLACES[2])["max"]
    assert (made.subject.name, made.changed) == ("dog and car", True)


def test_an_object_that_the_question_names_is_asked_about_first(row):
    made = row.ranked(FADING, PLACES[5], question="Is there a vase?", ranks=["max"])["max"]
    assert (made.subject.name, len(row.seen)) == ("vase", 2)


def test_a_change_is_made_smaller_if_a_part_of_it_is_enough():
    drawing = Drawing()
    cups = [drawing.add("cup", place) for place in PLACES[:3]]
    made = drawing.ranked(heat(*zip(cups, (5, 6, 4), strict=True)), cups[1])["max"]
    assert made.subject.name == "cup" and made.region.overlap(cups[1]) == cups[1].area


def test_all_of_one_class_go_together_if_one_is_not_enough():
    drawing = Drawing()
    cups = [drawing.add("cup", place) for place in PLACES[:5]]
    made = drawing.ranked(heat(*((cup, 1) for cup in cups)), *cups)["max"]
    assert (made.subject.name, made.changed) == ("cups", True)


def test_min_is_the_least_attended_object_even_if_it_changes_the_answer(row):
    made = row.ranked(FADING, PLACES[7], ranks=["min"])["min"]
    assert (made.subject.name, made.changed, len(row.seen)) == ("cake", True, 2)


def test_without_asking_the_model_has_no_say_in_the_regions(row):
    made = row.ranked(FADING, PLACES[2], asking=False)
    assert names(made) == {"max": "dog", "mid": "book", "min": "cake"}
    assert len(row.seen) == 1 + len(made)


def test_a_rank_is_the_same_alone_as_with_the_others(row):
    for rank, made in row.ranked(FADING, asking=False).items():
        assert row.ranked(FADING, asking=False, ranks=[rank])[rank].region == made.region


@pytest.mark.parametrize("asking", [True, False])
@pytest.mark.parametrize("objects", [0, 1, 2, 5])
def test_the_three_regions_exist_and_are_apart_however_few_and_close_the_objects(objects, asking):
    drawing = Drawing()
    for number, label in enumerate(LABELS[:objects]):
        drawing.add(label, area(20 + 42 * number, 60, 60 + 42 * number, 120))
    made = drawing.ranked(heat((area(20, 60, 60, 120), 1)), asking=asking)
    regions = [each.region for each in made.values()]
    assert all(region.share > 0.005 for region in regions)
    assert not any(first.overlap(second) for first, second in combinations(regions, 2))


def test_min_is_a_patch_of_background_when_the_only_object_is_attended():
    drawing = Drawing()
    dog = drawing.add("dog", PLACES[0])
    made = drawing.ranked(heat((dog, 1)))["min"]
    assert not made.subject.segments and not made.region.overlap(dog)


def test_a_flat_map_is_marked_as_having_no_signal_but_asking_still_finds_the_object(row):
    made = row.ranked(heat(), PLACES[0])["max"]
    assert (made.signal, made.changed) == (False, True)
    assert row.ranked(FADING)["max"].signal


def test_random_objects_are_two_that_follow_the_seed(row):
    draws = [random_objects(row.editor, row.image, seed) for seed in (0, 0, 1, 2, 3)]
    assert draws[0] == draws[1] and len(set(draws)) > 2
    assert all(first.name and second.name and first.name != second.name for first, second in draws)


def test_a_click_picks_the_object_under_it(row):
    assert object_at(row.scene, [Click(118 / 320, 48 / 240)], REMOVE).name == "kite"


@pytest.mark.parametrize("clicks", [[], [Click(0.1, 0.2, inside=False)], [Click(0.5, 0.5)]])
def test_clicks_that_point_to_nothing_say_what_to_do(row, clicks):
    with pytest.raises(UserError, match="Click"):
        object_at(row.scene, clicks, REMOVE)


def test_a_click_on_a_hat_offers_the_hat_and_the_person():
    drawing, hat = Drawing(), area(100, 40, 140, 60)
    person = drawing.add("person", area(100, 40, 140, 200))
    drawing.parts.append(Segment(hat, 0.9))
    on_it, below = [Click(120 / 320, 50 / 240)], [Click(120 / 320, 150 / 240)]
    assert object_at(drawing.scene, on_it, REMOVE).surface == person
    assert part_at(drawing.scene, on_it).surface == hat and not part_at(drawing.scene, below)


def test_paint_is_followed_though_another_object_would_change_the_answer(row):
    made = row.ranked(FADING * 0.05 + heat((PLACES[5], 9)), PLACES[0], painted=True)["max"]
    assert (made.subject.name, made.changed) == ("vase", False)


def test_paint_that_lies_on_no_object_is_itself_edited(row):
    paint = area(130, 90, 200, 130)
    assert row.ranked(heat((paint, 1)), PLACES[0], painted=True)["max"].region == paint


@pytest.mark.parametrize("needed", range(1, 6))
def test_the_three_regions_are_apart_whichever_object_the_search_ends_on(row, needed):
    heatmap = heat(*zip(PLACES, (16, 7, 7, 7, 7, 7, 7, 6), strict=True))
    regions = [each.region for each in row.ranked(heatmap, PLACES[needed]).values()]
    assert not any(first.overlap(second) for first, second in combinations(regions, 2))


@pytest.mark.parametrize(
    ("label", "score", "name"), [("dog", 0.995, ""), ("cup", 0.995, "cup"), ("cup", 0.97, "")]
)
def test_an_object_is_named_only_if_the_detector_is_very_sure(label, score, name):
    drawing = Drawing()
    drawing.add(label, PLACES[0], score=score)
    assert drawing.removable[0].name == name
