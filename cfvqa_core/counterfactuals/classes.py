"""What is known about the detector's classes: their kinds, their plurals, and words for them."""

import re
from collections.abc import Iterable

from cfvqa_core.datasets.text.questions import concept

PERSON = "person"
CLOTHING = "clothing"
ANIMALS = set("bird cat dog horse sheep cow elephant bear zebra giraffe".split())
# Things that go with a person who touches them, since they would be left in mid-air.
CARRIED = set(
    """backpack,umbrella,handbag,tie,frisbee,skis,snowboard,sports ball,baseball bat,baseball glove,\
skateboard,surfboard,tennis racket,remote,cell phone,toothbrush,hair drier,scissors""".split(",")
)
COVERING = {"baseball glove", "umbrella"}
# Things that someone who is on them goes with, for the same reason.
RIDDEN = set(
    """horse,elephant,cow,bicycle,motorcycle,skateboard,surfboard,skis,snowboard,boat,bench,chair,\
couch""".split(",")
)
SEATS = {"bench", "chair", "couch"}
BOARDS = {"skateboard", "surfboard", "skis", "snowboard"}
SUPPORTS = RIDDEN - ANIMALS | set("suitcase toilet oven refrigerator microwave laptop car".split())
ON_A_POLE = {"stop sign", "traffic light", "parking meter", "clock", "umbrella", ""}
"""Street signs and lamps have no class."""
ON_A_LINE = {"dog", "horse", "cow", "sheep", "kite", "skis"}
"""A leash, a rein, a string or a ski pole may lead from these, and from the people with them."""

_PLURALS = {PERSON: "people", "knife": "knives", "mouse": "mice"}
_UNCHANGED = {CLOTHING, "sheep", "skis", "scissors", "broccoli"}
_FRUIT = {"banana", "apple", "orange"}
_MEALS = {"sandwich", "broccoli", "carrot", "hot dog", "pizza", "donut", "cake"}
_SPORTS = {"frisbee", "skis", "snowboard", "sports ball", "kite", "baseball bat", "baseball glove"}
_SPORTS |= {"skateboard", "surfboard", "tennis racket"}
# Words, besides its own, that point to a class.
_POINT_TO = {
    "man woman boy girl kid baby player he she his her they who batter skier surfer rider": {
        PERSON
    },
    "animal pet": ANIMALS,
    "vehicle transportation": {"bicycle", "car", "motorcycle", "airplane", "bus", "train", "truck"},
    "food meal eat": _FRUIT | _MEALS,
    "fruit": _FRUIT,
    "vegetable": {"broccoli", "carrot"},
    "drink beverage beer wine coffee": {"bottle", "cup", "wine glass"},
    "sport game hold carry": _SPORTS | CARRIED - {"tie"},
    "bag luggage purse": {"backpack", "handbag", "suitcase"},
    "utensil": {"fork", "knife", "spoon"},
    "computer": {"laptop", "keyboard", "tv"},
    "bike": {"motorcycle"},
    "time": {"clock"},
    "flower": {"vase", "potted plant"},
    "wii controller": {"remote"},
    "surf": {"surfboard"},
    "buses": {"bus"},
    "knives": {"knife"},
    "kitten": {"cat"},
    "puppy": {"dog"},
    "bathroom": {"toilet", "sink"},
    "kitchen appliance": {"oven", "refrigerator", "microwave", "sink"},
}
_AFTER_A_NOUN = (
    "is|are|does|do|has|have|on|in|at|of|to|by|with|that|which|who|near|next|behind|under|above|"
    "beside|closest|being|wearing|holding|sitting|standing|hanging|lying|riding|painted|worn"
)


def concepts(text: str) -> set[str]:
    return {concept(word) for word in re.findall(r"[a-z]+", text.casefold())}


def is_mentioned(label: str, said: set[str]) -> bool:
    """Whether any of the concepts `said` points to the class."""
    words = [label, *(words for words, classes in _POINT_TO.items() if label in classes)]
    return bool(concepts(" ".join(words)) & said)


def asked_about(labels: Iterable[str], said: set[str]) -> str:
    """The class that is spoken of, if any: a thing before a person, and best by its own name."""
    spoken_of = (label for label in labels if is_mentioned(label, said))
    return min(
        spoken_of, key=lambda label: (label == PERSON, not concepts(label) & said), default=""
    )


def coloured_thing(question: str) -> set[str]:
    """The concept whose colour is asked for: "shirt" in "What color is the man's shirt?"."""
    text = question.casefold()
    found = re.search(
        rf"colou?rs? (?:(?:is|are|was|were|of) )?(.+?)(?: (?:{_AFTER_A_NOUN})\b|[?,]|$)", text
    )
    found = found or re.search(r"what (?:is|are) (.+?)(?:'s)? colou?r", text)
    return concepts(found[1].split()[-1]) if found and found[1].strip() else set()


def name_of(labels: Iterable[str]) -> str:
    """Such as "dog", "people" or "dog and frisbees". Nothing unless there are labels, and each is known."""
    labels = list(labels)
    if not (labels and all(labels)):
        return ""
    names = [_plural(label) if labels.count(label) > 1 else label for label in labels]
    *others, last = dict.fromkeys(names)
    return f"{', '.join(others)} and {last}" if others else last


def labels_in(name: str) -> tuple[str, ...]:
    """The reverse of `name_of`, for what was stored as a name. A plural is taken for two."""
    singulars = {plural: label for label, plural in _PLURALS.items()}
    labels: list[str] = []
    for each in filter(None, re.split(", | and ", name)):
        label = singulars.get(each) or re.sub("(?<=bus|ass|.ch|.sh)es$|(?<![su])s$", "", each)
        labels += [each] if each in _UNCHANGED or each == label else [label, label]
    return tuple(labels)


def _plural(label: str) -> str:
    if label in _UNCHANGED:
        return label
    return _PLURALS.get(label) or label + ("es" if label.endswith(("s", "ch", "sh")) else "s")
