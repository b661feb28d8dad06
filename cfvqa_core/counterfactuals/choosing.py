"""Choose objects without asking the model: by attention, at random, or under a click."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from itertools import chain
from operator import or_

import numpy as np

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.hashes import digest
from cfvqa_core.base.region import Region
from cfvqa_core.counterfactuals import masks
from cfvqa_core.counterfactuals.classes import PERSON, asked_about, concepts
from cfvqa_core.counterfactuals.editor import Editor
from cfvqa_core.counterfactuals.edits.edit import Candidate, Edit
from cfvqa_core.counterfactuals.heatmaps import Attention
from cfvqa_core.counterfactuals.scene import PATCH_AREA, Scene, Subject, tidied
from cfvqa_core.datasets.text.questions import question_type
from cfvqa_core.datasets.written_questions import DETECTOR_CLASSES
from cfvqa_core.models.segmenting.segments import SURE, Click, Segment

AREA_COST = 0.5  # a share of the image counts against a subject as this share of attention
UNNAMED = 0.6  # what attention counts for on a mask that no detection vouches for
MENTIONED, MENTIONED_PERSON = 0.25, 0.08  # in shares of attention; most questions name a person
VISIBLE = 0.006  # of the image: people would not notice a smaller edit
CLEAR_OUTLINE = 0.88  # SAM's score; below it, a mask with no label is often a piece of scenery
FAR_MORE = 4  # times the attention: a reason to take a speck all the same
APART = 0.1  # the share of a subject that may be cut off to keep it apart from another
ATTENDED = 0.5  # of the attention on the top object: too much for a least attended one
ON_THE_PAINT = 0.4  # of a painted map: with less, no object is what was painted
LARGEST_ASKED = 0.17  # of the image, in boxes: the removal of more hardly ever passes
PART = 0.6  # of an object: the largest that a part of it may be


@dataclass(frozen=True)
class Ranking:
    """One photo's candidates for an edit, under one heatmap."""

    scene: Scene
    attention: Attention
    candidates: Sequence[Candidate]
    passes: Callable[[Subject], bool]

    @cached_property
    def promise(self) -> dict[Subject, float]:
        """Of what may be max, the best first: the attention held, less a cost for area, and more
        for what is spoken of."""
        held = {each: self._held(each.subject) for each in self.candidates if each.may_be_max}
        most_mentioned = max((held[each] for each in held if each.mentioned), default=0)

        def promise(candidate: Candidate) -> float:
            subject = candidate.subject
            label = subject.segments[0].label
            score = (1 if label else UNNAMED) * held[candidate] - AREA_COST * subject.region.share
            if candidate.mentioned and most_mentioned:
                bonus = MENTIONED_PERSON if label == PERSON else MENTIONED
                # Of twenty cars that are all spoken of, the one that is looked at matters.
                score += bonus * (held[candidate] / most_mentioned) ** 0.25
            return score

        return {each.subject: promise(each) for each in sorted(held, key=promise, reverse=True)}

    def tops(self, together: bool) -> list[Subject]:
        """What could be max, the best first. With `together`, all those of one class may be."""
        ranked = [each for each in self.promise if together or not is_class(each)]
        visible = [each for each in ranked if each.region.share >= VISIBLE]
        if not visible or self._held(ranked[0]) > FAR_MORE * self._held(visible[0]):
            return list(dict.fromkeys(ranked[:1] + visible))
        return visible

    def hottest_patch(self) -> Subject:
        nowhere = masks.nothing(self.scene.size)
        return Subject(masks.lowest_disc(-self.attention.shares, PATCH_AREA, nowhere))

    def painted(self) -> Subject:
        """The object that a painted map marks, or the paint itself if it marks none."""
        paint = self.attention.brightest()
        on_it = [each for each in self.promise if self._held(each) >= ON_THE_PAINT]
        fallback = Subject(paint) if paint.share < 0.5 else self.hottest_patch()
        return max(on_it, key=lambda each: masks.likeness(each.surface, paint), default=fallback)

    def least(self, top: Subject, taken: Region, strict: bool) -> Subject | None:
        """Outside `taken`, the least attended object that passes, or else a patch of background.

        Unless it is `strict`, one that may show is better than none.
        """
        subjects = sorted((each.subject for each in self.candidates), key=self._held)
        objects = list(_apart(filter(_is_plain_object, subjects), taken))
        most = ATTENDED * self._held(top)
        quiet = [
            each for each in objects if self._held(each) <= max(most, 1.05 * each.region.share)
        ]
        patches = _apart(sorted(self.scene.patches, key=self._held), taken)
        found = next(filter(self.passes, chain(quiet, patches, objects)), None)
        if found or strict:
            return found
        disc = masks.lowest_disc(self.attention.shares, PATCH_AREA, taken)
        return quiet[0] if quiet else Subject(disc - taken if (disc - taken).area else disc)

    def _held(self, subject: Subject) -> float:
        return self.attention.held(subject.region)


def is_class(subject: Subject) -> bool:
    """Whether it is several objects of one class, and not one with its rider."""
    first, *others = subject.segments
    return any(each.label == first.label for each in others)


def has_natural_edits(editor: Editor, image: bytes) -> bool:
    """Whether an object, and a second region apart from it, can be removed so that both pass.

    Neither a question nor a model has a say, so every study and report passes over the same photos.
    """
    scene = editor.scene(image)
    return bool(_two_that_pass(editor, image, _plain_objects(scene), scene.patches))


def can_lose_asked(editor: Editor, image: bytes, question: str, truth: str) -> bool:
    """Whether what a question is about can be removed so that it passes.

    No VQA model has a say. The detector alone rules out most photos, at a fraction of the cost.
    """
    said, is_count = concepts(f"{question} {truth}"), question_type(question, truth) == "count"
    if not asked_about(DETECTOR_CLASSES, said):
        return False
    found = [each for each in editor.segmenter.detect(image) if each.score >= SURE]
    label = asked_about((each.label for each in found), said)
    shares = [each.share for each in found if each.label == label]
    if not label or (min(shares) if is_count else sum(shares)) > LARGEST_ASKED:
        return False
    scene = editor.scene(image)
    asked = [scene.subject(each) for each in scene.things if each.label == label]
    # One fewer changes a count, but for any other question all must go.
    choices = sorted(asked, key=lambda each: each.region.area) if is_count else []
    choices += [reduce(or_, asked)] if asked else []
    passes = (editor.passes(image, each) for each in choices if each.region.share >= VISIBLE)
    return any(passes) and has_natural_edits(editor, image)


def random_objects(editor: Editor, image: bytes, seed: object) -> tuple[Subject, ...]:
    """Two regions that pass and do not overlap, drawn without regard to any question, or none."""
    scene, draw = editor.scene(image), random.Random(digest(seed, image))
    objects, patches = list(_plain_objects(scene)), list(scene.patches)
    draw.shuffle(objects)
    draw.shuffle(patches)
    found = list(_two_that_pass(editor, image, objects, objects + patches))
    draw.shuffle(found)
    return tuple(found)


def _plain_objects(scene: Scene) -> Iterator[Subject]:
    """The smallest first. Making an object whole is slow, so each waits until it is wanted."""
    clear = sorted(filter(_is_clear, scene.things), key=lambda each: each.region.area)
    return filter(_is_plain_object, map(scene.subject, clear))


def _two_that_pass(
    editor: Editor, image: bytes, firsts: Iterable[Subject], seconds: Sequence[Subject]
) -> tuple[Subject, ...]:
    """Where none of `seconds` will do, any other object may be the second."""
    passes = partial(editor.passes, image)
    for first in filter(passes, firsts):
        for second in chain(seconds, _plain_objects(editor.scene(image))):
            if not second.region.overlap(first.region) and passes(second):
                return first, second
    return ()


def _apart(subjects: Iterable[Subject], taken: Region) -> Iterator[Subject]:
    """Those that lie outside `taken`, but for a little of their margin."""
    return (each - taken for each in subjects if masks.inside(each.region, taken) <= APART)


def _is_plain_object(subject: Subject) -> bool:
    """One thing that people would notice, and that is detected or has a very clear outline."""
    is_noticed = subject.region.share >= VISIBLE
    return is_noticed and not is_class(subject) and _is_clear(subject.segments[0])


def _is_clear(thing: Segment) -> bool:
    return bool(thing.label) or thing.score >= CLEAR_OUTLINE


def object_at(scene: Scene, clicks: Sequence[Click], edit: Edit) -> Subject:
    """The whole object that the clicks point to."""
    thing, readings = _clicked(scene, clicks)
    return edit.subject(scene, thing, readings)


def part_at(scene: Scene, clicks: Sequence[Click]) -> Subject | None:
    """The part of that object that was clicked, such as a hat, if it has one there."""
    thing, readings = _clicked(scene, clicks)
    parts = [
        each
        for each in readings
        if 0 < each.region.area < PART * thing.region.area
        and _fits(each.region, clicks)
        and masks.inside(each.region, thing.region) > 0.5
    ]
    if not parts:
        return None
    part = max(parts, key=lambda each: each.score)
    return Subject(masks.grown(part.region, scene.margin // 2), (part,))


def _clicked(scene: Scene, clicks: Sequence[Click]) -> tuple[Segment, list[Segment]]:
    if not any(click.inside for click in clicks):
        raise UserError("Click on the object first, and then on what should be left out of it.")
    readings = [tidied(each) for each in scene.under(clicks)]
    if fitting := [each for each in scene.named if _fits(each.region, clicks)]:
        thing = min(fitting, key=lambda each: each.region.area)
    else:
        thing = max(readings, key=lambda each: (_fits(each.region, clicks), each.score))
    if not thing.region.area:
        raise UserError("No object was found there. Click nearer its middle, or brush over it.")
    return thing, readings


def _fits(region: Region, clicks: Sequence[Click]) -> bool:
    width, height = region.size
    columns = np.clip([int(click.x * width) for click in clicks], 0, width - 1)
    rows = np.clip([int(click.y * height) for click in clicks], 0, height - 1)
    return region.mask[rows, columns].tolist() == [click.inside for click in clicks]
