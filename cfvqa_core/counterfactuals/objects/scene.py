"""The objects in one photo, made whole: with what they hold, their shadows and a margin."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cfvqa_core.base.region import Region
from cfvqa_core.counterfactuals.objects import masks
from cfvqa_core.counterfactuals.objects.classes import ANIMALS, CARRIED, COVERING, PERSON
from cfvqa_core.counterfactuals.objects.shadows import shadow_of
from cfvqa_core.counterfactuals.record import Subject
from cfvqa_core.datasets.images import decode
from cfvqa_core.models.segmenting.cached import CachedSegmenter
from cfvqa_core.models.segmenting.contract import BACKDROPS, SURE, Click, Segment, working_size

MARGIN = 0.016  # of the long side: a fill that starts at an object's very edge brings it back
LEAST_MARGIN = 3  # pixels
TINY = 0.0003  # of the image
CLEAN_OUTLINE = 0.7  # SAM's score for a mask that has no label
COMPACT = 0.6  # of its convex hull, for the same
BACKGROUND = 0.3  # the border contact of sky, ground and walls
MOST_HIDDEN = 0.55  # of the image: a fill needs the rest to go by
RAGGED = 2.2  # someone with arms and legs spread stays under this
SAME = 0.75  # intersection over union


@dataclass(frozen=True)
class Scene:
    """Everything here has the segmenter's working size."""

    pixels: np.ndarray
    segments: list[Segment]

    @classmethod
    def of(cls, segmenter: CachedSegmenter, image: bytes, points: Sequence[Click] = ()) -> "Scene":
        picture = decode(image)
        pixels = np.asarray(picture.resize(working_size(picture.size)))
        return cls(pixels, [tidied(each) for each in segmenter.survey(image, points)])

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
    def unnamed(self) -> list[Segment]:
        """Clean outlines of anything else, sky and ground included, but of no part of a person."""
        clean = [
            Segment(each.region, each.score)
            for each in self.segments
            if (each.label or each.score >= CLEAN_OUTLINE)
            and each.label != PERSON
            and masks.inside(each.region, self.people) < 0.25
        ]
        clean.sort(key=lambda each: -each.score)
        return _distinct(self.named + clean)[len(self.named) :]

    @cached_property
    def things(self) -> list[Segment]:
        """What can be removed without leaving a part of a person or an animal."""
        named = [each for each in self.named if not self._covers_someone(each)]
        return named + [each for each in self.unnamed if self._stands_alone(each.region)]

    def subject(self, thing: Segment) -> Subject:
        """The thing, ready to be removed or recoloured."""
        along = [each.region for each in self.segments if _goes_with(each, thing, self.margin)]
        body = masks.without_holes(masks.union([thing.region, *along], self.size), 0.25)
        others = masks.union((each.region for each in self.named), self.size) - body
        whole = body | shadow_of(body, self.pixels, others)
        if thing.label == PERSON and masks.raggedness(thing.region) > RAGGED:
            # SAM was unsure, and has likely missed hair or a limb.
            whole |= masks.grown(masks.hull(thing.region), 2 * self.margin)
        region = masks.closed(masks.grown(whole, self.margin), self.margin // 2)
        return Subject(self._sparing(region, body), (thing,))

    def widened(self, subject: Subject) -> Subject:
        """With its near surroundings, where a reflection, a trail or a missed piece may lie."""
        region = masks.closed(masks.grown(subject.region, 2 * self.margin), 2 * self.margin)
        return Subject(self._sparing(region, subject.region), subject.segments)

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


def _goes_with(other: Segment, thing: Segment, margin: int) -> bool:
    """Whether `other` is on, in or held by the thing, or is a piece that its mask missed."""
    ours, theirs = thing.region, other.region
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
