"""Write questions about photos from the objects in them: presence, counts, and left or right."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import permutations, zip_longest
from pathlib import Path
from typing import NamedTuple

from cfvqa_core.base.hashes import digest
from cfvqa_core.datasets.items import About, TruthFrom
from cfvqa_core.datasets.objects import OFTEN_MISSED, Detection, alike, instances, present, size_of
from cfvqa_core.datasets.storing import Entry
from cfvqa_core.datasets.text import nouns

MOST_OF_A_KIND = 3  # questions about one photo
ONES_FOR_EACH_SEVERAL = 1.5  # or "one" would nearly always be the right count
OFF_CENTRE = 0.1  # of the photo's width: the least from its middle to that of a box on one side
ASIDE = 0.4  # the same, of the box's width, which leaves a tenth of it in the other half
# The detector's classes by where they are found. This speaks until the photos themselves do.
_SETTINGS = """
person, car, bus, truck, bicycle, motorcycle, traffic light, stop sign, fire hydrant, parking meter
person, dog, bench, frisbee, kite, bicycle, skateboard, backpack
person, sports ball, baseball bat, baseball glove, tennis racket
person, skis, snowboard, backpack
person, surfboard, boat, kite, bird, umbrella
person, airplane, train, truck, suitcase, backpack, handbag, clock, tie
person, horse, cow, sheep, dog
elephant, zebra, giraffe, bear, bird
person, oven, microwave, refrigerator, toaster, sink, bowl, bottle
person, dining table, pizza, sandwich, hot dog, cake, donut, cup, wine glass, fork, knife, spoon, bowl
banana, apple, orange, broccoli, carrot, bowl
person, couch, chair, tv, remote, potted plant, vase, book, clock, cat, dog
bed, teddy bear, cat, book, suitcase
person, laptop, keyboard, mouse, tv, cell phone, chair, cup, scissors
toilet, sink, toothbrush, hair drier
"""
DETECTOR_CLASSES = frozenset(_SETTINGS.strip().replace("\n", ", ").split(", "))
_SETTING_WEIGHT = 2  # as much as being seen together in this many photos

Found = Mapping[Path, Sequence[Detection]]


class _Question(NamedTuple):
    photo: Path
    label: str
    text: str
    answer: str
    size: float | None


def write_questions(found: Found, classes: Collection[str] | None) -> dict[Path, list[Entry]]:
    """Each photo's questions. `classes` are those that people labelled, or None for the detector's."""
    truth_from: TruthFrom = "detector" if classes is None else "labels"
    entries: dict[Path, list[Entry]] = {photo: [] for photo in found}
    for photo, label, text, answer, size in (
        *_presence(found, classes),
        *_counts(found),
        *_sides(found),
    ):
        objects = () if classes is None or entries[photo] else tuple(found[photo])
        entries[photo].append(
            Entry(
                photo.name,
                photo,
                text,
                (answer,),
                truth_from=truth_from,
                about=About(label, size),
                objects=objects,
            )
        )
    return entries


def _presence(found: Found, classes: Collection[str] | None) -> list[_Question]:
    """As many of each answer, unless that would leave a photo without a question."""
    there = {photo: present(detections) for photo, detections in found.items()}
    likely_beside = likely_classes(list(there.values()), classes)
    yes, no = [], []
    for photo in sorted(found, key=lambda photo: (bool(there[photo]), digest(photo.name))):
        yes.append(
            [
                _Question(photo, label, nouns.is_there(label), "yes", size_of(detections))
                for label, detections in list(there[photo].items())[:MOST_OF_A_KIND]
            ]
        )
        traces = {each.label for each in found[photo]}
        absent = [label for label in likely_beside(photo.name, there[photo]) if label not in traces]
        no.append(
            [
                _Question(photo, label, nouns.is_there(label), "no", None)
                for label in absent[:MOST_OF_A_KIND]
            ]
        )
    empty = sum(bool(absent) for seen, absent in zip(yes, no, strict=True) if not seen)
    kept = _in_turns(yes)[: max(sum(map(len, no)), sum(map(bool, yes)))]
    return kept + _in_turns(no)[: max(len(kept), empty)]


def _in_turns(by_photo: Sequence[Sequence[_Question]]) -> list[_Question]:
    """Every photo's first, then every photo's second, and so on."""
    return [question for turn in zip_longest(*by_photo) for question in turn if question]


def likely_classes(
    photos: Sequence[Collection[str]], classes: Collection[str] | None
) -> Callable[[str, Collection[str]], list[str]]:
    """From the classes in each photo. The result ranks those that go with one named photo's."""
    together: dict[str, Counter[str]] = defaultdict(Counter)
    settings = [line.split(", ") for line in _SETTINGS.strip().splitlines()]
    askable = set(classes or DETECTOR_CLASSES - OFTEN_MISSED)
    for labels in (*photos, *settings * _SETTING_WEIGHT):
        for one, other in permutations(labels, 2):
            if other in askable:
                together[one][other] += 1

    def likely_beside(photo: str, labels: Collection[str]) -> list[str]:
        odds = dict.fromkeys(classes or (), 0.0)
        for label in labels:
            total = together[label].total()
            for other, count in together[label].items():
                odds[other] = odds.get(other, 0) + count / total
        unlike = set(odds) if classes else set(odds).difference(*map(alike, labels))
        return sorted(unlike, key=lambda label: (-odds[label], digest(photo, label)))

    return likely_beside


def _counts(found: Found) -> list[_Question]:
    counts = [
        _Question(photo, label, nouns.how_many(label), str(len(every)), size_of(every))
        for photo, label, every in _whole_classes(found)
        if nouns.is_countable(label)
    ]
    several = [each for each in counts if each.answer != "1"]
    counted = {each.label for each in several}
    # The same questions first, so that their answers vary. A large object seldom has a hidden twin.
    ones = sorted(
        (each for each in counts if each.answer == "1"),
        key=lambda each: (each.label not in counted, -(each.size or 0)),
    )
    return several + ones[: int(ONES_FOR_EACH_SEVERAL * len(several))]


def _sides(found: Found) -> Iterator[_Question]:
    for photo, label, (only, *others) in _whole_classes(found):
        left, _, right, _ = only.bounds
        off_centre = (left + right) / 2 - 0.5
        if not others and abs(off_centre) >= max(OFF_CENTRE, ASIDE * (right - left)):
            side = "left" if off_centre < 0 else "right"
            yield _Question(photo, label, nouns.which_side(label), side, size_of([only]))


def _whole_classes(found: Found) -> Iterator[tuple[Path, str, list[Detection]]]:
    """The classes of which every instance in a photo is known."""
    for photo, detections in found.items():
        known = [(label, instances(each)) for label, each in present(detections).items()]
        whole = [(photo, label, every) for label, every in known if every]
        yield from whole[:MOST_OF_A_KIND]
