"""Find real images with the same question and another answer."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from cfvqa_core.base.progress import Progress, silent
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.counterfactuals.question_index import QuestionIndex
from cfvqa_core.datasets.dataset import Dataset
from cfvqa_core.datasets.images import as_shown
from cfvqa_core.datasets.items import Item
from cfvqa_core.datasets.text.answers import agreed, normalise
from cfvqa_core.datasets.text.questions import normalise_question, same_meaning
from cfvqa_core.judging.entailment import local_judge
from cfvqa_core.judging.judge import Judge
from cfvqa_core.models.vqa.answer import Answer, about_image
from cfvqa_core.models.vqa.cached import CachedModel
from cfvqa_core.models.workers import Workers

SAME_ABOVE = 0.8
NEIGHBOURS = 50


@dataclass(frozen=True)
class Match:
    item: Item
    similarity: float
    same_question: bool


class Retriever:
    def __init__(
        self, workspace: Workspace, workers: Workers, dataset: Dataset, progress: Progress = silent
    ) -> None:
        self.dataset, self.judge = dataset, local_judge(workspace, workers)
        self._index = QuestionIndex(workspace, workers, list(dataset.by_question), progress)

    def search(
        self, question: str, unlike: str | None = None, related: float | None = None
    ) -> list[Match]:
        """Items that ask the same, best first, and then others at least as similar as `related`."""
        text, matches = normalise_question(question), []
        for other, similarity in self._index.nearest(text, NEIGHBOURS):
            is_same = other == text or (similarity >= SAME_ABOVE and same_meaning(text, other))
            if is_same or (related is not None and similarity >= related):
                items = self.dataset.by_question[other]
                matches += [Match(item, round(similarity, 4), is_same) for item in items]
        return sorted(
            narrow(self.judge, matches, unlike), key=lambda match: not match.same_question
        )

    def suggestions(self, question: str) -> list[str]:
        """The data set's nearest questions, for when none is the same."""
        nearest = self._index.nearest(normalise_question(question), 3)
        return [self.dataset.by_question[text][0].question for text, _ in nearest]


def narrow(
    judge: Judge, matches: Iterable[Match], unlike: str | None, only: Collection[str] = ()
) -> list[Match]:
    """Those whose true answer is not `unlike` and, normalised, is among `only`, if given.

    An answer that may or may not mean the same as `unlike` stays. A question with none goes.
    """
    return [
        match
        for match in matches
        if (not only or normalise(match.item.answer) in only)
        and not (unlike and _could_be(judge, match.item, unlike))
    ]


def _could_be(judge: Judge, item: Item, answer: str) -> bool:
    return not item.answer or bool(judge.same(item.question, item.answer, answer).outcome)


def count_answers(matches: Iterable[Match]) -> dict[str, int]:
    """Normalised true answers, the commonest first."""
    answers = (normalise(match.item.answer) for match in matches if match.item.answer)
    return dict(Counter(answers).most_common())


def judge_matches(
    model: CachedModel, dataset: Dataset, matches: Iterable[Match], only_wrong: bool = False
) -> Iterator[tuple[Match, Answer, bool]]:
    """Each match with the model's answer and whether that is wrong, asked only when wanted."""
    judge = local_judge(model.workspace, model.workers)
    for match in matches:
        with about_image(match.item.image):
            said = model.answer(as_shown(dataset.image_path(match.item)), match.item.question)
        wrong = agreed(match.item.answers) and not judge.of(said, match.item).holds
        if wrong or not only_wrong:
            yield match, said, wrong
