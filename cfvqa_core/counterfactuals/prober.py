"""Ask a model about edits of one picture: which to make, whether the answer changed, and why."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.hashes import digest
from cfvqa_core.base.region import Region
from cfvqa_core.counterfactuals import masks
from cfvqa_core.counterfactuals.choosing import APART, VISIBLE, Ranking, is_class
from cfvqa_core.counterfactuals.editor import Counterfactual, Editor
from cfvqa_core.counterfactuals.edits import REMOVE
from cfvqa_core.counterfactuals.edits.edit import Edit
from cfvqa_core.counterfactuals.heatmaps import Attention, box_regions, has_signal
from cfvqa_core.counterfactuals.record import RANKS, REGIONS, Cause
from cfvqa_core.counterfactuals.scene import Subject
from cfvqa_core.counterfactuals.search import BUDGET, SINGLES, smallest_flip
from cfvqa_core.judging.judge import Judge
from cfvqa_core.models.vqa.cached import CachedModel

# How often a model that may answer at random is asked again, before a change is believed.
ORIGINAL_REPEATS, EDIT_REPEATS = 4, 2


class NoNaturalEdit(UserError):
    """Only edits that pass were wanted, and this picture has too few."""

    def __init__(self) -> None:
        super().__init__("No object in this picture can be edited so that it does not show.")


def check_regions(regions: str) -> None:
    if regions not in REGIONS:
        raise UserError(f"{regions!r} is not one of the regions. Choose from {', '.join(REGIONS)}.")


@dataclass(frozen=True)
class Prober:
    editor: Editor
    model: CachedModel
    judge: Judge
    image: bytes
    question: str
    reconsider: bool = False
    """Also ask how likely the original's answer still is."""

    def heatmap(self, method: str) -> np.ndarray:
        """[H, W], by one of the model's methods."""
        same = self.judge.agreeing(self.question)
        return self.model.look(self.image, self.question, [method], same)[1][0]

    def ask(self, made: Counterfactual) -> Counterfactual:
        """With the model's reply. Another answer is a change only if the model keeps to both."""
        before = self.model.answer(self.image, self.question)
        if self.reconsider:
            after, left = self.model.reconsider(made.file, self.question, before.answer)
        else:
            after, left = self.model.answer(made.file, self.question), None
        same = self.judge.same(self.question, before, after)
        by_chance = same.differs and not self._repeats_itself(made.file)
        record = replace(
            made.record,
            changed=same.differs and not by_chance,
            cause="no-reply" if same.failure else "random" if by_chance else None,
        )
        return replace(
            made,
            record=record,
            answer=after.answer,
            confidence=after.confidence,
            confidence_in_original=left,
            surely_changed=None if by_chance or same.outcome is None else same.differs,
        )

    def differs(self, image: bytes, again: int = 0) -> bool:
        """Whether the answer about an image is another than the first about the original."""
        before = self.model.answer(self.image, self.question)
        after = self.model.answer(image, self.question, again)
        return self.judge.same(self.question, before, after).differs

    def explained(self, made: Counterfactual) -> Counterfactual:
        """If the answer changed, with what the controls say of it."""
        if not made.changed:
            return made
        sham = self.editor.sham(self.image, made)
        cause: Cause = "unclear"
        if sham and self.differs(sham.file):
            cause = "damage"
        elif sham and self.differs(self.editor.second_way(self.image, made).file):
            cause = "object"
        return replace(made, record=replace(made.record, cause=cause))

    def ranked(
        self,
        heatmap: np.ndarray,
        *,
        painted: bool = False,
        regions: str = "objects",
        edit: Edit = REMOVE,
        ranks: Sequence[str] = RANKS,
        asking: bool = True,
        strict: bool = False,
    ) -> Iterator[tuple[str, Counterfactual]]:
        """Each rank with its counterfactual, as soon as it is ready. The heatmap is [H, W].

        A `painted` one is followed. Without `asking`, the regions depend on the heatmap alone.
        Edits that pass are preferred; if it is `strict`, there are no others, or `NoNaturalEdit`.
        """
        signal = has_signal(heatmap)
        subjects: Iterator[Subject]
        if regions == "boxes":
            boxes = box_regions(heatmap)
            subjects = (Subject(boxes[rank], is_box=True) for rank in ranks)
        else:
            subjects = self._objects(heatmap, painted and signal, edit, ranks, asking, strict)
        for rank, subject in zip(ranks, subjects, strict=True):
            made = self.ask(self.editor.make(self.image, subject, edit))
            yield rank, replace(made, signal=signal)

    def at_random(self) -> Counterfactual:
        """The control for max: the same search with the same budget, over objects in a random order."""
        scene = self.editor.scene(self.image)
        flat = Attention.of(np.zeros((1, 1)), scene.size)
        subjects = [each.subject for each in REMOVE.candidates(scene, flat, "", "")]
        subjects = [each for each in subjects if each.region.share >= VISIBLE]
        random.Random(digest(self.image, self.question)).shuffle(subjects)
        if not (first := next(filter(partial(self.editor.passes, self.image), subjects), None)):
            raise NoNaturalEdit
        found = self._search(dict.fromkeys([first, *subjects], 1.0), REMOVE, BUDGET) or first
        return self.ask(self.editor.make(self.image, found))

    def _repeats_itself(self, edited: bytes) -> bool:
        if not self.model.spec.may_vary:
            return True
        return not any(
            self.differs(self.image, again + 1) for again in range(ORIGINAL_REPEATS)
        ) and all(self.differs(edited, again + 1) for again in range(EDIT_REPEATS))

    def _objects(
        self,
        heatmap: np.ndarray,
        painted: bool,
        edit: Edit,
        ranks: Sequence[str],
        asking: bool,
        strict: bool,
    ) -> Iterator[Subject]:
        """Min goes by attention alone. Max is found by asking, where that is allowed."""
        scene, searching = self.editor.scene(self.image), asking and not painted
        attention = Attention.of(heatmap, scene.size)
        words = ("", "")
        if searching:
            words = self.question, self.model.answer(self.image, self.question).answer
        passes = cache(partial(self.editor.passes, self.image, edit=edit))
        ranking = Ranking(scene, attention, edit.candidates(scene, attention, *words), passes)
        tops = ranking.tops(together=not searching)
        wanted = ranking.painted() if painted else next(iter(tops), None) or ranking.hottest_patch()
        if not asking or (painted and not strict):
            tops = [wanted]
        elif painted:
            tops = [wanted, *tops]
        top, least = _top_and_least(ranking, tops, wanted, searching, strict)

        @cache
        def most() -> Subject:
            return self._by_asking(ranking, edit, top, wanted, least, strict) if searching else top

        @cache
        def middle() -> Subject:
            if not (found := ranking.least(top, most().region | least.region, strict)):
                raise NoNaturalEdit
            return found

        chosen: dict[str, Callable[[], Subject]] = {
            "max": most,
            "mid": middle,
            "min": lambda: least,
        }
        if not asking:  # all three are settled before any is asked about
            # A patch that stands in for mid may hold less than the one real object.
            lower, higher = sorted((least, middle()), key=lambda each: attention.held(each.region))
            chosen |= {"mid": lambda: higher, "min": lambda: lower}
        return (chosen[rank]() for rank in ranks)

    def _by_asking(
        self,
        ranking: Ranking,
        edit: Edit,
        top: Subject,
        wanted: Subject,
        least: Subject,
        strict: bool,
    ) -> Subject:
        """The smallest change that passes. Failing that, `wanted` if it changes the answer and may show."""
        others = {
            each - least.region: value
            for each, value in ranking.promise.items()
            if each.region.overlap(least.region) <= APART * min(each.region.area, least.region.area)
        }
        # The top object goes first, so that falling back on it costs no further question.
        first = {top: max(ranking.promise.values(), default=0.0)}
        last_resort = not strict and not ranking.passes(wanted)
        if found := self._search(first | others | first, edit, BUDGET - last_resort):
            return found
        wanted -= least.region
        if last_resort and self.ask(self.editor.draft(self.image, ((edit, wanted),))).changed:
            return wanted
        return top

    def _search(self, promise: dict[Subject, float], edit: Edit, budget: int) -> Subject | None:
        def ask(subject: Subject) -> Counterfactual:
            made = self.ask(self.editor.draft(self.image, ((edit, subject),)))
            if made.changed and not self.editor.passes(self.image, subject, edit):
                return replace(
                    made, record=replace(made.record, changed=False), surely_changed=None
                )
            return made

        allowed = cache(partial(self.editor.may_pass, self.image, edit=edit))
        return smallest_flip(promise, ask, allowed, budget)


def _top_and_least(
    ranking: Ranking, tops: Sequence[Subject], wanted: Subject, searching: bool, strict: bool
) -> tuple[Subject, Subject]:
    """The first of `tops` that passes and leaves room for a min that does, or else `wanted`."""
    spared: Region = masks.nothing(ranking.scene.size)
    if searching:  # leave the search its likeliest subject, and its likely classes whole
        classes = filter(is_class, list(ranking.promise)[:SINGLES])
        spared = masks.union((each.region for each in (wanted, *classes)), ranking.scene.size)
    for top in filter(ranking.passes, tops):
        for taken in (top.region | spared, top.region):
            if least := ranking.least(top, taken, strict):
                return top, least
    if strict or not (least := ranking.least(wanted, wanted.region | spared, strict)):
        raise NoNaturalEdit
    return wanted, least
