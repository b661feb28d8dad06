"""Rank objects by attention, without asking the model."""

from collections.abc import Iterator, Sequence

import numpy as np

from cfvqa_core.base.region import Region
from cfvqa_core.counterfactuals.objects import masks
from cfvqa_core.counterfactuals.objects.candidates import (
    Attention,
    Candidate,
)
from cfvqa_core.counterfactuals.objects.classes import PERSON
from cfvqa_core.counterfactuals.objects.patches import coolest_patch
from cfvqa_core.counterfactuals.objects.scene import Scene
from cfvqa_core.counterfactuals.record import Subject

AREA_COST = 0.5  # a share of the image counts against a subject as this share of attention
UNNAMED = 0.6  # what attention counts for on a mask that no detection vouches for
MENTIONED, MENTIONED_PERSON = 0.25, 0.08  # in shares of attention; most questions name a person
VISIBLE = 0.006  # of the image: people would not notice a smaller edit
CLEAR_OUTLINE = 0.88  # SAM's score; below it, a mask with no label is often a piece of scenery
MODEST = 0.3  # of the image: a larger hole shows, so it needs a reason
FAR_MORE = 4  # times the attention: such a reason
APART = 0.1  # the share of a subject that may be cut off to keep it apart from another
ATTENDED = 0.5  # of the attention on the top object: too much for a least attended one


def top_subject(
    ranked: Sequence[Subject], attention: Attention, scene: Scene, together: bool
) -> Subject:
    """The likeliest subject of a modest size. With `together`, it may be all those of one class."""
    fitting = (
        each
        for each in ranked
        if VISIBLE <= each.region.share <= MODEST and (together or len(each.segments) == 1)
    )
    best = next(fitting, ranked[0] if ranked else None)
    # A speck or a large object stays on top if it holds far more attention than the best of the rest.
    if best and attention.held(ranked[0].region) > FAR_MORE * attention.held(best.region):
        return ranked[0]
    return best or coolest_patch(-attention.shares, masks.nothing(scene.size))


def promise_of(candidates: Sequence[Candidate], attention: Attention) -> dict[Subject, float]:
    """The attention held, less a cost for area, and more for what is spoken of. The best is first."""
    held = {each: attention.held(each.region) for each in candidates}
    most_mentioned = max((held[each] for each in candidates if each.mentioned), default=0)

    def promise(candidate: Candidate) -> float:
        segments = candidate.subject.segments
        weight = 1 if segments[0].label else UNNAMED
        score = weight * held[candidate] - AREA_COST * candidate.region.share
        if candidate.mentioned and most_mentioned:
            bonus = MENTIONED_PERSON if segments[0].label == PERSON else MENTIONED
            # Of twenty cars that are all spoken of, the one that is looked at matters.
            score += bonus * (held[candidate] / most_mentioned) ** 0.25
        return score

    return {each.subject: promise(each) for each in sorted(candidates, key=promise, reverse=True)}


def least_attended(
    subjects: Sequence[Subject], attention: Attention, top: Subject, taken: Region, scene: Scene
) -> Subject:
    """The object outside `taken` that holds least attention, or else a patch of background."""
    most = ATTENDED * attention.held(top.region)
    by_attention = sorted(subjects, key=lambda each: attention.held(each.region))
    for subject in objects_apart(by_attention, taken):
        held = attention.held(subject.region)
        if held <= max(most, 1.05 * subject.region.share):
            return subject
    return background_patch(attention.shares, taken, scene)


def objects_apart(subjects: Sequence[Subject], taken: Region) -> Iterator[Subject]:
    """The plain objects that lie outside `taken`, but for a little of their margin."""
    for each in subjects:
        if _is_plain_object(each) and masks.inside(each.region, taken) <= APART:
            yield each - taken


def _is_plain_object(subject: Subject) -> bool:
    """One thing that people would notice, and that is detected or has a very clear outline."""
    first, *others = subject.segments
    if others or subject.region.share < VISIBLE:
        return False
    return bool(first.label) or first.score >= CLEAR_OUTLINE


def background_patch(values: np.ndarray, taken: Region, scene: Scene) -> Subject:
    """Never on `taken`, and clear of objects if there is room."""
    objects = masks.union((each.region for each in scene.named), scene.size) | scene.people
    patch = coolest_patch(values, taken | objects)
    if masks.inside(patch.region, taken) > APART:
        patch = coolest_patch(values, taken)
    return Subject(patch.region - taken)
