"""Word questions about a class of object in good English, the same way for every photo."""

from functools import cache
from typing import Any

_SPOKEN = {
    "tv": "TV",
    "mouse": "computer mouse",
    "remote": "remote control",
    "hair drier": "hair dryer",
}
_MASS = frozenset(
    """broccoli clothing corrosion damage debris dirt dust equipment fire food furniture garbage glare
    graffiti grass ice litter luggage mold mould mud oil paint rubbish rust sand smoke snow spalling
    text traffic trash vegetation water""".split()
)


def is_countable(label: str) -> bool:
    """A name in the plural, such as "scissors", may stand for one thing or for several."""
    return not (_is_mass(label) or _is_plural(label))


def plural(label: str) -> str:
    name = spoken(label)
    if not is_countable(label):
        return name
    *others, last = name.split()
    if "of" in others:
        return str(_english().plural_noun(name))
    return " ".join([*others, f"{last}s" if last.isupper() else _english().plural_noun(last)])


def is_there(label: str) -> str:
    name = spoken(label)
    if _is_plural(label):
        return f"Are there {name} in the picture?"
    return f"Is there {name if _is_mass(label) else _english().a(name)} in the picture?"


def how_many(label: str) -> str:
    return f"How many {plural(label)} are in the picture?"


def which_side(label: str) -> str:
    verb = "Are" if _is_plural(label) else "Is"
    return f"{verb} the {spoken(label)} on the left or the right of the picture?"


def spoken(label: str) -> str:
    """From names such as Hard_Hat. An abbreviation such as LED keeps its capitals."""
    words = label.replace("_", " ").split() or [label]
    name = " ".join(word if word.isupper() and len(word) < 5 else word.lower() for word in words)
    return _SPOKEN.get(name, name)


def _is_mass(label: str) -> bool:
    return spoken(label).split()[-1] in _MASS


def _is_plural(label: str) -> bool:
    last = spoken(label).split(" of ")[0].split()[-1]
    ends_in_s = last.endswith("s") and not last.endswith(
        ("ss", "us", "sis", "lens", "gas", "canvas")
    )
    return ends_in_s or last in ("people", "children", "men", "women", "teeth", "feet")


@cache
def _english() -> Any:
    import inflect  # it takes over a second

    return inflect.engine()
