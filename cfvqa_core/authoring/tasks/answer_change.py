"""The answer-change task: will removing this region change the answer?"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import partial

from cfvqa_core.authoring.examples import Original, looks_for_examples, with_examples
from cfvqa_core.authoring.panels import PanelMaker
from cfvqa_core.authoring.tasks.edit_tests import LOOKS_A_TEST, Candidate, EditQueue, EditTestSearch
from cfvqa_core.authoring.tasks.task import (
    EARLY_PREVIEWS,
    ROUND,
    Draw,
    Preview,
    Tally,
    Task,
    check_attention,
    mapped_images,
)
from cfvqa_core.base.errors import UserError
from cfvqa_core.base.hashes import digest
from cfvqa_core.base.progress import Progress
from cfvqa_core.counterfactuals.prober import NoNaturalEdit
from cfvqa_core.datasets.dataset import Dataset
from cfvqa_core.datasets.items import Item
from cfvqa_core.datasets.text.questions import question_type
from cfvqa_core.models.vqa.spec import ModelSpec
from cfvqa_core.study.build_settings import BuildSettings
from cfvqa_core.study.episodes import BOXES, PRACTICE, Episode, Episodes
from cfvqa_core.study.frozen import Skip
from cfvqa_core.study.groups import Group


class PoolNotFilled(UserError):
    """Screening ran out of images or budget."""


class AnswerChange(Task):
    label = "Its answer changes"
    outcomes = ("Answer changes", "Answer stays")
    mistakes = ("Where people expected a change that did not come", "Where people missed a change")
    predicts = "whether the model's answer would change when a part of the image was removed"
    tests_an_edit = True
    spare_images = 0

    def capacity(self, dataset: Dataset) -> int:
        return max(0, dataset.photos - PRACTICE)

    def screening_looks(self, screening: int) -> int:
        return LOOKS_A_TEST * screening  # min and mid regions mostly use up the budget

    def episode_ids(self, item: Item) -> set[str]:
        return _episode_ids(item)

    def check(self, settings: BuildSettings, dataset: Dataset, model: ModelSpec) -> None:
        size, instead = settings.pool + PRACTICE, 'attention = "occlusion"'
        attention = _first_choice(settings.attention, size, dataset, model)
        check_attention("The study", attention, dataset, model, maps=size, instead=instead)

    def draw(
        self,
        settings: BuildSettings,
        panels: PanelMaker,
        progress: Progress,
        preview: Preview | None,
    ) -> Draw:
        progress("Loading the model", 0, 0)
        model = panels.model.spec
        attention = _first_choice(
            settings.attention, settings.pool + PRACTICE, panels.dataset, model
        )
        try:
            return _draw(settings, attention, panels, progress, preview)
        except PoolNotFilled:
            if attention != "human" or settings.attention != "auto":
                raise
        panels.map_makers.clear()
        panels.flat_maps.clear()
        return _draw(settings, model.methods[0], panels, progress, preview)

    def draw_one(
        self,
        settings: BuildSettings,
        panels: PanelMaker,
        progress: Progress,
        like: Episode,
        tests: Sequence[Item],
        reserved: Collection[str],
    ) -> Episode | None:
        """`settings.attention` is the source that the other episodes used."""
        attention, rank = settings.attention, str(like.tested_box)
        if attention == "human":
            mapped = {item.id for item in panels.dataset.mapped_items()}
            tests = [item for item in tests if item.id in mapped]
        queue, budget = EditQueue(tests, settings.seed), settings.screening * settings.pool
        make_test = partial(_make_test, panels, attention, settings.regions, settings.dropped)
        groups = _groups(settings.group_table.values(), attention)
        for screened in range(0, budget, ROUND):
            progress("Finding a replacement", screened, budget)
            batch = queue.take(ROUND, [rank], reserved, ())
            for (item, _), test in zip(batch, panels.model.map(make_test, batch), strict=True):
                if isinstance(test, Episode) and test.outcome == like.outcome:
                    return _with_examples(panels, groups, settings.regions, item, test)
        return None


def _first_choice(asked: str, size: int, dataset: Dataset, model: ModelSpec) -> str:
    """For "auto": the data set's maps if there are enough for the pool, else the model's best."""
    if asked != "auto":
        return asked
    return "human" if mapped_images(dataset) >= size else model.methods[0]


def _episode_ids(item: Item) -> set[str]:
    return {Candidate(item, rank).episode_id for rank in BOXES}


def _draw(
    settings: BuildSettings,
    attention: str,
    panels: PanelMaker,
    progress: Progress,
    preview: Preview | None,
) -> Draw:
    items = panels.dataset.mapped_items() if attention == "human" else panels.dataset.items
    if allowed := set(settings.tests_from):
        items = [item for item in items if item.id in allowed]
    looks_each = looks_for_examples(settings.group_table.values())
    groups = _groups(settings.group_table.values(), attention)
    make_test = partial(_make_test, panels, attention, settings.regions, settings.dropped)
    tally = Tally(BOXES, progress)
    search = EditTestSearch(EditQueue(items, settings.seed), make_test, panels.model, tally)

    def episode(test: Episode) -> Episode:
        made = _with_examples(panels, groups, settings.regions, search.items[test.id], test)
        if preview:
            preview(made)
        return made

    size, budget = settings.pool + PRACTICE, settings.screening * settings.pool
    for number, test in enumerate(search.tests(settings.pool, budget, looks_each * size)):
        if preview and number < EARLY_PREVIEWS:
            episode(test)
    if not (tests := search.selection.balanced(settings.pool)):
        outcomes = [test.outcome for test in search.selection.usable()]
        raise _not_filled(settings.pool, outcomes, len(panels.passed_over))

    episodes = []
    for each in panels.model.map(episode, tests.practice + tests.pool):
        episodes.append(each)
        tally.advance(looks_each, looks_each * (size - len(episodes)))
    return Draw(Episodes(tuple(episodes[:PRACTICE]), tuple(episodes[PRACTICE:])), tally, attention)


def _groups(groups: Iterable[Group], attention: str) -> list[Group]:
    return [replace(group, attention=attention) for group in groups]


def _with_examples(
    panels: PanelMaker, groups: list[Group], regions: str, item: Item, test: Episode
) -> Episode:
    others = set(BOXES) - {test.tested_box}
    # In an order that does not tell which region is which.
    untested = tuple(sorted(others, key=lambda rank: digest(test.id, rank)))
    original = Original(item, test.original, untested=untested, regions=regions)
    return with_examples(test, panels, original, groups)


def _make_test(
    panels: PanelMaker, attention: str, regions: str, dropped: Collection[str], candidate: Candidate
) -> Episode | Skip | None:
    """An episode without its examples, or why there is none. None if one of its edits would show.

    No region is chosen by asking the model, or its size would give the outcome away.
    """
    item, rank = candidate
    # With another region as its test, a dropped episode would show the same fills.
    if not _episode_ids(item).isdisjoint(dropped):
        return "dropped"
    if regions == "objects" and not panels.is_editable(item):
        return None
    original = panels.real(item, item.question, [attention])
    try:
        (test,) = panels.ranked(item, original, attention, [rank], regions)
    except NoNaturalEdit:
        panels.passed_over.add(item.image)
        return None
    same = panels.judge.same(item.question, panels.said(original), panels.said(test))
    if same.outcome is None or (test.edit and test.edit.cause == "random"):
        return "unclear"
    kind = question_type(item.question, item.answer)
    return Episode(candidate.episode_id, kind, original, {}, test, same.differs, tested_box=rank)


def _not_filled(pool: int, outcomes: list[bool], passed_over: int) -> PoolNotFilled:
    changed, unchanged = outcomes.count(True), outcomes.count(False)
    fits = min(2 * min(changed, unchanged), len(outcomes) - PRACTICE)
    fix = f"Lower pool to {fits}, add" if fits >= 2 else "Add"
    note = f"Photos passed over, because their edits would show: {passed_over}. " * bool(
        passed_over
    )
    return PoolNotFilled(
        f"A pool of {pool} needs {pool // 2} images whose answer changes, as many "
        f"whose answer stays, and {PRACTICE} for practice, but screening found {changed} and "
        f"{unchanged}. {note}{fix} more images, or raise screening."
    )
