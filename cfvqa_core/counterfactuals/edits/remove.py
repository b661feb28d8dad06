"""Remove a subject, fill the hole, and tell from the pixels whether the fill will show."""

import cv2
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
RING = 5  # pixels at that size: the surroundings of a hole
LARGE = 0.02  # of the image: a bite out of a neighbour of this size shows
# A logistic regression on model-labelled fills, by `benchmarks/objects.py --fit`.
WEIGHTS = {"smear": 1.10, "contact": 0.54, "depth": 0.85, "flatness": 0.97}
BIAS = 1.79
MOST_RISK = 0.22
MOST_CROWDED = 0.25  # of a hole's surroundings may be people, whom a fill would smear


class Remove(Edit):
    name, label = "remove", "Remove"
    largest, erases = 0.25, True
    most_risk, most_crowded = MOST_RISK, MOST_CROWDED

    def candidates(
        self, scene: Scene, attention: Attention, question: str, answer: str
    ) -> list[Candidate]:
        things = scene.things + scene.standing_alone(scene.unnamed_under(attention.peaks()))
        return [
            each
            for each in with_classes(map(scene.subject, things), f"{question} {answer}")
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
        if not subject.is_box and self._shows(scene, small, filled):
            doubts.append("fill")
        return Applied(filled, region, tuple(doubts), _count_left(scene, subject))

    def _shows(self, scene: Scene, hole: Region, filled: Image.Image) -> bool:
        crowded = masks.inside(masks.grown(hole, scene.margin) - hole, scene.people)
        return crowded > self.most_crowded or risk(signs(scene, hole, filled)) > self.most_risk


def risk(measured: dict[str, float]) -> float:
    """The chance that a fill does not pass for a photograph."""
    odds = BIAS + sum(weight * measured[name] for name, weight in WEIGHTS.items())
    return float(1 / (1 + np.exp(-odds)))


def signs(scene: Scene, hole: Region, filled: Image.Image) -> dict[str, float]:
    """The logarithms of what makes a fill show, measured at the size at which it is seen.

    `smear` is colour that drifts where there is no fine detail, as where the hole cut an edge.
    `contact` is how far it runs along large objects, and `depth` how far its middle is from its edge.
    `flatness` is how much less structure the fill has than its surroundings.
    """
    width, height = (max(2, round(side * SEEN_AT / max(scene.size))) for side in scene.size)
    seen = np.asarray(filled.resize((width, height), Image.Resampling.BOX), np.float32) / 255
    lab, inside = cv2.cvtColor(seen, cv2.COLOR_RGB2LAB), hole.resized((width, height))
    ring = masks.grown(inside, RING) - inside
    sharp, soft, softer = (cv2.GaussianBlur(lab, (0, 0), sigma) for sigma in (1, 2, 3))
    detail = cv2.blur(np.linalg.norm(lab - sharp, axis=2), (5, 5))
    structure = np.linalg.norm(sharp - softer, axis=2)
    drift = np.linalg.norm(np.dstack(np.gradient(soft, axis=(0, 1))), axis=2)
    large = (each.region for each in scene.named if each.region.share > LARGE)
    neighbours = masks.union((each for each in large if masks.inside(each, hole) < 0.5), scene.size)
    depth = cv2.distanceTransform(inside.mask.astype(np.uint8), cv2.DIST_L2, 3).max()
    around, within = (structure[each.mask].sum() / max(each.area, 1) for each in (ring, inside))
    measured = {
        "smear": np.maximum(drift - detail, 0)[inside.mask].sum() / SEEN_AT + 0.05,
        "contact": ring.overlap(neighbours.resized(ring.size)) / RING / SEEN_AT + 0.02,
        "depth": min(depth / SEEN_AT, 1) + 0.005,
        "flatness": (around + 0.3) / (within + 0.3),
    }
    return {name: float(np.log(value)) for name, value in measured.items()}


def _count_left(scene: Scene, subject: Subject) -> Truth | None:
    """How many of its class are left, if the detector is sure of every one."""
    if not subject.segments or not (label := sure_label(subject.segments[0])):
        return None
    hole = subject.region.resized(scene.size)
    alike = [each for each in scene.segments if each.label == label]
    left = [each for each in alike if masks.inside(each.region, hole) < 0.5]
    return Truth(label, "count", str(len(left))) if all(map(sure_label, left)) else None
