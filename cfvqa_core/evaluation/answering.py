"""Choose questions from a data set, ask a model, and judge what it says."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby

from PIL import Image

from cfvqa_core.base.hashes import digest
from cfvqa_core.datasets.dataset import Dataset
from cfvqa_core.datasets.images import encode
from cfvqa_core.datasets.items import Item
from cfvqa_core.datasets.text.answers import agreed, normalise
from cfvqa_core.datasets.text.questions import question_type
from cfvqa_core.evaluation.records import Question, Reply
from cfvqa_core.judging.judge import Judge
from cfvqa_core.judging.votes import vqa_accuracy
from cfvqa_core.models.vqa.answer import Answer
from cfvqa_core.models.vqa.cached import CachedModel

RARE_SHARE = 0.01  # an answer that is true more often than this is not rare by any measure


def draw_items(items: Iterable[Item], count: int, seed: int = 0) -> list[Item]:
    """Whole images in a seeded order, since a model looks once for all of an image's questions."""
    by_image = defaultdict(list)
    for item in items:
        by_image[item.photo].append(item)
    images = sorted(by_image, key=lambda image: digest(seed, image))
    return [item for image in images for item in by_image[image]][:count]


def rarities(dataset: Dataset) -> dict[str, int]:
    """Each normalised true answer's rarity, as a `Question` has it."""
    counts = Counter(normalise(item.answer) for item in dataset.items)
    levels = {answer: 2 ** math.ceil(math.log2(count)) for answer, count in counts.items()}
    most = len(dataset.items) * RARE_SHARE
    return {answer: level if level <= most else 0 for answer, level in levels.items()}


def as_questions(items: Iterable[Item], dataset: Dataset) -> tuple[Question, ...]:
    rarity = rarities(dataset)
    return tuple(
        Question(
            item.id,
            item.image,
            item.question,
            item.answer,
            question_type(item.question, item.answer),
            rarity[normalise(item.answer)],
            agreed(item.answers),
            dict(item.extra),
            item.truth_from,
            item.about,
        )
        for item in items
    )


def judged(judge: Judge, said: Answer, item: Item) -> Reply:
    score = None
    if len(item.answers) > 1:
        score = 0.0 if said.failure else vqa_accuracy(said.answer, item.answers)
    if not agreed(item.answers):
        return Reply(said.answer, said.confidence, None, score, failure=said.failure)
    verdict = judge.of(said, item)
    return Reply(
        said.answer,
        said.confidence,
        verdict.holds,
        score,
        read=verdict.read,
        sure=verdict.sure,
        judged_by=verdict.by,
        failure=verdict.failure,
    )


def ask(
    model: CachedModel, judge: Judge, dataset: Dataset, items: Sequence[Item]
) -> Iterator[Reply]:
    """A reply to each item, in order. Neighbours on one image are asked together."""

    def replies_about(together: list[Item]) -> list[Reply]:
        return list(map(partial(judged, judge), model.replies(dataset, together), together))

    batches = [list(together) for _, together in groupby(items, key=lambda item: item.image)]
    for replies in model.map(replies_about, batches):
        yield from replies


def ask_again(
    model: CachedModel, judge: Judge, dataset: Dataset, items: Sequence[Item]
) -> Iterator[Reply]:
    """A second reply to each item, and whether it gives another answer than the first."""

    def again(item: Item) -> Reply:
        (first,), (second,) = (model.replies(dataset, [item], time) for time in (0, 1))
        changed = judge.same(item.question, first, second).differs
        return Reply(
            second.answer, second.confidence, None, failure=second.failure, changed=changed
        )

    return model.map(again, items)


def ask_with_blank_image(
    model: CachedModel, judge: Judge, items: Sequence[Item], real: Sequence[Reply]
) -> Iterator[Reply]:
    """A reply to each item, in order, with plain grey in place of its image."""
    blank = encode(Image.new("RGB", (640, 480), "grey"))
    texts = list(dict.fromkeys(item.question for item in items))
    said = model.map(lambda question: model.answer(blank, question), texts)
    by_question: dict[str, Answer] = {}
    for item, seeing in zip(items, real, strict=False):
        if item.question not in by_question:
            by_question[item.question] = next(said)
        reply = judged(judge, by_question[item.question], item)
        yield replace(
            reply, changed=not judge.same(item.question, seeing.answer, reply.answer).holds
        )
