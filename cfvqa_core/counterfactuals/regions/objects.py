"""Choose whole objects: by attention, by asking, at random, or under a click."""

import random
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.hashes import digest
from cfvqa_core.base.region import Region
from cfvqa_core.counterfactuals.objects import masks
from cfvqa_core.counterfactuals.objects.candidates import (
    Attention,
    recolourable,
    removable,
    tight,
)
from cfvqa_core.counterfactuals.objects.classes import PERSON, concepts
from cfvqa_core.counterfactuals.objects.clothing import garment
from cfvqa_core.counterfactuals.objects.flipping import SINGLES, smallest_flip
from cfvqa_core.counterfactuals.objects.ranking import (
    APART,
    background_patch,
    least_attended,
    objects_apart,
    promise_of,
    top_subject,
)
from cfvqa_core.counterfactuals.objects.scene import Scene, tidied
from cfvqa_core.counterfactuals.record import Counterfactual, Subject
from cfvqa_core.counterfactuals.regions.contract import Search
from cfvqa_core.datasets.images import size_of
from cfvqa_core.models.segmenting.cached import CachedSegmenter
from cfvqa_core.models.segmenting.contract import Click, working_size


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
    promise = promise_of(candidates, attention)
    top = top_subject(list(promise), attention, scene, together=not search.ask)
    taken = top.region
    if search.ask:  # leave the search its likeliest subject, and its likely classes whole
        first, *others = list(promise)[:SINGLES] or [top]
        classes = (each.region for each in others if len(each.segments) > 1)
        taken = masks.union([taken, first.region, *classes], scene.size)
    least = least_attended(list(promise), attention, top, taken, scene)
    middle = least_attended(list(promise), attention, top, taken | least.region, scene)
    if not search.ask:  # a patch that stands in for mid may hold less than the one real object
        least, middle = sorted((least, middle), key=lambda each: attention.held(each.region))
    chosen = {"max": top, "mid": middle, "min": least}
    for rank in ranks:
        if rank == "max" and search.ask:
            chosen[rank] = _by_asking(search, promise, top, least, scene) or top
        yield chosen[rank].resized(size)


def random_objects(segmenter: CachedSegmenter, image: bytes, seed: object) -> tuple[Subject, ...]:
    """Two objects that do not overlap, drawn without regard to any question."""
    scene, draw = Scene.of(segmenter, image), random.Random(digest(seed, image))
    subjects = [each.subject for each in removable(scene, set())]
    draw.shuffle(subjects)
    noise = np.random.default_rng(draw.getrandbits(32)).random(scene.size[::-1])
    taken, drawn = masks.nothing(scene.size), []
    for _ in range(2):
        subject = next(objects_apart(subjects, taken), None) or background_patch(
            noise, taken, scene
        )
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


def _by_asking(
    search: Search, promise: Mapping[Subject, float], top: Subject, least: Subject, scene: Scene
) -> Subject | None:
    def ask(subject: Subject) -> Counterfactual:
        assert search.ask
        return search.ask(subject.resized(size_of(search.image)))

    def widen(subject: Subject) -> Subject:
        return (scene.widened(subject) if search.edit == "remove" else subject) - least.region

    others = {
        each - least.region: value
        for each, value in promise.items()
        if each.region.overlap(least.region) <= APART * min(each.region.area, least.region.area)
    }
    # The top object goes first, so that falling back on it costs no further question.
    first = {top: max(promise.values(), default=0.0)}
    return smallest_flip(first | others | first, ask, widen)
