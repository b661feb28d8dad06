"""What following a lesson scores on real photos: `python benchmarks/lessons.py DATASET`.

For each seed, a pool is screened as a build screens it, and a lesson is learnt on the images that
screening never reached: once as it ships, and once with no answer counted as rare.
"""

import argparse
from collections import Counter
from statistics import fmean
from unittest import mock

from cfvqa_core.authoring.references import lesson_score, observer_score
from cfvqa_core.authoring.tasks.real_tests import STRATUM, ImageAllocation, RealTestSearch
from cfvqa_core.authoring.tasks.task import Tally
from cfvqa_core.base.progress import silent
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.counterfactuals.retrieval import Retriever
from cfvqa_core.datasets.dataset import open_dataset
from cfvqa_core.datasets.images import as_shown
from cfvqa_core.evaluation import answering
from cfvqa_core.evaluation.lessons import learn_lesson
from cfvqa_core.models.vqa.cached import CachedModel
from cfvqa_core.models.vqa.catalogue import describe_model
from cfvqa_core.models.vqa.kinds import DEFAULT_MODEL
from cfvqa_core.models.workers import start_workers
from cfvqa_core.study.episodes import Episode, Panel, image_name


def screen(model, dataset, retriever, usable, size, seed):
    """A balanced pool with only its tests filled in, their items, and the items on unscreened images."""

    def family(question):
        return [match.item for match in retriever.search(question)]

    tally = Tally((STRATUM,), silent)
    allocation = ImageAllocation(
        dataset, family, retriever.judge, seed, False, [item.id for item in usable]
    )
    search = RealTestSearch(dataset, model, retriever.judge, allocation, tally, dropped=())
    tests, pool = (
        {
            item.id: item
            for item in search.tests(Counter({True: size - size // 2, False: size // 2}), 0)
        },
        [],
    )
    for item in tests.values():
        name = image_name(as_shown(dataset.image_path(item)))
        test = Panel(name, item.question, "", None, item.image)
        pool.append(Episode(item.id, "", test, {}, test, search.outcomes[item], item.answer))
    return pool, tests, [item for item in usable if item.image not in tally.images]


def describe(lesson):
    cards = [
        f"{card.rule.kind} {card.rule.value}".strip() + "-+"[card.expect] for card in lesson.cards
    ]
    return f"{', '.join(cards)}; otherwise {'-+'[lesson.otherwise]}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--pool", type=int, default=40)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(5))
    parser.add_argument("--questions", type=int, help="Ask only those of a report of this size.")
    given = parser.parse_args()
    workspace = Workspace.find()
    dataset, scores = open_dataset(workspace, given.dataset), []
    usable = answering.draw_items(dataset.items, given.questions or len(dataset.items))
    with start_workers() as workers:
        model = CachedModel(workspace, workers, describe_model(given.model))
        retriever = Retriever(workspace, workers, dataset)
        for seed in given.seeds:
            pool, tests, unscreened = screen(model, dataset, retriever, usable, given.pool, seed)
            lesson, _ = learn_lesson(model, retriever.judge, dataset, unscreened, tests, seed)
            with mock.patch.object(answering, "RARE_SHARE", 0):
                without, _ = learn_lesson(model, retriever.judge, dataset, unscreened, tests, seed)
            alone = observer_score(pool, answering.rarities(dataset))
            # With no cards there is only guessing.
            scores.append([lesson_score(pool, each) or 0.5 for each in (lesson, without)] + [alone])
            print(f"seed {seed}, pool of {len(pool)}, test alone {alone:.1%}")
            print(f"  lesson          {scores[-1][0]:.1%}  {describe(lesson)}")
            print(f"  without rarity  {scores[-1][1]:.1%}  {describe(without)}", flush=True)
    means = [fmean(column) for column in zip(*scores, strict=True)]
    print("mean: lesson {:.1%}, without rarity {:.1%}, test alone {:.1%}".format(*means))


if __name__ == "__main__":
    main()
