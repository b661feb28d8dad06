"""Choose whole objects: by attention, by asking, at random, or under a click."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.hashes import digest
from cfvqa_core.base.region import Region
from cfvqa_core.counterfactuals.objects import masks
from cfvqa_core.counterfactuals.objects.candidates import (
    Attention,
    Candidate,
    recolourable,
    removable,
    tight,
)
from cfvqa_core.counterfactuals.objects.classes import PERSON, concepts
from cfvqa_core.counterfactuals.objects.clothing import garment
from cfvqa_core.counterfactuals.objects.flipping import smallest_flip
from cfvqa_core.counterfactuals.objects.patches import coolest_patch
from cfvqa_core.counterfactuals.objects.scene import Scene, tidied
from cfvqa_core.counterfactuals.record import Subject
from cfvqa_core.counterfactuals.regions.contract import Search
from cfvqa_core.datasets.images import size_of
from cfvqa_core.models.segmenting.cached import CachedSegmenter
from cfvqa_core.models.segmenting.contract import Click, working_size

AREA_COST = 0.5  # a share of the image counts against a subject as this share of attention
UNNAMED = 0.6  # what attention counts for on a mask that no detection vouches for
MENTIONED, MENTIONED_PERSON = 0.25, 0.08  # in shares of attention; most questions name a person
VISIBLE = 0.006  # of the image: people would not notice a smaller edit
CLEAR_OUTLINE = 0.88  # SAM's score; below it, a mask with no label is often a piece of scenery
APART = 0.1  # the share of a subject that may be cut off to keep it apart from another
ATTENDED = 0.5  # of the attention on the top object: too much for a least attended one


def choose(search: Search, ranks: Sequence[str]) -> Iterator[Subject]:
    """Min and mid go by attention alone. Max is found by asking, where that is allowed."""
    size = size_of(search.image)
    attention = Attention.of(search.heatmap, working_size(size))
    scene = Scene.of(search.segmenter, search.image, attention.peaks())
    said = concepts(f"{search.question} {search.answer}") if search.ask else set()
    if search.edit == "recolour":
        candidates = recolourable(scene, said, attention, search.segmenter, search.image)
    else:
        candidates = removable(scene, said)
    ranked = _likeliest_first(candidates, attention)
    top = ranked[0] if ranked else coolest_patch(-attention.shares, masks.nothing(scene.size))
    least = _least_attended(ranked, attention, top, top.region, scene)
    middle = _least_attended(ranked, attention, top, top.region | least.region, scene)
    if not search.ask:  # a patch that stands in for mid may hold less than the one real object
        least, middle = sorted((least, middle), key=lambda each: attention.held(each.region))
    chosen = {"max": top, "mid": middle, "min": least}
    for rank in ranks:
        if rank == "max" and (ask := search.ask):
            others = [
                each for each in ranked if each is top or not each.region.overlap(least.region)
            ]
            flip = smallest_flip(others, search.answer, lambda each: ask(each.resized(size)))
            chosen[rank] = flip or top
        yield chosen[rank].resized(size)


def random_objects(segmenter: CachedSegmenter, image: bytes, seed: object) -> tuple[Subject, ...]:
    """Two objects that do not overlap, drawn without regard to any question."""
    scene, draw = Scene.of(segmenter, image), random.Random(digest(seed, image))
    subjects = [each.subject for each in removable(scene, set())]
    draw.shuffle(subjects)
    noise = np.random.default_rng(draw.getrandbits(32)).random(scene.size[::-1])
    taken, drawn = masks.nothing(scene.size), []
    for _ in range(2):
        subject = next(_apart(subjects, taken), None) or _patch(noise, taken, scene)
        taken |= subject.region
        drawn.append(subject.resized(size_of(image)))
    return tuple(drawn)


def object_at(
    segmenter: CachedSegmenter, image: bytes, clicks: Sequence[Click], edit: str = "remove"
) -> Subject:
    """The object that the clicks point to. To recolour a person is to recolour the garment clicked."""
    if not any(click.inside for click in clicks):
        raise UserError("Click on the object first, and then on what should be left out of it.")
    scene = Scene.of(segmenter, image)
    readings = [tidied(each) for each in segmenter.under(image, clicks)]
    fitting = [each for each in scene.named if _fits(each.region, clicks)]
    if fitting:
        thing = min(fitting, key=lambda each: each.region.area)
    else:
        thing = max(readings, key=lambda each: (_fits(each.region, clicks), each.score))
    if not thing.region.area:
        raise UserError("No object was found there. Click nearer its middle, or brush over it.")
    if edit == "recolour" and thing.label == PERSON:
        thing = garment(readings, thing.region, scene.pixels) or thing
    subject = tight(thing) if edit == "recolour" else scene.subject(thing)
    return subject.resized(size_of(image))


def _fits(region: Region, clicks: Sequence[Click]) -> bool:
    width, height = region.size
    columns = np.clip([int(click.x * width) for click in clicks], 0, width - 1)
    rows = np.clip([int(click.y * height) for click in clicks], 0, height - 1)
    return region.mask[rows, columns].tolist() == [click.inside for click in clicks]


def _likeliest_first(candidates: Sequence[Candidate], attention: Attention) -> list[Subject]:
    """By attention held, less a cost for area, and more for what is spoken of."""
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

    return [each.subject for each in sorted(candidates, key=promise, reverse=True)]


def _least_attended(
    subjects: Sequence[Subject], attention: Attention, top: Subject, taken: Region, scene: Scene
) -> Subject:
    """The object outside `taken` that holds least attention, or else a patch of background."""
    most = ATTENDED * attention.held(top.region)
    by_attention = sorted(subjects, key=lambda each: attention.held(each.region))
    for subject in _apart(by_attention, taken):
        held = attention.held(subject.region)
        if held <= max(most, 1.05 * subject.region.share):
            return subject
    return _patch(attention.shares, taken, scene)


def _apart(subjects: Sequence[Subject], taken: Region) -> Iterator[Subject]:
    """The plain objects that lie outside `taken`, but for a little of their margin."""
    for each in subjects:
        if _is_plain_object(each) and masks.inside(each.region, taken) <= APART:
            yield replace(each, region=each.region - taken)


def _is_plain_object(subject: Subject) -> bool:
    """One thing that people would notice, and that is detected or has a very clear outline."""
    first, *others = subject.segments
    if others or subject.region.share < VISIBLE:
        return False
    return bool(first.label) or first.score >= CLEAR_OUTLINE


def _patch(values: np.ndarray, taken: Region, scene: Scene) -> Subject:
    """Never on `taken`, and clear of objects if there is room."""
    objects = masks.union((each.region for each in scene.named), scene.size) | scene.people
    patch = coolest_patch(values, taken | objects)
    if masks.inside(patch.region, taken) > APART:
        patch = coolest_patch(values, taken)
    return Subject(patch.region - taken)
