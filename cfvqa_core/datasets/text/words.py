"""What the words of an answer stand for, and how two of them are related."""

import difflib
import tomllib
from collections.abc import Iterator, Set
from functools import lru_cache
from pathlib import Path

from cfvqa_core.datasets.text.vocabulary import stem

_LISTS = tomllib.loads(Path(__file__).with_name("answer_words.toml").read_text(encoding="utf-8"))
_LONGEST_PHRASE = 3
_OPPOSITE_PREFIXES = ("un", "in", "im", "ir", "ab", "a", "non", "dis")


def _entries(row: str) -> list[str]:
    return [entry.strip() for entry in row.split(",")]


_NOT_INFLECTED = set(_entries(_LISTS["not_inflected"]))


@lru_cache(maxsize=100_000)
def _uninflected(word: str) -> str:
    """One spelling for ski, skis and skiing. The stemmer alone would also join organ and organic."""
    if word in _NOT_INFLECTED or not word.isalpha():
        return word
    singular, stemmed = word.removesuffix("s"), stem(word)
    is_inflection = singular.endswith(("ing", "ed")) or len(singular) - len(stemmed) <= 1
    return stemmed if is_inflection else singular


def _phrase(text: str) -> str:
    return " ".join(map(_uninflected, text.split()))


_FIRST_SYNONYM = {
    _phrase(entry): _phrase(_entries(row)[0]) for row in _LISTS["same"] for entry in _entries(row)
}


def _term(text: str) -> str:
    return _FIRST_SYNONYM.get(_phrase(text), _phrase(text))


def _terms(row: str) -> frozenset[str]:
    return frozenset(map(_term, _entries(row)))


FILLER, QUALIFIERS = _terms(_LISTS["filler"]), _terms(_LISTS["qualifiers"])
PLAIN_PLACES, PLACES = _terms(_LISTS["plain_places"]), _terms(_LISTS["places"])
NEGATIONS, UNITS = _terms(_LISTS["negations"]), _terms(_LISTS["units"])
COLOURS, SHADES = _terms(_LISTS["colours"]), _terms(_LISTS["shades"])
YES_NO, MANY, NOTHING = _terms("yes, no"), _term("many"), _term("nothing")
_CLOSE = [_terms(row) for row in _LISTS["close"]]
_EXCLUSIVE = [_terms(row) for row in _LISTS["exclusive"]] + [COLOURS]
_MEMBERS = {_term(kind): _terms(row) for kind, row in _LISTS["kinds"].items()}
_OPEN_KINDS = _terms(_LISTS["open"])
_KNOWN = frozenset(_FIRST_SYNONYM).union(
    FILLER,
    PLAIN_PLACES,
    PLACES,
    _MEMBERS,
    _terms(_LISTS["others"]),
    *_MEMBERS.values(),
    *_CLOSE,
    *_EXCLUSIVE,
)


def terms_in(normalised: str) -> list[str]:
    """One term for each word or set phrase, in order. Synonyms give the same term."""
    words, found = normalised.split(), []
    while words:
        lengths = range(min(_LONGEST_PHRASE, len(words)), 1, -1)
        length = next((n for n in lengths if _phrase(" ".join(words[:n])) in _KNOWN), 1)
        found.append(_term(" ".join(words[:length])))
        del words[:length]
    return found


def contradict(ours: Set[str], theirs: Set[str]) -> bool:
    """Whether both choose from one set of alternatives, such as the colours, and choose apart."""
    for alternatives in _EXCLUSIVE:
        our_choice, their_choice = ours & alternatives, theirs & alternatives
        if our_choice and their_choice and not any_close(our_choice, their_choice):
            return True
    return False


def tells_apart(term: str) -> bool:
    """Whether a word before a noun picks one of several alternatives, as left does in left lung."""
    return term in NEGATIONS | QUALIFIERS | PLACES or any(term in row for row in _EXCLUSIVE)


def any_close(ours: Set[str], theirs: Set[str]) -> bool:
    return any(
        _close(first, second) or _close(second, first) for first in ours for second in theirs
    )


def _close(first: str, second: str) -> bool:
    if first == second or any({first, second} <= row for row in _CLOSE):
        return True
    if second in _members(first):
        return True
    if any({first, second} <= row for row in _EXCLUSIVE):
        return False
    if second in _KNOWN:
        return _is_part(first, second)
    return first in _OPEN_KINDS or _is_part(first, second) or _is_misspelt(first, second)


def _members(kind: str) -> Iterator[str]:
    for member in _MEMBERS.get(kind, ()):
        yield member
        yield from _members(member)


def _is_part(part: str, whole: str) -> bool:
    """As board is of surfboard and ball of soccer ball, but not normal of abnormal."""
    if _opposed(part, whole):
        return False
    if " " in whole:
        return part in whole.split()
    return len(part) >= 4 and part.isalpha() and (whole.startswith(part) or whole.endswith(part))


def _is_misspelt(word: str, written: str) -> bool:
    if min(len(word), len(written)) < 4 or _opposed(word, written) or _opposed(written, word):
        return False
    return difflib.SequenceMatcher(None, word, written).ratio() >= 0.8


def _opposed(word: str, other: str) -> bool:
    return other.endswith(word) and other.removesuffix(word) in _OPPOSITE_PREFIXES
