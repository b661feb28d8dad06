"""The user's own columns: which of them describe a question, and the numbers that they hold."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

import regex

MOST_CATEGORIES = 12  # a column of numbers with more values is cut into ranges
_REPLY = re.compile(r"(model)?predictions?|model(reply|answer)")
# What tables of results keep beside a reply. Each would only restate where that model was wrong.
_ABOUT_A_REPLY = re.compile(
    r"(model|prediction|reply)?(confidence|conf|probability|prob)(score)?"
    r"|(model|prediction|reply)?score|(is)?correct|hit|log|judgedby|failure"
)
_UNIT = regex.compile(r"\p{Sc}|(?<=\d) ?[^\d\s.,]\D*$")
_THOUSANDS_GAP = re.compile(r"(?<=\d)[\s'\u2019](?=\d{3}(?!\d))")
_NUMBER = r"[-+]?(?=[.,]?\d)(\d*|[1-9]\d?\d?(G\d\d)*(G\d\d\d)+)(P\d*)?([eE][-+]?\d+)?"
_WITH_POINT = re.compile(_NUMBER.replace("G", ",").replace("P", r"\."))
_WITH_COMMA = re.compile(_NUMBER.replace("G", r"\.").replace("P", ","))


class Numbers(NamedTuple):
    by_cell: dict[str, float]
    """Empty for a column of categories, and for one whose numbers cannot be put in order."""
    doubtful: str = ""
    """A cell such as 1,234, if the column's order depends on whether that is over a thousand."""


def describing(titles: Collection[str]) -> list[str]:
    """The columns that may be slices: all but a model's replies and what was said of those."""
    spelt = {title: re.sub(r"[\W_]", "", title.casefold()) for title in titles}
    if not any(map(_REPLY.fullmatch, spelt.values())):
        return list(titles)
    return [
        title
        for title, plain in spelt.items()
        if not (_REPLY.fullmatch(plain) or _ABOUT_A_REPLY.fullmatch(plain))
    ]


def numbers_in(column: Iterable[str]) -> Numbers:
    """With a decimal point or comma, any mark between thousands, and one unit such as % or €."""
    cells = dict.fromkeys(column)
    point, comma = _read(cells, _WITH_POINT, ","), _read(cells, _WITH_COMMA, ".")
    either = comma | point
    units = {"".join(_UNIT.findall(cell)).strip() for cell in either}
    # A few words such as "unknown" do not make a column of numbers text.
    if len(either) <= MOST_CATEGORIES or len(either) < 0.8 * len(cells) or len(units) > 1:
        return Numbers({})
    only_point, only_comma = len(either) > len(comma), len(either) > len(point)
    if only_point != only_comma:
        return Numbers(point if only_point else comma)
    doubtful = [cell for cell in point if cell in comma and point[cell] != comma[cell]]
    larger = {cell: max(point[cell], comma[cell], key=abs) for cell in doubtful}
    smaller = {cell: min(point[cell], comma[cell], key=abs) for cell in doubtful}
    if _in_order(either | larger) == _in_order(either | smaller):
        return Numbers(either | larger)
    # Whoever writes 950 with no decimals does not write 1,200 for 1.2.
    are_thousands = not only_point and any(_bare(cell).endswith("0") for cell in doubtful)
    return Numbers(either | larger if are_thousands else {}, doubtful[0])


def number_notes(extras: Iterable[Mapping[str, str]]) -> list[str]:
    """What the user must know of columns that could be read in two ways."""
    columns: dict[str, dict[str, None]] = defaultdict(dict)
    for extra in extras:
        for title, cell in extra.items():
            columns[title][cell] = None
    notes = []
    for title in describing(columns):
        numbers, doubtful = numbers_in(columns[title])
        if doubtful and numbers:
            notes.append(
                f"In the column {title}, {doubtful} is read as {numbers[doubtful]:.0f}. "
                "If it has decimals, give every number there its decimals and add the data set again."
            )
        elif doubtful:
            notes.append(
                f"In the column {title}, {doubtful} may have decimals or thousands, so no weakness "
                "is looked for in its ranges. Write its numbers as 1234.0 and add the data set again."
            )
    return notes


def _read(cells: Iterable[str], form: re.Pattern[str], thousands: str) -> dict[str, float]:
    numbers = {}
    for cell in cells:
        if form.fullmatch(bare := _bare(cell)):
            number = float(bare.replace(thousands, "").replace(",", "."))
            if math.isfinite(number):
                numbers[cell] = number
    return numbers


def _bare(cell: str) -> str:
    return _UNIT.sub("", _THOUSANDS_GAP.sub("", cell)).replace("\u2212", "-").strip()


def _in_order(numbers: dict[str, float]) -> list[str]:
    return sorted(numbers, key=numbers.__getitem__)
