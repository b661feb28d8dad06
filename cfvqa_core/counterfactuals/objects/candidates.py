"""List what could be edited in a photo, with how much attention each holds."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from operator import or_

import cv2
import numpy as np

from cfvqa_core.base.region import Region
from cfvqa_core.counterfactuals.objects import masks
from cfvqa_core.counterfactuals.objects.classes import PERSON, is_mentioned
from cfvqa_core.counterfactuals.objects.clothing import garment, garment_points
from cfvqa_core.counterfactuals.objects.scene import Scene
from cfvqa_core.counterfactuals.objects.skin import looks_like_skin
from cfvqa_core.counterfactuals.record import Subject
from cfvqa_core.models.segmenting.cached import CachedSegmenter
from cfvqa_core.models.segmenting.contract import Click, Segment

LARGEST = 0.45  # of the image: a larger hole cannot be filled believably
LARGEST_UNNAMED = 0.3
LARGEST_RECOLOURED = 0.7
PEAKS = 3
PEAK_SPACING = 0.1  # of the long side
MOST_DRESSED = 3  # people whose clothing is looked for, the most attended first


@dataclass(frozen=True)
class Attention:
    """A heatmap at the scene's size that sums to 1."""

    shares: np.ndarray

    @classmethod
    def of(cls, heatmap: np.ndarray, size: tuple[int, int]) -> "Attention":
        finite = np.nan_to_num(np.asarray(heatmap, np.float32), posinf=0, neginf=0)
        values = cv2.resize(finite, size, interpolation=cv2.INTER_AREA).astype(np.float64)
        values -= values.min()
        return cls(values / values.sum() if values.any() else values + 1 / values.size)

    def held(self, region: Region) -> float:
        window = region.box.slices
        return float(self.shares[window].sum(where=region.mask[window]))

    def peaks(self) -> list[Click]:
        height, width = self.shares.shape
        spacing = PEAK_SPACING * max(width, height)
        smooth, found = cv2.GaussianBlur(self.shares.astype(np.float32), (0, 0), spacing / 8), []
        for _ in range(PEAKS):
            _, peak, _, (x, y) = cv2.minMaxLoc(smooth)
            if peak > 1.1 / smooth.size:
                found.append(Click((x + 0.5) / width, (y + 0.5) / height))
            cv2.circle(smooth, (x, y), round(spacing), (0,), cv2.FILLED)
        return found


@dataclass(frozen=True)
class Candidate:
    subject: Subject
    mentioned: bool = False
    """The question or the model's answer speaks of it."""

    @property
    def region(self) -> Region:
        return self.subject.region


def removable(scene: Scene, said: set[str]) -> list[Candidate]:
    """Each whole thing, and all those of one class together."""
    subjects = [scene.subject(thing) for thing in scene.things if thing.region.share <= LARGEST]
    return [
        each
        for each in _with_classes(subjects, said)
        if 0 < each.region.share <= (LARGEST if each.subject.name else LARGEST_UNNAMED)
    ]


def recolourable(
    scene: Scene, said: set[str], attention: Attention, segmenter: CachedSegmenter, image: bytes
) -> list[Candidate]:
    """As `removable`, with clothing in place of people, and with sky, ground and walls."""
    skin = Region(looks_like_skin(scene.pixels))
    things = [each for each in scene.named if each.label != PERSON]
    things += [each for each in scene.unnamed if masks.inside(each.region, skin) < 0.3]
    found = _with_classes([tight(each) for each in things], said)
    found += _clothing(scene, said, attention, segmenter, image)
    return [each for each in found if each.region.share <= LARGEST_RECOLOURED]


def tight(segment: Segment) -> Subject:
    """With no more margin than its blurred edge needs."""
    return Subject(masks.grown(segment.region, 3), (segment,))


def _with_classes(subjects: list[Subject], said: set[str]) -> list[Candidate]:
    by_class = defaultdict(list)
    for subject in subjects:
        by_class[subject.name].append(subject)
    found = []
    for label, members in by_class.items():
        mentioned = bool(label) and is_mentioned(label, said)
        together = [reduce(or_, members)] if label and len(members) > 1 else []
        found += [Candidate(subject, mentioned) for subject in members + together]
    return found


def _clothing(
    scene: Scene, said: set[str], attention: Attention, segmenter: CachedSegmenter, image: bytes
) -> Iterator[Candidate]:
    people = [each.region for each in scene.named if each.label == PERSON]
    for person in sorted(people, key=attention.held, reverse=True)[:MOST_DRESSED]:
        for point, mentioned in garment_points(person, said):
            if worn := garment(segmenter.under(image, [point]), person, scene.pixels):
                yield Candidate(tight(worn), mentioned)
