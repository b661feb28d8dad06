"""Compare answers: VQA's normalising and accuracy, and when a difference is beyond dispute."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from cfvqa_core.datasets.text.vocabulary import COLOURS, NUMBERS, concept, related

_ARTICLES = {"a", "an", "the"}
_LINKS = set("and or of on in at to for with is are it its there".split())
_NUMBER = re.compile(r"-?\d*[.:]?\d+")
# Punctuation, unless it is a number's point, colon or minus.
_PUNCTUATION = re.compile(r"(?<![^\W\d])\.(?=\d)|(?<=\d):(?=\d)|(?<!\S)-(?=\d)|([\W_])")


@lru_cache(maxsize=100_000)
def normalise(answer: str) -> str:
    """Lower case, digits for small numbers, and no articles or punctuation outside numbers."""
    text = re.sub(r"['\u2019]|(?<=\d),(?=\d{3})", "", answer.casefold())
    text = _PUNCTUATION.sub(lambda found: " " if found[1] else found[0], text)
    words = [NUMBERS.get(word, word) for word in text.split()]
    return " ".join([word for word in words if word not in _ARTICLES] or words) or answer.strip()


def vqa_accuracy(answer: str, answers: Sequence[str]) -> float:
    """With ten answers: 0, 0.3, 0.6, 0.9, 1 for 0 to 4 matches. Fewer are scaled to ten."""
    matches = [normalise(given) for given in answers].count(normalise(answer))
    return min(1.0, round(0.3 * matches * 10 / len(answers), 6))


def agreed(answers: Sequence[str]) -> bool:
    """Whether at least eight in ten give one answer."""
    return max(Counter(map(normalise, answers)).values()) * 10 >= 8 * len(answers)


def differ(first: str, second: str) -> bool:
    """Whether nobody would call these the same answer."""
    words = [set(normalise(answer).split()) for answer in (first, second)]
    if words[0] == words[1]:
        return False
    ours, theirs = ({concept(word) for word in side - _LINKS or side} for side in words)
    numbers = {word for word in ours | theirs if _NUMBER.fullmatch(word)}
    # "Sunny" may mean yes, and "a couple" may mean 2.
    if any(bool(ours & kind) != bool(theirs & kind) for kind in (numbers, {"yes", "no"})):
        return False
    for kind in (numbers, COLOURS, {"yes", "no"}):
        if ours & kind and theirs & kind and not ours & theirs & kind:
            return True
    joined = ["".join(normalise(answer).split()) for answer in (first, second)]
    return joined[0] != joined[1] and not any(related(a, b) for a in ours for b in theirs)


def is_correct(answer: str, answers: Sequence[str]) -> bool | None:
    """None where a person could dispute the outcome."""
    if not agreed(answers):
        return None
    accuracy = vqa_accuracy(answer, answers)
    if accuracy >= 0.9:
        return True
    if accuracy > 0 or not all(differ(answer, given) for given in set(answers)):
        return None
    # A longer description can be true as well: "holding toilet brush" for "cleaning".
    length = len(normalise(answer).split())
    return None if length > max(2, *(len(normalise(given).split()) for given in answers)) else False


def has_changed(before: str, after: str) -> bool | None:
    """None where the wording changed and the meaning may not have."""
    if normalise(before) == normalise(after):
        return False
    return True if differ(before, after) else None
