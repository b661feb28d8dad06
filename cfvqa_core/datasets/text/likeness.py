"""Whether two answers are surely the same, surely different, or too close to call."""

import re
from enum import Enum
from fractions import Fraction
from functools import lru_cache

from cfvqa_core.datasets.text import words
from cfvqa_core.datasets.text.spelling import normalise

_QUANTITY = re.compile(r"-?\d{1,30}(\.\d{1,30}|/[1-9]\d{0,8}|(:\d+)+)?")
_ORDINAL = re.compile(r"(?<=\d)(st|nd|rd|th)\b")


class Likeness(Enum):
    SAME = "same"
    CLOSE = "too close to call"
    DIFFERENT = "different"


SAME, CLOSE, DIFFERENT = Likeness


@lru_cache(maxsize=100_000)
def compare(first: str, second: str) -> Likeness:
    first, second = (_ORDINAL.sub("", normalise(answer)) for answer in (first, second))
    if _joined(first) == _joined(second):
        return SAME
    ours, theirs = words.terms_in(first), words.terms_in(second)
    if ours == theirs:
        return SAME
    if not (ours and theirs):
        return CLOSE
    return _by_yes_or_no(ours, theirs) or _by_quantity(ours, theirs) or _by_words(ours, theirs)


def _joined(text: str) -> str:
    """Without the spaces between letters: hot dog is hotdog, but 1 2 is not 12."""
    return re.sub(r"(?<!\d) | (?!\d)", "", text)


def _by_yes_or_no(ours: list[str], theirs: list[str]) -> Likeness | None:
    short, long = sorted((ours, theirs), key=len)
    if len(short) > 1 or not words.YES_NO & {*short, *(long if len(long) == 1 else ())}:
        return None
    if not words.YES_NO.issuperset((short[0], long[0])):
        return CLOSE  # "sunny" may mean yes
    if short[0] != long[0]:
        return DIFFERENT
    return CLOSE if words.YES_NO.issubset(long) else SAME


def _by_quantity(ours: list[str], theirs: list[str]) -> Likeness | None:
    (our_numbers, our_words), (their_numbers, their_words) = _split(ours), _split(theirs)
    if not (our_numbers or their_numbers):
        return None
    if not (our_numbers and their_numbers):
        return _number_against_words(*((ours, theirs) if our_numbers else (theirs, ours)))
    qualified = words.QUALIFIERS & (set(our_words) ^ set(their_words))
    if our_numbers == their_numbers:
        if our_words and their_words:
            return _by_words(our_words, their_words)
        return CLOSE if qualified else SAME
    if qualified or _may_be_one_time(ours, theirs):
        return CLOSE
    if set(our_numbers) & set(their_numbers):
        return CLOSE  # 3 and "3 or 4"
    if (
        our_words
        and their_words
        and words.UNITS.issuperset(units := {our_words[0], their_words[0]})
    ):
        return DIFFERENT if len(units) == 1 else CLOSE  # 1 hour and 60 minutes
    return DIFFERENT


def _number_against_words(numbered: list[str], worded: list[str]) -> Likeness:
    if numbered == ["0"] and worded == [words.NOTHING]:
        return SAME
    if numbered in (["0"], ["1"], ["2"]) and worded == [words.MANY]:
        return DIFFERENT
    # "A couple" may mean 2, and "afternoon" 3:00.
    return DIFFERENT if words.contradict(set(numbered), set(worded)) else CLOSE


def _split(terms: list[str]) -> tuple[list[Fraction | str], list[str]]:
    """The numbers and times, and the other words that mean something."""
    quantities = [term for term in terms if _QUANTITY.fullmatch(term)]
    values = [term if ":" in term else Fraction(term) for term in quantities]
    return values, [term for term in terms if term not in quantities and term not in words.FILLER]


def _may_be_one_time(ours: list[str], theirs: list[str]) -> bool:
    """Whether one is a time that the other may spell otherwise: 1030, 10.30, 10 30, or no seconds."""
    for timed, other in ((ours, theirs), (theirs, ours)):
        written = " ".join(term for term in other if _QUANTITY.fullmatch(term))
        for time in filter(re.compile(r"\d+:\d\d(:\d\d)?").fullmatch, timed):
            hour, minutes, *_ = time.split(":")
            spellings = [f"{hour}{mark}{minutes}" for mark in ("", ".", " ", ":")]
            if written in map(normalise, spellings):
                return True
    return False


def _by_words(our_terms: list[str], their_terms: list[str]) -> Likeness:
    ours, theirs = _meaningful(our_terms), _meaningful(their_terms)
    our_own, their_own = set(ours) - set(theirs), set(theirs) - set(ours)
    shared = set(ours) & set(theirs)
    if not (our_own or their_own):
        return _by_order(our_terms, their_terms)
    if bool(our_own & words.NEGATIONS) != bool(their_own & words.NEGATIONS):
        # "Not happy" is not "happy", and may be "sad".
        return DIFFERENT if our_own | their_own <= words.NEGATIONS else CLOSE
    if words.contradict(set(our_terms) - shared, set(their_terms) - shared):
        return DIFFERENT
    if shared and shared <= words.COLOURS and len(extra := our_own | their_own) == 1:
        return SAME if extra <= words.SHADES else CLOSE
    if shared and our_own | their_own <= words.PLACES:
        both_placed = all(_places(terms) for terms in (our_terms, their_terms))
        return DIFFERENT if both_placed else CLOSE
    if not (our_own and their_own):
        short, long = (ours, their_terms) if their_own else (theirs, our_terms)
        return SAME if _only_elaborates(short, long) else CLOSE
    if words.any_close(our_own, their_own):
        return CLOSE
    # A wooden table can be a dining table, but a tennis ball is no tennis racket.
    in_both = set(our_terms) & set(their_terms)  # with filler, which can be a whole answer
    return CLOSE if {ours[-1], theirs[-1]} & in_both else DIFFERENT


def _only_elaborates(short: list[str], long: list[str]) -> bool:
    """As "cocker spaniel" does "spaniel", and "skiing on a hill" "skiing". A list says more."""
    if {"and", "or"} & set(long) or words.COLOURS & set(short):
        return False
    if long[: len(short)] == short and long[len(short)] in words.PLAIN_PLACES:
        return True
    first, *rest = _meaningful(long)
    return rest == short and not words.tells_apart(first)


def _meaningful(terms: list[str]) -> list[str]:
    unfilled = [term for term in terms if term not in words.FILLER] or terms
    return [term for term in unfilled if term not in words.PLAIN_PLACES] or unfilled


def _places(terms: list[str]) -> set[str]:
    return set(terms) & (words.PLACES | words.PLAIN_PLACES)


def _by_order(ours: list[str], theirs: list[str]) -> Likeness:
    """Of answers with the same meaningful words. Only a list can be in any order."""
    our_places, their_places = _places(ours), _places(theirs)
    if our_places and their_places and our_places != their_places:
        return CLOSE  # in the box, on the box
    if _meaningful(ours) == _meaningful(theirs):
        return SAME
    is_list = "and" in ours + theirs or words.COLOURS.issuperset(ours)
    return SAME if is_list and not (our_places or their_places) else CLOSE
