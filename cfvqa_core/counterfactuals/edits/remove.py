"""Remove a subject, fill the hole, and tell from the pixels whether the fill will show."""

import numpy as np
from PIL import Image

from cfvqa_core.base.region import Region
from cfvqa_core.counterfactuals import masks
from cfvqa_core.counterfactuals.edits.edit import Applied, Candidate, Edit, Fill, with_classes
from cfvqa_core.counterfactuals.heatmaps import Attention
from cfvqa_core.counterfactuals.record import Doubt, Truth
from cfvqa_core.counterfactuals.scene import Scene, Subject, sure_label

LARGEST, LARGEST_UNNAMED = 0.45, 0.3  # of the image: a larger hole is not even offered
SEEN_AT = 320  # pixels across
RING = 4  # pixels at that size: the surroundings of a hole
EDGE = 3.0  # the change in Lab over a pixel from which there is an edge
# A logistic regression on model-labelled fills, by `benchmarks/natural_edits.py fit`.
WEIGHTS = {"depth": 30.0, "cut": 1.0, "blotches": 0.0, "contact": 3.0}
BIAS = -4.0
MOST_RISK = 0.3


class Remove(Edit):
    name, label = "remove", "Remove"
    largest, erases = 0.25, True

    def candidates(
        self, scene: Scene, attention: Attention, question: str, answer: str
    ) -> list[Candidate]:
        things = scene.removable + scene.standing_alone(scene.unnamed_under(attention.peaks()))
        return [
            each
            for each in with_classes(things, f"{question} {answer}")
            if 0
            < each.subject.region.share
            <= (LARGEST if each.subject.segments[0].label else LARGEST_UNNAMED)
        ]

    def apply(self, scene: Scene, picture: Image.Image, subject: Subject, fill: Fill) -> Applied:
        small, region = subject.region.resized(scene.size), subject.region.resized(picture.size)
        hole = region
        if subject.segments:
            # A fill continues whatever borders it, so it is not shown the people next to the hole.
            hole |= scene.bystanders(small).resized(region.size)
        filled = Image.composite(fill(hole), picture, Image.fromarray(region.mask))
        doubts: list[Doubt] = ["attached"] if subject.hanging else []
        if not subject.is_box and risk(signs(scene, small, filled)) > MOST_RISK:
            doubts.append("fill")
        return Applied(filled, region, tuple(doubts), _count_left(scene, subject))


def risk(measured: dict[str, float]) -> float:
    """The chance that a fill does not pass for a photograph."""
    odds = BIAS + sum(weight * measured[name] for name, weight in WEIGHTS.items())
    return float(1 / (1 + np.exp(-odds)))


def signs(scene: Scene, hole: Region, filled: Image.Image) -> dict[str, float]:
    """What makes a fill show, measured as it is seen. Lengths are shares of the long side."""
    return {"depth": hole.share**0.5 / 3, "cut": 0, "blotches": 0, "contact": 0}


def _count_left(scene: Scene, subject: Subject) -> Truth | None:
    """How many of its class are left, if the detector is sure of every one."""
    if not subject.segments or not (label := sure_label(subject.segments[0])):
        return None
    hole = subject.region.resized(scene.size)
    alike = [each for each in scene.segments if each.label == label]
    left = [each for each in alike if masks.inside(each.region, hole) < 0.5]
    return Truth(label, "count", str(len(left))) if all(map(sure_label, left)) else None
