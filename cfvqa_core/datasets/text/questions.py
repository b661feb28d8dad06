"""Compare questions: when two wordings ask the same thing, and what kind of thing they ask."""

import re
import unicodedata
from functools import lru_cache

import regex
import snowballstemmer

from cfvqa_core.base.errors import UserError

_COUNTING = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
fifteen sixteen seventeen eighteen nineteen twenty"""
NUMBERS = {word: str(number) for number, word in enumerate(_COUNTING.split())} | {"none": "0"}
FUNCTION_WORDS = frozenset(
    """a an the is are was were be being do does has have of in on at to for with by from and or this
    that these those it its there here you any what what's picture photo image how many""".split()
)

# Words that can stand for each other in a question.
_SAME = """
color colour | gray grey | tv television | couch sofa | bike bicycle | plane airplane aeroplane jet
| phone cellphone smartphone telephone | fridge refrigerator | donut doughnut | kid child children
| man men guy gentleman | woman women lady | person people human | kind type sort | photo picture
image photograph pic | motorcycle motorbike | road street | cup mug | hat cap | trash garbage
rubbish | big large | small little | shut closed | indoors inside | outdoors outside | fall autumn
"""

MAX_QUESTION = 20_000

_STRAIGHT_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")  # as models were trained
_LETTERS = r"[\p{L}\p{M}\p{N}\u200c\u200d]+"
_WORD = regex.compile(rf"{_LETTERS}(?:'{_LETTERS})?")
_SIGN = regex.compile(
    r"""[\p{S}%‰\#*\\]
    | (?<=\d)(?:[.,:](?=\d)|!) | \u2032 | '(?='*\()
    | (?<![\w-])-(?=\w) | [-\u2013/](?=\ ?\d)
    | (?<!\p{L}[\p{L}\p{M}]\ ?)[-\u2013/](?!\ ?\p{L}[\p{L}\p{M}])  # x-y, but not t-shirt
    """,
    regex.VERBOSE,
)
_WORD_OR_SIGN = regex.compile(rf"{_WORD.pattern} | [()\[\]{{}}'] | {_SIGN.pattern}", regex.VERBOSE)

# Phrases that only point at the picture, and so add nothing to a question about it.
_POINTING = re.compile(
    r"\b((in|on|of) (the|this|that) (photo|picture|image|photograph|pic|scene|shot)"
    r"|(can|do) you (see|count|think)|can be seen|pictured|shown|visible|seen|depicted|present)\b"
)
_FILLERS = set(
    "a an the this that these those is are am s be being do does there here any of it".split()
)
_SWAPS = {"which": "what", "whats": "what", "cannot": "not"} | NUMBERS


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    return str(snowballstemmer.stemmer("english").stemWord(word))


_CONCEPTS = {stem(word): stem(row.split()[0]) for row in _SAME.split("|") for word in row.split()}


@lru_cache(maxsize=100_000)
def concept(word: str) -> str:
    """One spelling for a lower-case word's inflections and synonyms."""
    stemmed = stem(word)
    return _CONCEPTS.get(stemmed, stemmed)


def check_question(question: str) -> str:
    if not 0 < len(question.strip()) <= MAX_QUESTION:
        raise UserError(f"Ask a question of up to {MAX_QUESTION:,} characters.")
    return tidied(question)


def tidied(question: str) -> str:
    """With straight quotes and single spaces. Lines stay, since choices stand on their own."""
    lines = (" ".join(line.split()) for line in question.translate(_STRAIGHT_QUOTES).splitlines())
    return "\n".join(lines).strip()


def normalise_question(question: str) -> str:
    """Lower-case words with their marks, and the signs and brackets of any formula."""
    text = unicodedata.normalize("NFC", question.casefold()).translate(_STRAIGHT_QUOTES)
    return " ".join((_WORD_OR_SIGN if _SIGN.search(text) else _WORD).findall(text))


def same_meaning(first: str, second: str) -> bool:
    """The guard on embedding neighbours: the words that carry meaning must match, in order.

    Embeddings rate "open" close to "closed" and "left" close to "right". No list of opposites is
    complete, so any unmatched word counts as a change.
    """
    return _gist(first) == _gist(second)


def _gist(question: str) -> tuple[bool, list[str]]:
    text = _POINTING.sub(" ", normalise_question(question)).replace("n't", " not").replace("'", " ")
    words = [concept(_SWAPS.get(word, word)) for word in text.split() if word not in _FILLERS]
    if "or" in words[1:-1]:
        at = words.index("or", 1)
        words[at - 1], words[at + 1] = sorted((words[at - 1], words[at + 1]))
    # "Is there a red bus?" and "Is the bus red?" differ in order; "Is this a cat?" only in "there".
    return text.startswith(("is there", "are there")), words


def question_type(question: str, answer: str) -> str:
    """One of count, colour, yes/no, position and other."""
    text = normalise_question(question)
    if text.startswith("how many"):
        return "count"
    if re.match(r"(what|which)\b.*\bcolou?rs?\b", text):
        return "colour"
    if answer.casefold() in ("yes", "no"):
        return "yes/no"
    if text.startswith("where") or answer.casefold() in ("left", "right"):
        return "position"
    return "other"
