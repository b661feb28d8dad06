"""The order in which edits are tried as tests."""

from collections.abc import Collection, Iterable
from itertools import islice
from typing import NamedTuple

from cfvqa_core.base.hashes import digest
from cfvqa_core.datasets.dataset import Item
from cfvqa_core.datasets.text.questions import normalise_question
from cfvqa_core.study.episodes import BOXES


class Candidate(NamedTuple):
    """The rank is drawn before any outcome is known, so that the examples are not selected too."""

    item: Item
    rank: str

    @property
    def episode_id(self) -> str:
        return digest(self.item.id, self.rank, length=12)


class EditQueue:
    """Every unedited item with every rank of region, in seeded order."""

    def __init__(self, items: Iterable[Item], seed: int) -> None:
        candidates = [
            Candidate(item, rank) for item in items if not item.is_edited for rank in BOXES
        ]
        candidates.sort(key=lambda each: digest(seed, each.item.id, each.rank))
        self._untried = dict.fromkeys(candidates)
        self.repeating = False
        """Whether new questions have run out."""

    def take(
        self,
        size: int,
        ranks: Collection[str],
        used_images: Collection[str],
        asked: Collection[str],
    ) -> list[Candidate]:
        """The next of these ranks on unused images: of new, distinct questions while there are any."""

        def fitting() -> Iterable[Candidate]:
            return (
                each
                for each in self._untried
                if each.rank in ranks and each.item.image not in used_images
            )

        batch = [] if self.repeating else _of_new_questions(fitting(), asked, size)
        if not batch:
            self.repeating = True
            batch = list(islice(fitting(), size))
        for each in batch:
            del self._untried[each]
        return batch


def _of_new_questions(
    candidates: Iterable[Candidate], asked: Collection[str], size: int
) -> list[Candidate]:
    by_question: dict[str, Candidate] = {}
    for each in candidates:
        if (question := normalise_question(each.item.question)) not in asked:
            by_question.setdefault(question, each)
            if len(by_question) == size:
                break
    return list(by_question.values())
