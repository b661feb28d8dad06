"""Which English words mean the same, or nearly so."""

from functools import lru_cache

import snowballstemmer

_COUNTING = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
fifteen sixteen seventeen eighteen nineteen twenty"""
NUMBERS = {word: str(number) for number, word in enumerate(_COUNTING.split())} | {"none": "0"}

# Words that can stand for each other in a question.
_SAME = """
color colour | gray grey | tv television | couch sofa | bike bicycle | plane airplane aeroplane jet
| phone cellphone smartphone telephone | fridge refrigerator | donut doughnut | kid child children
| man men guy gentleman | woman women lady | person people human | kind type sort | photo picture
image photograph pic | motorcycle motorbike | road street | cup mug | hat cap | trash garbage
rubbish | big large | small little | shut closed | indoors inside | outdoors outside | fall autumn
"""
# Words close enough that one for the other is no clear mistake in an answer.
_NEAR = """
day daytime daylight afternoon noon midday morning | night nighttime evening dusk sunset dark
| ocean sea water lake river pond | beach sand shore | grass field lawn pasture meadow park
| cat kitten | dog puppy | cow cattle bull calf ox | sheep lamb ram | horse pony | bird seagull
pigeon | boat ship yacht | car taxi suv van vehicle | bus truck vehicle | train tram trolley subway
| laptop computer monitor screen | man boy male person | woman girl female person | boy girl child
baby toddler person | table visits counter | floor ground | road sidewalk pavement asphalt concrete
| house home building | store shop market | bathroom restroom toilet washroom | jacket coat | bag
purse backpack | suitcase luggage bag | racket racquet | cup glass | rock stone | wood wooden | metal
steel iron aluminum | tree forest woods | mountain hill slope | sunny clear sun | cloudy overcast
| rainy wet rain | happy smiling joy | sleeping resting laying lying relaxing | standing posing
| soccer football | wii video nintendo | remote controller | sandwich burger hamburger sub | cake
dessert pastry | lunch dinner supper | eating grazing feeding | many lot lots several numerous
| 0 no nothing nobody | yes true | no false | us usa america american | england uk britain london
| rectangle square | circle round oval circular | middle center centre | umbrella parasol
| chair seat bench stool | plate dish | wild africa savanna safari | kitchen cooking | ski snow
| wristband sweatband bracelet
"""


def _stem(word: str) -> str:
    return str(snowballstemmer.stemmer("english").stemWord(word))


_CONCEPTS = {_stem(word): _stem(row.split()[0]) for row in _SAME.split("|") for word in row.split()}


@lru_cache(maxsize=100_000)
def concept(word: str) -> str:
    """One spelling for a lower-case word's inflections and synonyms."""
    stem = _stem(word)
    return _CONCEPTS.get(stem, stem)


_NEIGHBOURS = [{concept(word) for word in row.split()} for row in _NEAR.split("|")]
_COLOURS = "red orange yellow green blue purple pink brown black white gray tan beige silver gold"
COLOURS = {concept(word) for word in _COLOURS.split()}


def related(first: str, second: str) -> bool:
    """Whether two concepts are equal, near-synonyms, or one a part of the other (surf, surfboard)."""
    short, long = sorted((first, second), key=len)
    if short == long or (len(short) >= 4 and short.isalpha() and short in long):
        return True
    return any(first in row and second in row for row in _NEIGHBOURS)
