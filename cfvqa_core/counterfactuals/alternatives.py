"""Find real images with the same question and another answer."""

from dataclasses import dataclass

from cfvqa_core.counterfactuals.question_index import QuestionIndex
from cfvqa_core.datasets.answers import differ
from cfvqa_core.datasets.dataset import Dataset, Item
from cfvqa_core.datasets.questions import normalise_question, same_meaning
from cfvqa_core.models.workers import Workers
from cfvqa_core.progress import Progress, silent
from cfvqa_core.workspace import Workspace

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
        self.dataset = dataset
        self._index = QuestionIndex(workspace, workers, list(dataset.by_question), progress)

    def search(
        self, question: str, unlike: str | None = None, related: float | None = None
    ) -> list[Match]:
        """Items that ask the same, best first, and then others at least as similar as `related`."""
        text, matches = normalise_question(question), []
        for other, similarity in self._index.nearest(text, NEIGHBOURS):
            same = other == text or (similarity >= SAME_ABOVE and same_meaning(text, other))
            if same or (related is not None and similarity >= related):
                items = self.dataset.by_question[other]
                matches += [Match(item, round(similarity, 4), same) for item in items]
        matches = [match for match in matches if not unlike or differ(match.item.answer, unlike)]
        return sorted(matches, key=lambda match: not match.same_question)

    def suggestions(self, question: str) -> list[str]:
        """The data set's nearest questions, for when none is the same."""
        nearest = self._index.nearest(normalise_question(question), 3)
        return [self.dataset.by_question[text][0].question for text, _ in nearest]
