"""The correctness task: will the model get another real image right?"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice

from cfvqa_core.authoring.examples import (
    Original,
    edits_objects,
    has_lesson,
    looks_for_examples,
    with_examples,
)
from cfvqa_core.authoring.panels import PanelMaker
from cfvqa_core.authoring.tasks.real_tests import (
    LEAST_FAMILY,
    STRATUM,
    EpisodeItems,
    Family,
    ImageAllocation,
    RealTestSearch,
    count_tests,
)
from cfvqa_core.authoring.tasks.task import (
    EARLY_PREVIEWS,
    Draw,
    Preview,
    Tally,
    Task,
    check_attention,
)
from cfvqa_core.base.errors import UserError
from cfvqa_core.base.progress import Progress
from cfvqa_core.counterfactuals.prober import NoNaturalEdit
from cfvqa_core.datasets.dataset import Dataset
from cfvqa_core.datasets.items import Item
from cfvqa_core.datasets.text.questions import question_type
from cfvqa_core.judging.judge import RULES
from cfvqa_core.models.vqa.spec import ModelSpec
from cfvqa_core.study.build_settings import BuildSettings
from cfvqa_core.study.episodes import PRACTICE, Episode, Episodes
from cfvqa_core.study.groups import Group

COUNTED_UP_TO = 200
# Originals that are looked at for one test: for the object that is asked about, and for any object.
TRIED_FOR_ASKED, TRIED_FOR_ANY = 3, 20


class Correctness(Task):
    label = "The model is right"
    outcomes = ("Model right", "Model wrong")
    mistakes = ("Where people trusted a wrong answer", "Where people doubted a right answer")
    predicts = "whether the model would answer the same question correctly about another image"
    tests_an_edit = False
    spare_images = 3  # an original and two examples

    def capacity(self, dataset: Dataset) -> int:
        """Only equal wordings count as the same question here, which needs no model."""
        families = (each for each in dataset.by_question.values() if len(each) >= LEAST_FAMILY)
        if not (ids := [item.id for family in families for item in family]):
            return 0
        allocation = ImageAllocation(dataset, dataset.by_question.__getitem__, RULES, 0, False, ids)
        return max(0, count_tests(allocation, COUNTED_UP_TO + PRACTICE) - PRACTICE)

    def screening_looks(self, screening: int) -> int:
        return 3  # with a few questions an image, and one answer in seven wrong

    def episode_ids(self, item: Item) -> set[str]:
        return {item.id}

    def check(self, settings: BuildSettings, dataset: Dataset, model: ModelSpec) -> None:
        for group in _groups(settings, model):
            if group.attention:
                check_attention(
                    group.code, group.attention, dataset, model, maps=1, instead="CF-Occl"
                )

    def draw(
        self,
        settings: BuildSettings,
        panels: PanelMaker,
        progress: Progress,
        preview: Preview | None,
    ) -> Draw:
        dataset, groups = panels.dataset, _groups(settings, panels.model.spec)
        need_maps = any(group.attention == "human" for group in groups)
        family, size = _families(panels, progress), settings.pool + PRACTICE
        allocate = partial(
            ImageAllocation,
            dataset,
            family,
            panels.judge,
            settings.seed,
            need_maps,
            settings.tests_from,
        )
        looks_each = 1 + looks_for_examples(groups)
        if (possible := count_tests(allocate(), size)) < size:
            raise _too_few_questions(settings.pool, dataset, possible, need_maps)

        progress("Loading the model", 0, 0)
        allocation = allocate()
        tally = Tally((STRATUM,), progress)
        search = RealTestSearch(
            dataset, panels.model, panels.judge, allocation, tally, settings.dropped
        )

        def episode(test: Item) -> Episode | None:
            made = _episode(panels, allocation, groups, test, bool(search.outcomes[test]))
            if made and preview:
                preview(made)
            return made

        tests: list[Item] = []
        wanted = Counter({True: size - size // 2, False: size // 2})
        for test in search.tests(wanted, looks_each * size):
            tests.append(test)
            if preview and len(tests) <= EARLY_PREVIEWS:
                episode(test)
        if len(tests) < size:
            outcomes = [bool(search.outcomes[test]) for test in tests]
            raise _too_few_outcomes(
                settings.pool, dataset.name, outcomes, len(search.outcomes), has_lesson(groups)
            )

        made: dict[Item, Episode] = {}
        while unmade := [test for test in tests if test not in made]:
            for test, each in zip(unmade, panels.model.map(episode, unmade), strict=True):
                made |= {test: each} if each else {}
                tally.advance(looks_each, looks_each * (size - len(made)))
            for bare in [test for test in unmade if test not in made]:
                tally.skipped["uneditable"] += 1
                other = next(search.tests(Counter([bool(search.outcomes[bare])]), looks_each), None)
                if not other or tally.skipped["uneditable"] > size:
                    raise _too_few_edits(dataset.name, len(made), size)
                tests[tests.index(bare)] = other
                made = {
                    test: each
                    for test, each in made.items()
                    if all(dataset.photo_of(panel.source) != other.photo for panel in each.panels)
                }
        episodes = [made[test] for test in tests]
        last_of = {each.outcome: each for each in episodes}
        practice = last_of[True], last_of[False]
        return Draw(
            Episodes(practice, tuple(each for each in episodes if each not in practice)), tally
        )

    def draw_one(
        self,
        settings: BuildSettings,
        panels: PanelMaker,
        progress: Progress,
        like: Episode,
        tests: Sequence[Item],
        reserved: Collection[str],
    ) -> Episode | None:
        dataset, groups = panels.dataset, _groups(settings, panels.model.spec)
        need_maps = any(group.attention == "human" for group in groups)
        family, ids = _families(panels, progress), [item.id for item in tests]
        allocation = ImageAllocation(
            dataset, family, panels.judge, settings.seed, need_maps, ids, reserved
        )
        tally = Tally((STRATUM,), progress)
        search = RealTestSearch(dataset, panels.model, panels.judge, allocation, tally, ())
        while test := next(search.tests(Counter([like.outcome]), looks_for_examples(groups)), None):
            if made := _episode(panels, allocation, groups, test, like.outcome):
                return made
        return None


def _groups(settings: BuildSettings, model: ModelSpec) -> list[Group]:
    """With "auto" attention decided: the study's setting, else the model's best."""
    chosen = model.methods[0] if settings.attention == "auto" else settings.attention
    return [
        replace(group, attention=chosen) if group.attention == "auto" else group
        for group in settings.group_table.values()
    ]


def _families(panels: PanelMaker, progress: Progress) -> Family:
    # Imported here, so that a server that only plays studies never loads FAISS.
    from cfvqa_core.counterfactuals.retrieval import Retriever

    retriever = Retriever(panels.model.workspace, panels.model.workers, panels.dataset, progress)
    return lambda question: [match.item for match in retriever.search(question)]


def _episode(
    panels: PanelMaker, allocation: ImageAllocation, groups: list[Group], test: Item, outcome: bool
) -> Episode | None:
    """None if objects are to be edited, and that would show on each original that the test can have."""
    options, question = allocation.options(test), test.question
    drawn = _best_to_edit(panels, options) if edits_objects(groups) else next(options)
    if not drawn:
        return None
    attention = [group.attention for group in groups if group.attention]
    first = panels.real(drawn.original, question, attention)
    episode = Episode(
        id=test.id,
        question_type=question_type(question, test.answer),
        original=first,
        examples={},
        test=panels.real(test, question),
        outcome=outcome,
        truth=test.answer,
        detected_truth=test.truth_from == "detector",
        original_correct=panels.judge.of(panels.said(first), drawn.original).holds,
    )
    unrelated = tuple(allocation.random_examples(drawn))
    original = Original(drawn.original, first, drawn.alternatives, unrelated)
    try:
        return with_examples(episode, panels, original, groups)
    except NoNaturalEdit:
        return None


def _best_to_edit(panels: PanelMaker, options: Iterator[EpisodeItems]) -> EpisodeItems | None:
    """The first whose original can lose what is asked about, or else any object."""
    tried = list(islice(options, TRIED_FOR_ANY))
    telling = (each for each in tried[:TRIED_FOR_ASKED] if panels.can_lose_asked(each.original))
    editable = (each for each in tried if panels.is_editable(each.original))
    return next(chain(telling, editable), None)


def _too_few_edits(dataset: str, made: int, size: int) -> UserError:
    return UserError(
        f"Only {made} of {size} episodes got an original in {dataset} whose edits do not show. "
        "Add photos, lower pool, or choose a group that edits boxes, such as CF-Occl."
    )


def _too_few_questions(pool: int, dataset: Dataset, possible: int, need_maps: bool) -> UserError:
    fits = possible - PRACTICE
    fix = f"Lower pool to {fits}, or add" if fits >= 2 else "Add"
    message = (
        f"A pool of {pool} and its practice need {pool + PRACTICE} tests, and {dataset.name} can give "
        f"{possible}. A test needs one agreed answer, and its question on three more images "
        f"with different answers. {fix} images for the same questions."
    )
    if need_maps:
        message += (
            f" Human attention also needs a map on the original, and {len(dataset.mapped_items())} "
            "questions have one: paint more on the Attention page, or leave that group out."
        )
    return UserError(message)


def _too_few_outcomes(
    pool: int, dataset: str, outcomes: list[bool], asked: int, teaches: bool
) -> UserError:
    size, right, wrong = pool + PRACTICE, outcomes.count(True), outcomes.count(False)
    fits, why = 2 * min(right, wrong) - PRACTICE, ""
    if teaches:
        fits, why = fits // 4 * 2, ", which leaves images for the lesson"
    fix = f"Lower pool to {fits}{why}, or add" if fits >= 2 else "Add"
    return UserError(
        f"A pool of {pool} and its practice need {size - size // 2} tests that the model "
        f"gets right and {size // 2} that it gets wrong, but {dataset} gave {right} and "
        f"{wrong} from {asked} questions. {fix} more images for the same questions."
    )
