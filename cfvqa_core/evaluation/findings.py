"""Find weaknesses and strengths on half of the images, and confirm them on the other half."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse, special

from cfvqa_core.base.hashes import digest
from cfvqa_core.evaluation.records import Finding, Findings, Question, Reply, Slice
from cfvqa_core.evaluation.slices import Slices, own_answer_slices

FALSE_CLAIMS = 0.04  # the chance of any false weakness, and again of any false strength
MOST_NOMINEES = 6  # of each direction, from each half
Z_TO_NOMINATE = 1.28
Z_TO_ADD = 3.0  # what a finding must still show once the stronger ones are allowed for
LEAST_QUESTIONS = 10
LEAST_IMAGES = 6
LEAST_GAP = 0.05
MUCH_THE_SAME = 0.8
WEAK, STRONG = -1, 1
# By this much in z squared, these must beat a plainer name for much the same questions.
_LESS_PLAIN = {"question-word": 4, "topic": 4, "count-at-least": 6}


class Evidence:
    """How strongly each slice's accuracy differs from the rest.

    Masks have a place for each question, and results one for each slice.
    """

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


def find_all(questions: Sequence[Question], replies: Sequence[Reply], slices: Slices) -> Findings:
    """The findings among `slices`, and then among the model's own answers."""
    found = find(questions, replies, slices)
    by_answer = find(questions, replies, own_answer_slices(replies))
    doubtful = tuple(
        answer
        for answer in by_answer.weaknesses
        if not any(_lies_within(answer, weakness) for weakness in found.weaknesses)
    )
    return replace(found, doubtful_answers=doubtful)


def find(
    questions: Sequence[Question], replies: Sequence[Reply], slices: Slices, seed: int = 0
) -> Findings:
    """Questions beyond the last reply are left out."""
    answered = {
        name: kept
        for name, rows in slices.items()
        if len(kept := [row for row in rows if row < len(replies)]) >= LEAST_QUESTIONS
    }
    if not answered:
        return Findings()
    names = list(answered)
    evidence = Evidence(questions[: len(replies)], replies, list(answered.values()), seed)
    sizes = evidence.members @ evidence.judged
    smaller_side = np.minimum(sizes, evidence.judged.sum() - sizes)
    testable = (smaller_side >= LEAST_QUESTIONS) & (evidence.image_counts >= LEAST_IMAGES)
    handicap = _handicaps(names)

    confirmed = np.zeros(len(names), bool)
    for half in (evidence.first_half, ~evidence.first_half):
        on_other_half = evidence.z(~half)
        nominated = _distinct(evidence, half, testable, handicap, Z_TO_NOMINATE, MOST_NOMINEES)
        for direction, nominees in nominated.items():
            confirmed[nominees] |= direction * on_other_half[nominees] >= _z_needed(len(nominees))

    everything = np.ones(len(replies), bool)
    kept_by_direction = _distinct(evidence, everything, confirmed, handicap, Z_TO_ADD, len(names))

    def listed(direction: int) -> tuple[Finding, ...]:
        found = (_finding(evidence, names, index) for index in kept_by_direction[direction])
        worth_knowing = (finding for finding in found if finding.gap >= LEAST_GAP)
        return tuple(sorted(worth_knowing, key=lambda finding: -finding.gap))

    return Findings(listed(WEAK), listed(STRONG), tried=int(testable.sum()))


def _z_needed(nominees: int) -> np.ndarray:
    """Bonferroni's correction over both halves' nominees, weighted towards each half's first."""
    weights = 1 / np.arange(1, nominees + 1) ** 2
    return np.asarray(-special.ndtri(FALSE_CLAIMS / 2 * weights / weights.sum()))


def _handicaps(names: Sequence[Slice]) -> np.ndarray:
    """The best of many slices of one kind looks good by chance, by about this much in z squared."""
    families = Counter((name.kind, name.column) for name in names)
    by_chance = 2 * np.log([families[name.kind, name.column] for name in names])
    return np.asarray(by_chance + [_LESS_PLAIN.get(name.kind, 0) for name in names])


def _distinct(
    evidence: Evidence,
    among: np.ndarray,
    eligible: np.ndarray,
    handicap: np.ndarray,
    least_z: float,
    most: int,
) -> dict[int, list[int]]:
    """The strongest slices of each direction, less those that stronger ones explain.

    A strength never hides a weakness: of two that mirror each other, the weakness is the one to know.
    """
    z = evidence.z(among)
    merit = z**2 - handicap + (z < 0)
    chosen: dict[int, list[int]] = {WEAK: [], STRONG: []}
    covered = {direction: np.zeros_like(among) for direction in chosen}
    adds = {direction: direction * z for direction in chosen}
    for index in (-merit).argsort(kind="stable"):
        direction = WEAK if z[index] < 0 else STRONG
        holds = adds[direction][index] >= least_z
        if not (eligible[index] and holds and len(chosen[direction]) < most):
            continue
        chosen[direction].append(int(index))
        mask = evidence.mask(index)
        for affected in {direction, STRONG}:
            covered[affected] |= mask
            # It may be this finding that explains a later one, or all so far together.
            for explained in (mask, covered[affected]):
                inside, outside = evidence.z(among & explained), evidence.z(among & ~explained)
                left = np.maximum(affected * inside, affected * outside)
                adds[affected] = np.minimum(adds[affected], left)
    return chosen


def _finding(evidence: Evidence, names: Sequence[Slice], index: int) -> Finding:
    inside = evidence.mask(index) & evidence.judged
    outside = ~inside & evidence.judged
    shared = evidence.members @ inside
    overlap = shared / (evidence.members @ evidence.judged + inside.sum() - shared)
    overlapping = np.flatnonzero(overlap >= MUCH_THE_SAME).tolist()
    alike = [names[other] for other in overlapping if other != index]
    return Finding(
        names[index],
        float(evidence.right[inside].mean()),
        float(evidence.right[outside].mean()),
        tuple(np.flatnonzero(inside).tolist()),
        tuple(alike),
    )


def _lies_within(finding: Finding, other: Finding) -> bool:
    return len(set(finding.rows) & set(other.rows)) >= MUCH_THE_SAME * len(finding.rows)
