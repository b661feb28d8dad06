"""Where a model is clearly worse or better than another on the same questions."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import special

from cfvqa_core.evaluation.records import Question, Reply, Report, Shift
from cfvqa_core.evaluation.slices import Slices

FALSE_ALARMS = 0.04  # the chance that an equal model is called worse, and again better
OVERALL_SHARE = 1 / 3  # of that chance; the slices share the rest
STILL_SHOWS = 0.01  # the p that a slice needs without the questions of those listed before it
MOST_LISTED = 5


def with_shifts(report: Report, slices: Slices) -> Report:
    """Each later model against the first, once all have replied."""
    first, *others = report.results
    find = partial(find_shifts, report.questions, first.replies)
    compared = (replace(each, shifts=find(each.replies, slices, len(others))) for each in others)
    return replace(report, results=(first, *compared))


def find_shifts(
    questions: Sequence[Question],
    first: Sequence[Reply],
    later: Sequence[Reply],
    slices: Slices,
    comparisons: int = 1,
) -> tuple[Shift, ...]:
    """The losses and then the gains, each overall first. `comparisons` share one allowance.

    If the two models are equal, each image is as likely to favour either. That is tested exactly.
    """
    gains = np.array([bool(b.correct) - bool(a.correct) for a, b in zip(first, later, strict=True)])
    counts = np.array([question.agreed for question in questions])
    _, images = np.unique([question.photo for question in questions], return_inverse=True)
    allowed = FALSE_ALARMS / comparisons
    rows = {name: np.array(each, int) for name, each in slices.items() if len(each)}
    rows = {name: each for name, each in rows.items() if counts[each].sum() < counts.sum()}
    disputed = [np.count_nonzero(np.bincount(images[each], gains[each])) for each in rows.values()]
    level = _level_for_each(allowed * (1 - OVERALL_SHARE), np.array(disputed))
    testable = [name for name, count in zip(rows, disputed, strict=True) if 0.5**count <= level]

    shifts = []
    for losses in (-gains, gains):
        if _p_value(np.bincount(images, losses)) <= allowed * OVERALL_SHARE:
            shifts.append(Shift(None, float(gains[counts].mean()), int(counts.sum())))
        chances = {
            name: _p_value(np.bincount(images[rows[name]], losses[rows[name]])) for name in testable
        }
        unexplained, listed = losses.copy(), 0
        for name in sorted(chances, key=chances.__getitem__):
            inside = rows[name][counts[rows[name]]]
            if chances[name] > level or listed == MOST_LISTED:
                break
            if _p_value(np.bincount(images[inside], unexplained[inside])) <= STILL_SHOWS:
                shifts.append(Shift(name, float(gains[inside].mean()), len(inside)))
                unexplained[inside], listed = 0, listed + 1
    return tuple(shifts)


def _level_for_each(allowed: float, disputed: np.ndarray) -> float:
    """Tarone's correction: a slice with too few disagreements ever to reach the level takes no share."""
    least = 0.5 ** disputed.astype(float)
    return next(allowed / n for n in range(1, len(least) + 2) if (least <= allowed / n).sum() <= n)


def _p_value(by_image: np.ndarray) -> float:
    """The chance of so large a sum, were each image's sign decided by a coin."""
    total = round(by_image.sum())
    if total <= 0:
        return 1.0
    sizes, counts = np.unique(abs(by_image[by_image != 0]).round().astype(int), return_counts=True)
    chances = np.ones(1)  # of each sum of the sizes that come up positive
    for size, count in zip(sizes, counts, strict=True):
        spread = np.zeros(size * count + 1)
        # From the binomial's tail, since scipy.stats takes most of a second to import.
        spread[::size] = -np.diff(special.bdtrc(np.arange(-1, count + 1), count, 0.5))
        chances = np.convolve(chances, spread)
    return float(chances[(total + len(chances) - 1) // 2 :].sum())
