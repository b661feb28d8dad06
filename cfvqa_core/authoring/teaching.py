"""Give a study its lesson and its drills, all on photos that are no test."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import cycle, islice
from typing import NamedTuple

from cfvqa_core.authoring.panels import PanelMaker
from cfvqa_core.base.errors import UserError
from cfvqa_core.base.hashes import digest
from cfvqa_core.base.progress import Progress
from cfvqa_core.counterfactuals.prober import NoNaturalEdit
from cfvqa_core.datasets.items import Item
from cfvqa_core.evaluation.lessons import (
    ask_about,
    is_clear,
    is_rare,
    learn_lesson,
    looked_at,
    with_seen,
)
from cfvqa_core.evaluation.records import Question, Reply
from cfvqa_core.evaluation.slices import picture_rules
from cfvqa_core.models.vqa.answer import about_image
from cfvqa_core.study.build_settings import BuildSettings
from cfvqa_core.study.episodes import Episode, Panel
from cfvqa_core.study.lesson import Card, Drill, Lesson, Rule, rules_met

REPEATS = 2  # of each card, at the most
SPARE_SHARE, FEWEST_SPARE = 0.1, 10


class Case(NamedTuple):
    question: Question
    right: bool
    card: Card | None
    """The one that decides it."""


Chosen = list[tuple[Case, Rule | None]]
"""Cases, each with the rule of the card that it drills."""


def make_lesson(
    panels: PanelMaker,
    settings: BuildSettings,
    episodes: Sequence[Episode],
    screened: Collection[str],
    progress: Progress,
) -> Lesson:
    """Learnt on photos that were never screened: what screening leaves behind has lost its errors."""
    model, judge, dataset, seed = panels.model, panels.judge, panels.dataset, settings.seed
    ids = {each.id for each in episodes}
    tests = {item.id: item for item in dataset.items if item.id in ids}
    seen = {dataset.photo_of(image) for image in screened}
    seen |= _spare_photos({item.photo for item in dataset.items} - seen, seed)
    unscreened = [item for item in dataset.items if item.photo not in seen]
    lesson, on_cards = learn_lesson(model, judge, dataset, unscreened, tests, seed, progress)
    panels.images.update(on_cards)
    if not settings.has_drills:
        return lesson

    def cases_among(items: Sequence[Item]) -> list[Case]:
        questions, replies = ask_about(model, judge, dataset, items, seed)
        return cases_of(lesson, looked_at(lesson, questions, model, dataset), replies)

    cases = cases_among(unscreened)
    if min(sum(case.right == side for case in cases) for side in (True, False)) < settings.drills:
        barred = {item.photo for item in dataset.items if item.id in {*ids, *settings.dropped}}
        cases += cases_among([item for item in dataset.items if item.photo in seen - barred])
    drills, repeats = choose_drills(lesson, cases, settings.drills)
    if len(drills) < 2:
        raise UserError(
            f"Training needs right and wrong answers on photos that are no test, and {dataset.name} "
            "has too few left. Add photos, or lower pool."
        )
    made = _make_drills(
        panels, lesson, drills + repeats, settings.attention, settings.regions, progress
    )
    lesson = with_seen(lesson, (case.question for case, _ in drills + repeats), dataset)
    return replace(lesson, drills=made[: len(drills)], repeats=made[len(drills) :])


def _spare_photos(unscreened: Collection[str], seed: int) -> set[str]:
    """Those that are kept out of the lesson, so that a test which is dropped can be replaced."""
    count = min(max(round(SPARE_SHARE * len(unscreened)), FEWEST_SPARE), len(unscreened) // 4)
    return set(sorted(unscreened, key=lambda photo: digest(seed, "spare", photo))[:count])


def cases_of(lesson: Lesson, questions: Sequence[Question], replies: Sequence[Reply]) -> list[Case]:
    return [
        Case(
            question,
            bool(reply.correct),
            lesson.deciding(
                question.text,
                question.truth,
                is_rare(lesson.cards, question),
                picture_rules(question.seen),
            ),
        )
        for question, reply in zip(questions, replies, strict=True)
        if is_clear(reply)
    ]


def choose_drills(lesson: Lesson, cases: Sequence[Case], count: int) -> tuple[Chosen, Chosen]:
    """Drills in pairs, of which the model gets one right, for each card in turn. Then the repeats.

    One of a pair bears its card out. The other is the nearest case on the far side of that card.
    Every card gets a pair, even if that takes more than `count`.
    """
    stock = _Stock(lesson, cases)
    count = max(count, 2 * len(lesson.cards))
    drills: Chosen = []
    for card in islice(cycle(lesson.cards or [None]), (count + 1) // 2):
        if (inside := stock.bearing_out(card)) and (outside := stock.across_from(inside)):
            drills += [(case, card.rule if card else None) for case in (inside, outside)]
    repeats: Chosen = []
    for card in lesson.cards * REPEATS:
        if case := stock.bearing_out(card) or next((c for c, _ in drills if c.card == card), None):
            repeats.append((case, card.rule))
    return drills[:count], repeats


class _Stock:
    """Gives out each case once, and those on photos that have not been shown first."""

    def __init__(self, lesson: Lesson, cases: Sequence[Case]) -> None:
        self._left, self._otherwise = list(cases), lesson.otherwise
        self._photos = {panel.source for panel in lesson.panels}
        self._questions: set[str] = set()

    def bearing_out(self, card: Card | None) -> Case | None:
        """With no card, a mistake."""
        expect = card.expect if card else False
        fitting = [case for case in self._left if case.card == card and case.right == expect]
        return self._take(fitting, lambda case: (case.question.text in self._questions,))

    def across_from(self, inside: Case) -> Case | None:
        """One with the other outcome, which the lesson predicts too if there is such."""
        own = rules_met(inside.question.text, inside.question.truth)

        def distance(case: Case) -> tuple[int, ...]:
            taught = case.card.expect if case.card else self._otherwise
            return taught != case.right, len(
                own ^ rules_met(case.question.text, case.question.truth)
            )

        fitting = [case for case in self._left if case.right != inside.right]
        beyond = [case for case in fitting if case.card != inside.card]
        return self._take(beyond or fitting, distance)

    def _take(self, cases: list[Case], cost: Callable[[Case], tuple[int, ...]]) -> Case | None:
        if not cases:
            return None
        case = min(cases, key=lambda case: (case.question.image in self._photos, *cost(case)))
        self._left.remove(case)
        self._photos.add(case.question.image)
        self._questions.add(case.question.text)
        return case


def _make_drills(
    panels: PanelMaker,
    lesson: Lesson,
    chosen: Chosen,
    attention: str,
    regions: str,
    progress: Progress,
) -> tuple[Drill, ...]:
    spec = panels.model.spec
    if attention not in spec.methods or not spec.can_be_asked:
        attention = spec.methods[0] if spec.can_be_asked else ""

    def drill(each: tuple[Case, Rule | None]) -> Drill:
        (question, right, _), rule = each
        item = panels.dataset.by_id[question.id]
        panel = panels.real(item, item.question, [attention] if attention else [])
        edited = _counterfactual(panels, panel, attention, regions) if attention else None
        rare = is_rare(lesson.cards, question)
        return Drill(item.id, panel, item.answer, right, rule, rare, edited)

    made = []
    for each in panels.model.map(drill, chosen):
        made.append(each)
        progress("Making the drills", len(made), len(chosen))
    return tuple(made)


def _counterfactual(panels: PanelMaker, panel: Panel, attention: str, regions: str) -> Panel | None:
    """The removal that changes the answer, if the controls put that down to what was removed."""
    prober = panels.prober(panel)
    with suppress(NoNaturalEdit), about_image(panel.source):
        ((_, made),) = prober.ranked(
            prober.heatmap(attention), regions=regions, ranks=["max"], strict=True
        )
        if (made := prober.explained(made)).record.cause == "object":
            return panels.edited(panel, made)
    return None
