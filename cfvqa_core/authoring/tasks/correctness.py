"""Episodes for the correctness task: will the model get another real image right?"""

from collections import Counter
from itertools import count, islice

from cfvqa_core.authoring.panels import ROUND, Studio
from cfvqa_core.authoring.tasks.real_images import Casting, Family
from cfvqa_core.base.errors import UserError
from cfvqa_core.datasets.dataset import Item
from cfvqa_core.datasets.text.answers import is_correct, vqa_accuracy
from cfvqa_core.datasets.text.questions import question_type
from cfvqa_core.models.vqa.occlusion import OCCLUSION_LOOKS
from cfvqa_core.study.episodes import PRACTICE, Episode, Episodes, Panel
from cfvqa_core.study.groups import GROUPS


def make_episodes(studio: Studio, family: Family) -> Episodes:
    groups = [GROUPS[code] for code in studio.settings.groups]
    sources = [group.attention for group in groups if group.attention]
    casting = Casting(studio.dataset, family, studio.settings.seed, "human" in sources)
    effort = (
        1
        + 2 * sum(group.examples != "none" for group in groups)
        + OCCLUSION_LOOKS * ("occlusion" in sources)
    )
    tests = _screen(studio, casting, effort)

    def episode(test: Item) -> Episode:
        cast, question = casting.cast(test), test.question
        original, boxes = studio.original(cast.original, question, sources)
        examples: dict[str, tuple[Panel, ...]] = {}
        for group in groups:
            if group.attention:
                pair = boxes[group.attention].min, boxes[group.attention].max
                examples[group.code] = tuple(
                    studio.edited(cast.original, original, box) for box in pair
                )
            elif group.examples == "alternatives":
                examples[group.code] = tuple(
                    studio.real(item, question) for item in cast.alternatives
                )
            elif group.examples == "random_images":
                examples[group.code] = tuple(
                    studio.real(i, i.question) for i in casting.random_examples(cast)
                )
            else:
                examples[group.code] = ()
        kind = question_type(question, test.answer)
        shown = studio.real(test, question)
        correct = vqa_accuracy(original.answer, cast.original.answers) >= 0.9
        return Episode(
            test.id,
            kind,
            original,
            examples,
            shown,
            tests[test],
            test.answer,
            original_correct=correct,
        )

    made = []
    for each in studio.lab.workers.map(episode, tests):
        made.append(each)
        studio.advance(effort, effort * (len(tests) - len(made)))
    practice = tuple(
        [each for each in made if each.outcome == outcome][-1] for outcome in (True, False)
    )
    return Episodes(practice, tuple(each for each in made if each not in practice))


def _screen(studio: Studio, casting: Casting, effort: int) -> dict[Item, bool]:
    """Tests and their outcomes, half of each. A question repeats only when no new one is left."""
    size = studio.settings.pool + PRACTICE
    wanted = Counter({True: size - size // 2, False: size // 2})
    outcomes: dict[Item, bool | None] = {}
    tests: dict[Item, bool] = {}

    def judge(items: list[Item]) -> dict[Item, bool | None]:
        new = [item for item in items if item not in outcomes]
        answers = (
            studio.lab.answers(studio.image(items[0]), [item.question for item in new])
            if new
            else []
        )
        return {
            item: is_correct(a.answer, item.answers) for item, a in zip(new, answers, strict=True)
        }

    for repeats in count():
        candidates, before = casting.candidates(repeats), len(tests)
        while batch := list(islice(candidates, ROUND)):
            for items, judged in zip(batch, studio.lab.workers.map(judge, batch), strict=True):
                outcomes |= judged
                for item, outcome in judged.items():
                    if outcome is None or item.id in studio.settings.dropped:
                        studio.skipped["unclear" if outcome is None else "dropped"] += 1
                        outcomes[item] = None
                    else:
                        studio.screened["all", outcome] += 1
                # The scarcer outcome has first call on the image.
                for item in sorted(
                    items, key=lambda item: studio.screened["all", bool(outcomes[item])]
                ):
                    outcome = outcomes[item]
                    if outcome is not None and wanted[outcome] and casting.take(item, repeats):
                        tests[item] = outcome
                        wanted[outcome] -= 1
                left = max(
                    studio.expected_tries("all", outcome, n) for outcome, n in wanted.items()
                )
                studio.advance(bool(judged), left + effort * size)
                if len(tests) == size:
                    return tests
        if len(tests) == before:
            break
    right = sum(tests.values())
    fits = 2 * min(right, len(tests) - right) - PRACTICE
    raise UserError(
        f"A pool of {studio.settings.pool} and its practice need {size - size // 2} tests that the model "
        f"gets right and {size // 2} that it gets wrong, but {studio.dataset.name} gave {right} and "
        f"{len(tests) - right} from {len(outcomes)} questions. "
        + (f"Lower pool to {fits}, or add" if fits >= 2 else "Add")
        + " more images for the same questions."
    )
