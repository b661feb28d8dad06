"""Make a photo's pair: an object removed so that a true answer changes, and its two controls.

No VQA model is asked, so that one set of pairs serves every model.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from math import log
from operator import or_

from cfvqa_core.base.region import Box, Region
from cfvqa_core.counterfactuals import masks
from cfvqa_core.counterfactuals.classes import PERSON
from cfvqa_core.counterfactuals.editor import Counterfactual, Editor
from cfvqa_core.counterfactuals.edits.remove import Remove
from cfvqa_core.counterfactuals.scene import Scene, Subject
from cfvqa_core.datasets.objects import (
    OFTEN_MISSED,
    TRACE,
    Detection,
    alike,
    instances,
    present,
    size_of,
)
from cfvqa_core.datasets.text import nouns
from cfvqa_core.models.segmenting.segments import BACKDROPS, FAINT, SURE

SMALLEST, BEST, LARGEST = 0.004, 0.03, 0.2  # of the photo, in the boxes of what is removed
SMALLEST_CUT = 0.08  # the same, for a person whom the photo's edge cuts off
EDGE = 0.005  # of the photo's side
GONE = 0.1  # a detection of the class with this score is a trace of it
TOUCHED = 0.1  # of an object's outline; with more in the hole, it is not the object that it was
MOST_REMOVED = 3  # of a crowd, someone is always missed
MOST_TRIES = 2  # on one photo
# These come in heaps or in parts, or shade into things of other names.
_NEVER_PLAINLY_GONE = OFTEN_MISSED | {"apple", "banana", "orange", "broccoli", "carrot"}
_NEVER_PLAINLY_GONE |= {"bowl", "cup", "vase", "potted plant", "chair", "cell phone"}
NEAR = 0.03  # of the photo's side


class _RemoveForPair(Remove):
    """Its truth must be plain, but its fill may show a little, since the sham's shows as much."""

    largest, most_risk, most_crowded = 0.15, 0.9, 1


_REMOVE = _RemoveForPair()


@dataclass(frozen=True)
class Asked:
    """A question about one class, and its true answer on the photo itself."""

    label: str
    text: str
    answer: str
    size: float | None


@dataclass(frozen=True)
class Pair:
    asked: Asked
    answer_after: str
    removed: Counterfactual
    sham: Counterfactual
    other: Asked
    """Its answer is the same with and without the object."""


@dataclass(frozen=True)
class _Plan:
    asked: Asked
    answer_after: str
    going: Sequence[Detection]
    staying: Sequence[Detection]
    """The other instances of the class."""


def make_pair(
    editor: Editor,
    image: bytes,
    objects: Sequence[Detection],
    likely_beside: Callable[[Collection[str]], list[str]],
) -> Pair | str:
    """Or why the photo gives none. `objects` are all its detections or labels, however faint."""
    plans = _plans(objects)[:MOST_TRIES]
    known = _to_outline(objects, [each for plan in plans for each in plan.going])
    editor = replace(editor, segmenter=replace(editor.segmenter, known=known))
    why = "No object in it is sure, and of a size to be removed."
    for plan in plans:
        why = "Its objects cannot be removed without leaving a trace."
        scene = editor.scene(image)
        subject = _subject(scene, plan, objects)
        if not subject or not editor.may_pass(image, subject, _REMOVE):
            continue
        removed = editor.make(image, subject, _REMOVE)
        after = editor.segmenter.detect(removed.file, TRACE)
        if not removed.passes or _is_found_again(plan, after, removed.region):
            continue
        spared = _outlines(scene, plan.asked.label)
        sham = editor.sham(image, removed, masks.grown(spared, scene.margin))
        absent = likely_beside(present(objects))
        other = _other(scene, subject, plan.asked.label, objects, after, absent)
        if sham and other:
            return Pair(plan.asked, plan.answer_after, removed, sham, other)
        why = "It has no room for a sham, or no other object to ask about."
    return why


def _plans(objects: Sequence[Detection]) -> list[_Plan]:
    """Counts come first, since few photos allow one. Then the hole that is nearest the best size."""
    plans = [
        plan
        for label, detections in present(objects).items()
        for plan in (_all_gone(label, detections, objects), _one_fewer(label, detections))
        if plan and label not in BACKDROPS and _is_plain(plan.going)
    ]
    return sorted(plans, key=lambda plan: (not plan.staying, abs(log(_share(plan.going) / BEST))))


def _all_gone(
    label: str, detections: Sequence[Detection], objects: Sequence[Detection]
) -> _Plan | None:
    """Unless a far instance, or something that is taken for one, would leave the "no" in doubt."""
    going = [each for each in detections if each.score >= SURE]
    suspects = [each for each in detections if each.score >= GONE]
    if not all(any(_are_near(each, one, 0) for one in going) for each in suspects):
        return None
    is_disputed = any(each.label in alike(label) and each.score >= SURE for each in objects)
    if going[0].score < 1 and (is_disputed or label in _NEVER_PLAINLY_GONE):
        return None
    return _Plan(Asked(label, nouns.is_there(label), "yes", size_of(going)), "no", going, ())


def _one_fewer(label: str, detections: Sequence[Detection]) -> _Plan | None:
    every = instances(detections)
    apart = [one for one in every if sum(_are_near(one, other, 0) for other in every) == 1]
    if not (apart and len(every) > 1 and nouns.is_countable(label)):
        return None
    one = min(apart, key=lambda each: each.share)
    rest = [each for each in every if each is not one]
    asked = Asked(label, nouns.how_many(label), str(len(every)), size_of(every))
    return _Plan(asked, str(len(rest)), [one], rest)


def _is_plain(going: Sequence[Detection]) -> bool:
    """Whether anyone would see it at first, and its place can be filled. A small corner of it will not do."""
    main = max(going, key=lambda each: each.share)
    is_cut = min(main.bounds) < EDGE or max(main.bounds) > 1 - EDGE
    if is_cut and main.label != PERSON:
        return False
    is_seen = main.share >= (SMALLEST_CUT if is_cut else SMALLEST)
    return is_seen and _share(going) <= LARGEST and len(going) <= MOST_REMOVED


def _share(detections: Sequence[Detection]) -> float:
    return sum(each.share for each in detections)


def _are_near(one: Detection, other: Detection, gap: float = NEAR) -> bool:
    starts = map(max, one.bounds[:2], other.bounds[:2])
    ends = map(min, one.bounds[2:], other.bounds[2:])
    return all(start < end + gap for start, end in zip(starts, ends, strict=True))


def _to_outline(objects: Sequence[Detection], going: Sequence[Detection]) -> list[Detection]:
    """Outlining takes time, so what is far from every hole goes by its box."""
    known = []
    for each in objects:
        left, top, right, bottom = each.bounds
        if each.score >= FAINT and any(_are_near(each, other) for other in going):
            known.append(each)
        elif each.score >= SURE:
            box = left, top, right, top, right, bottom, left, bottom
            known.append(replace(each, outline=each.outline or (box,)))
    return known


def _subject(scene: Scene, plan: _Plan, objects: Sequence[Detection]) -> Subject | None:
    """What is to be filled, unless it is clear beforehand that the class would still be seen."""
    ours = [each for each in scene.named if each.label == plan.asked.label]
    if not ours or (plan.staying and len(ours) != len(plan.staying) + 1):
        return None
    going = ours
    if plan.staying:
        going = [max(ours, key=lambda each: _likeness(each.region, plan.going[0]))]
    subject = reduce(or_, map(scene.subject, going))
    if any(
        masks.inside(each.region, subject.region) > TOUCHED for each in ours if each not in going
    ):
        return None
    suspects = (e for e in objects if e.label == plan.asked.label and e.score >= GONE)
    if not plan.staying and not all(_covered(each, subject.region) > 0.2 for each in suspects):
        return None
    return subject


def _likeness(region: Region, found: Detection) -> float:
    box = Region.of_box(Box.of_fractions(found.bounds, region.size), region.size)
    return masks.likeness(Region.of_box(region.box, region.size), box)


def _covered(found: Detection, region: Region) -> float:
    """The share of the detection's box that lies in the region."""
    box = Box.of_fractions(found.bounds, region.size)
    return float(region.mask[box.slices].mean()) if box.area else 0


def _is_found_again(plan: _Plan, after: Sequence[Detection], hole: Region) -> bool:
    """For a count, the detector must also find the rest, unless people labelled them."""
    traces = [each for each in after if each.label == plan.asked.label and each.score >= GONE]
    if not plan.staying:
        return bool(traces)
    is_labelled = plan.staying[0].score == 1
    if not is_labelled and len(instances(traces)) != len(plan.staying):
        return True
    return any(_covered(each, hole) > 0.5 for each in traces)


def _outlines(scene: Scene, label: str) -> Region:
    return masks.union((each.region for each in scene.named if each.label == label), scene.size)


def _other(
    scene: Scene,
    subject: Subject,
    removed: str,
    objects: Sequence[Detection],
    after: Sequence[Detection],
    likely: Sequence[str],
) -> Asked | None:
    """About the largest object that the hole spares, or else a likely one that is in neither picture."""

    def choices() -> Iterator[Asked]:
        for label, detections in present(objects).items():
            outline = _outlines(scene, label)
            if (
                label != removed
                and outline.area
                and masks.inside(outline, subject.region) <= TOUCHED
            ):
                yield Asked(label, nouns.is_there(label), "yes", size_of(detections))
        traces = {each.label for each in (*objects, *after)}
        yield from (Asked(e, nouns.is_there(e), "no", None) for e in likely if e not in traces)

    return next(choices(), None)
