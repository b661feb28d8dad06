"""How strongly each slice's accuracy differs from the rest, as a z score."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse, special

from cfvqa_core.base.hashes import digest
from cfvqa_core.evaluation.records import Question, Reply


class Evidence:
    """Slices against outcomes. Masks have a place for each question, and results for each slice."""

    def __init__(
        self,
        questions: Sequence[Question],
        replies: Sequence[Reply],
        slices: Sequence[Sequence[int]],
        seed: int,
    ) -> None:
        self.right = np.array([reply.correct is True for reply in replies])
        self.judged = np.array([reply.correct is not None for reply in replies])
        names = sorted({q.photo for q in questions}, key=lambda name: digest("half", seed, name))
        numbers = {name: number for number, name in enumerate(names)}
        images = np.array([numbers[question.photo] for question in questions])
        self.first_half = images % 2 == 0
        self.members = _matrix(slices, len(questions))
        on_image = _matrix(images[:, None], len(names)).multiply(self.judged[:, None]).tocsr()
        by_image = self.members @ on_image
        self.image_counts = np.asarray((by_image > 0).sum(axis=1))
        self._inflation = self._design_effects(by_image, on_image)

    def mask(self, index: int) -> np.ndarray:
        return np.asarray(self.members[[index]].toarray()[0] > 0)

    def z(self, among: np.ndarray) -> np.ndarray:
        """Negative where a slice does worse than the rest of the questions `among`.

        It is the signed root of the G test on each two-by-two table, with a continuity correction.
        """
        among = among & self.judged
        total, total_right = among.sum(), (among & self.right).sum()
        size, right = self.members @ among, self.members @ (among & self.right)
        accuracy = total_right / max(total, 1)
        excess = right - size * accuracy
        excess = np.sign(excess) * (abs(excess) - self._inflation / 2).clip(0)
        deviance = np.zeros(len(size))
        for count, shift in ((size, excess), (total - size, -excess)):
            for expected, more in ((count * accuracy, shift), (count * (1 - accuracy), -shift)):
                deviance += 2 * special.rel_entr((expected + more).clip(0), expected)
        return np.asarray(np.sign(excess) * np.sqrt(deviance.clip(0) / self._inflation))

    def _design_effects(self, by_image: sparse.csr_array, on_image: sparse.csr_array) -> np.ndarray:
        """By how much questions that share an image multiply the variance of each slice's gap.

        A slice's own gap is taken out first: a fault on some photos is no sign of chance between photos.
        """
        sizes, total = on_image.sum(axis=0), max(self.judged.sum(), 1)
        residuals = (self.right - self.right.sum() / total) * self.judged
        share = by_image.sum(axis=1) / total
        spread = (
            by_image.power(2).sum(axis=1)
            - 2 * share * (by_image @ sizes)
            + share**2 * (sizes @ sizes)
        )
        if_independent = (total * share * (1 - share)).clip(1e-9)
        gap, sums = self.members @ residuals / if_independent, residuals @ on_image
        squares = residuals @ residuals - gap**2 * if_independent
        along_slice = by_image @ sums - share * (sizes @ sums)
        products = sums @ sums - 2 * gap * along_slice + gap**2 * spread - squares
        most = (sizes * (sizes - 1)).sum() * squares / total
        correlation = (products / most.clip(1e-9)).clip(0, 1)
        return np.asarray(1 + correlation * (spread / if_independent - 1).clip(0))


def _matrix(rows: Sequence[Sequence[int]] | np.ndarray, width: int) -> sparse.csr_array:
    """Ones in the given columns of each row."""
    starts = np.cumsum([0, *map(len, rows)])
    return sparse.csr_array(
        (np.ones(starts[-1]), np.concatenate(rows), starts), shape=(len(rows), width)
    )
