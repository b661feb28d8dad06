"""The objects in one photo, made whole: with riders, what they hold, their traces and a margin."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import cv2
import numpy as np

from cfvqa_core.base.region import Region
from cfvqa_core.counterfactuals import masks
from cfvqa_core.counterfactuals.attachments import (
    cast_shadow_of,
    is_echoed,
    lines_from,
    reflection_of,
    shadow_of,
)
from cfvqa_core.counterfactuals.classes import (
    ANIMALS,
    BOARDS,
    CARRIED,
    CLOTHING,
    COVERING,
    ON_A_LINE,
    ON_A_POLE,
    PERSON,
    RIDDEN,
    SEATS,
    SUPPORTS,
    name_of,
)
from cfvqa_core.datasets.images import decode
from cfvqa_core.datasets.objects import CERTAIN
from cfvqa_core.models.segmenting.cached import CachedSegmenter
from cfvqa_core.models.segmenting.segments import BACKDROPS, SURE, Click, Segment, working_size

MARGIN = 0.016  # of the long side: a fill that starts at an object's very edge brings it back
LEAST_MARGIN = 3  # pixels
TINY = 0.0003  # of the image
CLEAN_OUTLINE = 0.7  # SAM's score for a mask that has no label
COMPACT = 0.6  # of its convex hull, for the same
BACKGROUND = 0.3  # the border contact of sky, ground and walls
MOST_HIDDEN = 0.55  # of the image: a fill needs the rest to go by
RAGGED = 2.2  # someone with arms and legs spread stays under this
SAME = 0.75  # intersection over union
NAMED_ANIMAL = 0.998  # the score from which one is named: toys and pictures of them get less
PATCHES, PATCH_AREA = 8, 0.025  # of the image


@dataclass(frozen=True)
class Subject:
    """What is to be edited. Its region may have any size: it is scaled to the image."""

    region: Region
    """What a removal fills: for an object, with its margin and all that goes with it."""
    segments: tuple[Segment, ...] = ()
    """The objects themselves, if it is made of any."""
    hanging: bool = False
    """Something that is attached to it could not be taken along."""
    is_box: bool = False
    """It is one of the paper's boxes."""

    @property
    def labels(self) -> tuple[str, ...]:
        """Each object's class, or none at all unless every one is sure."""
        labels = tuple(map(sure_label, self.segments))
        return labels if all(labels) else ()

    @property
    def name(self) -> str:
        """In English, such as "dog", "people" or "dog and frisbee", or nothing if it is not sure."""
        return name_of(self.labels)

    @property
    def surface(self) -> Region:
        """The objects alone, or the whole region if it has none."""
        if not self.segments:
            return self.region
        objects = masks.union((each.region for each in self.segments), self.segments[0].region.size)
        return objects.resized(self.region.size) & self.region

    def resized(self, size: tuple[int, int]) -> "Subject":
        return replace(self, region=self.region.resized(size))

    def __sub__(self, other: Region) -> "Subject":
        return replace(self, region=self.region - other) if self.region.overlap(other) else self

    def __or__(self, other: "Subject") -> "Subject":
        segments = tuple(dict.fromkeys(self.segments + other.segments))
        return Subject(self.region | other.region, segments, self.hanging or other.hanging)


def sure_label(segment: Segment) -> str:
    """No name is better than a wrong one."""
    least = NAMED_ANIMAL if segment.label in ANIMALS else CERTAIN
    return segment.label if segment.score >= least or segment.label == CLOTHING else ""


@dataclass(frozen=True)
class Scene:
    """Everything here has the segmenter's working size."""

    pixels: np.ndarray
    segments: list[Segment]
    under: Callable[[Sequence[Click]], list[Segment]]
    """Three readings of some clicks."""
    _subjects: dict[Segment, Subject] = field(default_factory=dict, compare=False)

    @classmethod
    def of(cls, segmenter: CachedSegmenter, image: bytes, surveyed: bool = True) -> "Scene":
        """Unless it is `surveyed` it has no objects, and needs no model."""
        found = [tidied(each) for each in segmenter.survey(image)] if surveyed else []
        picture = decode(image)
        pixels = np.asarray(picture.resize(working_size(picture.size), reducing_gap=2))
        return cls(pixels, found, partial(segmenter.under, image))

    @property
    def size(self) -> tuple[int, int]:
        return self.pixels.shape[1], self.pixels.shape[0]

    @property
    def margin(self) -> int:
        return max(round(MARGIN * max(self.size)), LEAST_MARGIN)

    @cached_property
    def named(self) -> list[Segment]:
        """The detected objects, each once."""
        sure = (each for each in self.segments if each.label and each.score >= SURE)
        return _distinct([each for each in sure if each.label not in BACKDROPS])

    @cached_property
    def people(self) -> Region:
        """Wherever a person may be, however faintly detected."""
        found = (each.region for each in self.segments if each.label == PERSON)
        return masks.union(found, self.size)

    @cached_property
    def occupied(self) -> Region:
        return masks.union((each.region for each in self.named), self.size) | self.people

    @cached_property
    def unnamed(self) -> list[Segment]:
        """Clean outlines of anything else, sky and ground included, but of no part of a person."""
        return self._new_outlines(self.segments, self.named)

    def unnamed_under(self, points: Sequence[Click]) -> list[Segment]:
        """More of them, which the survey missed."""
        readings = [tidied(each) for point in points for each in self.under([point])]
        return self._new_outlines(readings, self.named + self.unnamed)

    @cached_property
    def things(self) -> list[Segment]:
        """What can be removed without leaving a part of a person or an animal."""
        named = [each for each in self.named if not self._covers_someone(each)]
        return named + self.standing_alone(self.unnamed)

    def standing_alone(self, outlines: Sequence[Segment]) -> list[Segment]:
        return [each for each in outlines if self._stands_alone(each.region)]

    @cached_property
    def patches(self) -> list[Subject]:
        """Discs of plain background, which stand in where a photo has too few objects."""
        grey = cv2.GaussianBlur(self.pixels.mean(axis=2, dtype=np.float32), (0, 0), 2)
        busy = np.hypot(*np.gradient(grey)) if min(self.size) > 1 else grey
        taken, found = masks.grown(self.occupied, self.margin), []
        for _ in range(PATCHES):
            disc = masks.lowest_disc(busy, PATCH_AREA, taken)
            if not disc.overlap(taken):
                found.append(Subject(disc))
                taken |= masks.grown(disc, 2 * self.margin)
        return found

    def subject(self, thing: Segment) -> Subject:
        """The thing, ready to be removed. Whoever or whatever is on it goes too."""
        if thing not in self._subjects:
            self._subjects[thing] = self._made_whole(thing)
        return self._subjects[thing]

    def _made_whole(self, thing: Segment) -> Subject:
        riders = [each for each in self.segments if each is not thing and _rests_on(each, thing)]
        leading = [thing, *_distinct(riders)]
        along = [
            each.region
            for each in self.segments
            if any(_goes_with(each, other, self.margin) for other in leading)
        ]
        parts = [*(each.region for each in leading), *along]
        body = masks.without_holes(masks.union(parts, self.size), 0.25)
        others = self.occupied - body
        lines, hanging = masks.nothing(self.size), False
        labels = {each.label for each in self.named} if thing.label == PERSON else {thing.label}
        if thing.label in ON_A_POLE or labels & ON_A_LINE:
            lines, hanging = lines_from(body, self.pixels, others, thing.label in ON_A_POLE)
        whole = body | shadow_of(body, self.pixels, others)
        if thing.label in {PERSON, *ANIMALS, *BOARDS}:
            whole |= cast_shadow_of(body, self.pixels, others)
        whole |= reflection_of(body, self.pixels, others)
        if thing.label == PERSON and masks.raggedness(thing.region) > RAGGED:
            # SAM was unsure, and has likely missed hair or a limb.
            whole |= masks.grown(masks.hull(thing.region), 2 * self.margin)
        region = masks.grown(whole, self.margin) | masks.grown(lines, self.margin // 2)
        region = self._sparing(masks.closed(region, self.margin // 2), body)
        if thing.label in {PERSON, "boat", *ANIMALS, *BOARDS}:
            hanging |= is_echoed(body, region | others, self.pixels)
        named = [each for each in leading[1:] if each.score >= SURE]
        return Subject(region, (thing, *named), hanging)

    def bystanders(self, hole: Region) -> Region:
        """The people who stand beside a hole, but not one who wears or holds what was in it."""
        near, found = masks.grown(hole, LEAST_MARGIN), masks.nothing(self.size)
        for person in (each.region for each in self.named if each.label == PERSON):
            beside = person.overlap(near) and masks.inside(person, hole) < 0.5
            comparable = person.area < 2 * hole.area
            if beside and comparable and masks.inside(hole, masks.hull(person)) < 0.3:
                more = found | masks.grown(person, self.margin // 2)
                found = more if (more | hole).share <= MOST_HIDDEN else found
        return found

    def _new_outlines(self, found: Sequence[Segment], known: list[Segment]) -> list[Segment]:
        clean = [
            Segment(each.region, each.score)
            for each in found
            if (each.label or each.score >= CLEAN_OUTLINE)
            and each.label != PERSON
            and masks.inside(each.region, self.people) < 0.25
        ]
        clean.sort(key=lambda each: -each.score)
        return _distinct(known + clean)[len(known) :]

    def _covers_someone(self, thing: Segment) -> bool:
        """Without its glove or umbrella, a person would seem to have no hand or no head."""
        return thing.label in COVERING and bool(
            masks.grown(thing.region, LEAST_MARGIN).overlap(self.people)
        )

    def _sparing(self, region: Region, body: Region) -> Region:
        """A margin would take a bite out of the body's neighbours, which shows on all but a backdrop."""
        neighbours = [each.region for each in self.named if each.region.area < 3 * body.area]
        spared = masks.union([self.people, *neighbours], self.size)
        region -= spared - masks.grown(body, LEAST_MARGIN)
        return masks.without_holes(masks.without_specks(region, 0.005), 0.02)

    def _stands_alone(self, region: Region) -> bool:
        if masks.border_contact(region) > BACKGROUND:
            return False
        if region.area < COMPACT * masks.hull(region).area:
            return False
        living = (each.region for each in self.named if each.label in {PERSON, *ANIMALS})
        return not any(
            max(masks.inside(region, body), masks.inside(body, region)) > 0.2 for body in living
        )


def tidied(segment: Segment) -> Segment:
    # A person's hand or foot may show apart from the rest.
    speck = 0.002 if segment.label == PERSON else masks.SPECK
    region = masks.without_holes(masks.without_specks(segment.region, speck), 0.01)
    return Segment(region, segment.score, segment.label)


def _distinct(segments: Sequence[Segment]) -> list[Segment]:
    kept: list[Segment] = []
    for each in segments:
        repeats = any(masks.likeness(each.region, other.region) > SAME for other in kept)
        if each.region.share >= TINY and not repeats:
            kept.append(each)
    return kept


def _rests_on(other: Segment, thing: Segment) -> bool:
    """Whether `other` rides, sits or stands on the thing, and would float without it."""
    ours, theirs = thing.region, other.region
    if not other.label or other.label in BACKDROPS or thing.label in ("", PERSON):
        return False
    gap = max(4, theirs.box.height // 5 if thing.label in BOARDS else 0)  # in a jump, or in spray
    if not (ours.area and theirs.area and masks.around(ours, gap).overlap(theirs.box)):
        return False
    if masks.likeness(ours, theirs) > SAME or theirs.box.top >= ours.box.top:
        return False
    if other.label == PERSON and thing.label in RIDDEN:
        across = min(ours.box.right, theirs.box.right) - max(ours.box.left, theirs.box.left)
        least = 0.3 if thing.label in SEATS else 0.6  # a sitter's legs reach beyond the seat
        is_over = across > least * min(ours.box.width, theirs.box.width)
        is_off_the_ground = theirs.box.bottom < ours.box.bottom + 0.1 * theirs.box.height
        seat = masks.hull(ours)  # a horse's outline leaves out its saddle
        return is_over and is_off_the_ground and bool(masks.grown(theirs, gap).overlap(seat))
    if other.score < SURE or thing.label not in SUPPORTS or other.label == thing.label:
        return False
    return masks.inside(masks.moved(theirs, 0, 6) - theirs, ours) > 0.5


def _goes_with(other: Segment, thing: Segment, margin: int) -> bool:
    """Whether `other` is on, in or held by the thing, or is a piece that its mask missed."""
    ours, theirs = thing.region, other.region
    if thing.label == PERSON and other.label in BOARDS and _rests_on(thing, other):
        return True
    if other is thing or not theirs.area or not masks.around(ours, margin).overlap(theirs.box):
        return False
    if (thing.label, other.label) == ("vase", "potted plant"):
        return True  # the detector's name for the flowers in it
    if thing.label == PERSON and other.label in CARRIED:
        return theirs.area < 2 * ours.area and bool(masks.grown(theirs, margin).overlap(ours))
    if other.label == PERSON:
        # The same person, detected twice, or someone in a vehicle.
        return masks.inside(theirs, masks.without_holes(ours, 1)) > 0.6
    if theirs.area > ours.area or ours.box.overlap(theirs.box) < 0.7 * theirs.box.area:
        return False
    if masks.inside(theirs, ours) > 0.5:
        return True
    is_small = theirs.area < 0.35 * ours.area
    touches = bool(masks.grown(theirs, LEAST_MARGIN).overlap(ours))
    return is_small and touches and masks.inside(theirs, masks.hull(ours)) > 0.7
