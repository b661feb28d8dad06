"""Which of a table's headers is which column."""

import re
from collections.abc import Collection, Mapping, Sequence

from cfvqa_core.base.errors import UserError
from cfvqa_core.datasets.readers.records import Header

Columns = Mapping[str, str | Sequence[str]]
"""Each column's name, and patterns for its other headers, in lower case without spaces or marks.

A header that is the name itself goes first, and then each pattern in turn.
"""
Found = dict[str, list[str]]
"""The headers that each column goes by in one table."""


class UnclearColumns(UserError):
    """A needed column is missing, or several headers could be it."""


def plain(header: str) -> str:
    return re.sub(r"[\W_]", "", header.casefold())


def find_columns(header: Header, columns: Columns) -> Found:
    found: Found = {}
    free = [(title, plain(title)) for title in header]
    for name, others in columns.items():
        for pattern in (rf"{name}s?\d*", *([others] if isinstance(others, str) else others)):
            if titles := [title for title, spelt in free if re.fullmatch(pattern, spelt)]:
                found[name] = titles
                free = [(title, spelt) for title, spelt in free if title not in titles]
                break
    return found


def check_present(table: str, header: Header, found: Found, required: Sequence[str]) -> None:
    if missing := [name for name in required if not found.get(name)]:
        titles = ", ".join(repr(title[:30]) for title in header[:12] if title)
        has = f" Its header has {titles}." if titles else ""
        raise UnclearColumns(
            f"{table} has no column for: {', '.join(missing)}.{has} "
            f"It needs a header row that names {', '.join(required)}."
        )


def check_single(table: str, found: Found, repeatable: Collection[str] = ()) -> None:
    """A repeatable column may be numbered, as answer1 and answer2 are."""
    for name, titles in found.items():
        kinds = {re.sub(r"s?\d*$", "", plain(title)) for title in titles}
        if len(titles) > 1 and not (name in repeatable and len(kinds) == 1):
            both = " and ".join(map(repr, titles[:4]))
            raise UnclearColumns(f"{table}: {both} could each be the {name} column. Rename one.")
