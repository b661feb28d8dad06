"""Which English words mean the same in a question."""

from functools import lru_cache

import snowballstemmer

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


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    return str(snowballstemmer.stemmer("english").stemWord(word))


_CONCEPTS = {stem(word): stem(row.split()[0]) for row in _SAME.split("|") for word in row.split()}


@lru_cache(maxsize=100_000)
def concept(word: str) -> str:
    """One spelling for a lower-case word's inflections and synonyms."""
    stemmed = stem(word)
    return _CONCEPTS.get(stemmed, stemmed)
