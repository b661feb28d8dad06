"""The objects in a photo, from the detector or a team's labels, and what can be said of them for sure."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pydantic import TypeAdapter

CERTAIN = 0.99  # the score from which a class is said to be there
COUNTED = 0.97  # the same for each further instance of it
RIVAL = 0.3  # a detection between this and COUNTED leaves the number in doubt
RIVAL_OF_ONE = 0.1  # single objects are plenty, so fainter doubts can rule them out
TRACE = 0.01  # a class is said to be absent only if nothing scores this much
SMALLEST_COUNTED = 0.005  # of the photo; beside smaller instances there tend to be missed ones
MOST_COUNTED = 10
# Small or half hidden as these mostly are, no detection does not show that they are absent.
OFTEN_MISSED = {"backpack", "handbag", "book", "bottle", "dining table", "hair drier"}
OFTEN_MISSED |= {"fork", "knife", "spoon"}
# People and the detector both take one of these for another.
_ALIKE = """car, truck, bus | bicycle, motorcycle | kite, umbrella | skis, snowboard | chair, couch, bench
| couch, bed | cake, donut | sandwich, hot dog | cup, wine glass, bowl, vase | tv, laptop
| remote, cell phone | oven, microwave | vase, potted plant | cow, sheep, horse"""


@dataclass(frozen=True)
class Detection:
    label: str
    score: float
    """In 0..1. A person's label has 1, or less if it stands for a crowd."""
    bounds: tuple[float, float, float, float]
    """Left, top, right and bottom as shares of the image."""
    outline: tuple[tuple[float, ...], ...] = ()
    """Polygons as x, y, x, y… in the same shares, if a person drew any."""

    @property
    def share(self) -> float:
        left, top, right, bottom = self.bounds
        return (right - left) * (bottom - top)


OBJECTS = TypeAdapter(tuple[Detection, ...])


def alike(label: str) -> set[str]:
    """The detector's other classes that this one is taken for."""
    groups = (group.strip().split(", ") for group in _ALIKE.split("|"))
    return {other for group in groups if label in group for other in group} - {label}


def present(detections: Iterable[Detection]) -> dict[str, list[Detection]]:
    """Each class that is certainly there, with all its detections. The largest comes first."""
    by_label = defaultdict(list)
    for each in detections:
        by_label[each.label].append(each)
    certain = [found for found in by_label.values() if size_of(found)]
    return {found[0].label: found for found in sorted(certain, key=size_of, reverse=True)}


def size_of(detections: Iterable[Detection]) -> float:
    """The share of the photo within the largest certain box."""
    return round(max((each.share for each in detections if each.score >= CERTAIN), default=0), 6)


def instances(detections: Sequence[Detection]) -> list[Detection]:
    """Every instance of one class that is present, or none if their number is in doubt."""
    counted = [each for each in detections if each.score >= COUNTED]
    rival = RIVAL if len(counted) > 1 else RIVAL_OF_ONE
    is_doubtful = any(rival <= each.score < COUNTED for each in detections)
    is_small = any(each.share < SMALLEST_COUNTED and each.score < 1 for each in counted)
    return [] if is_doubtful or is_small or len(counted) > MOST_COUNTED else counted
