"""VQA accuracy: the part marks that papers quote, by the rule of VQA's own evaluation."""

import re
from collections.abc import Sequence
from functools import lru_cache

from cfvqa_core.judging.replies import said

_MARKS = ';/[]"{}()=+\\_-><@`,?!'
_NUMBERS = "zero one two three four five six seven eight nine ten".split()
_DIGITS = {word: str(number) for number, word in enumerate(_NUMBERS)} | {"none": "0"}


def vqa_accuracy(reply: str, votes: Sequence[str]) -> float:
    """With ten votes: 0, 0.3, 0.6, 0.9 and 1 for 0 to 4 that match. Other counts are scaled to ten."""
    wording = _official_wording(said(reply))
    matches = sum(_official_wording(vote) == wording for vote in votes) if said(reply) else 0
    return min(1.0, round(0.3 * matches * 10 / len(votes), 6))


@lru_cache(maxsize=100_000)
def _official_wording(answer: str) -> str:
    """Dropping apostrophes does what its list of contractions does. A spreadsheet's 2.0 is 2."""
    text = answer = re.sub(r"^(\d+)\.0$", r"\1", answer.strip().lower())
    for mark in _MARKS:
        joins = f"{mark} " in answer or f" {mark}" in answer or re.search(r"\d,\d", answer)
        text = text.replace(mark, "" if joins else " ")
    words = re.sub(r"\.(?!\d)|'", "", text).split()
    return " ".join(_DIGITS.get(word, word) for word in words if word not in ("a", "an", "the"))
