"""Judge an answer: against another, against people's votes, and against the one before an edit."""

from collections import Counter
from collections.abc import Sequence

from cfvqa_core.datasets.text.likeness import Likeness, compare
from cfvqa_core.datasets.text.spelling import normalise, reworded

__all__ = [
    "agreed",
    "commonest",
    "differ",
    "has_changed",
    "is_correct",
    "normalise",
    "reworded",
    "same",
    "vqa_accuracy",
]


def same(first: str, second: str) -> bool:
    """Whether anybody would call these the same answer. Some pairs are neither this nor `differ`."""
    return compare(first, second) is Likeness.SAME


def differ(first: str, second: str) -> bool:
    """Whether nobody would call these the same answer."""
    return compare(first, second) is Likeness.DIFFERENT


def vqa_accuracy(answer: str, answers: Sequence[str]) -> float:
    """With ten answers: 0, 0.3, 0.6, 0.9, 1 for 0 to 4 matches. Fewer are scaled to ten.

    As in the official score, votes match by their wording. Only where none does is 2.0 taken for 2.
    """
    matches = sum(not reworded(answer, given) for given in answers)
    matches = matches or sum(normalise(answer) == normalise(given) for given in answers)
    return min(1.0, round(0.3 * matches * 10 / len(answers), 6))


def commonest(answers: Sequence[str]) -> str:
    """The answer with the most votes, as it was first written."""
    if len(answers) == 1:
        return answers[0]
    forms = [normalise(answer) for answer in answers]
    [(winner, _)] = Counter(forms).most_common(1)
    return answers[forms.index(winner)]


def agreed(answers: Sequence[str]) -> bool:
    """Whether at least eight in ten give one answer."""
    most = max(Counter(map(normalise, answers)).values())
    return most * 10 >= 8 * len(answers)


def is_correct(answer: str, answers: Sequence[str]) -> bool | None:
    """None where a person could dispute the outcome."""
    if not agreed(answers):
        return None
    if same(answer, commonest(answers)):
        return True
    if not all(differ(answer, given) for given in set(answers)):
        return None
    # A longer description can be true as well: "holding toilet brush" for "cleaning".
    longest_vote = max(map(_length, answers))
    return None if _length(answer) > max(2, longest_vote) else False


def has_changed(before: str, after: str) -> bool | None:
    """None where the wording changed and the meaning may not have."""
    if normalise(before) == normalise(after):
        return False
    return True if differ(before, after) else None


def _length(answer: str) -> int:
    return len(normalise(answer).split())
