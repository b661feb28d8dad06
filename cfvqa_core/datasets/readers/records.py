"""What every format of table is read into, and how a header is found among a grid's first rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from cfvqa_core.datasets.readers.cells import text_of

HEADER_WITHIN = 30  # rows
MAX_COLUMNS = 1000
Header = tuple[str, ...]
Score = Callable[[Header], int]
"""How many of the needed columns a header names."""


class Record(NamedTuple):
    """A row as its file holds it, or why it cannot be trusted."""

    where: str
    header: Header
    values: Sequence[object]
    problem: str = ""


@dataclass(frozen=True)
class Table:
    name: str
    header: Header
    records: Iterator[Record]
    """Can be read once."""
    encoding: str | None = None
    most_rows: int = 0
    """No fewer than it has, where that can be told without reading it."""


class Line(NamedTuple):
    """A row of a text file or a sheet, which may yet be a title or the header."""

    number: int
    values: Sequence[object]
    problem: str = ""


def below_header(name: str, lines: Iterator[Line], score: Score) -> Table:
    """The header may stand under a title. It is the row that names the most, else the widest."""
    first = list(islice(lines, HEADER_WITHIN))
    headers = [_as_header(line) for line in first] or [()]
    named = [score(header) for header in headers]
    if max(named) > 1:
        at = named.index(max(named))
    else:
        at = max(range(len(headers)), key=lambda row: width(headers[row]))
    rest = chain(first[at + 1 :], lines)
    return Table(name, headers[at], _records(name, headers[at], rest))


def width(header: Header) -> int:
    return sum(map(bool, header))


def _as_header(line: Line) -> Header:
    return tuple(text_of(value)[:200] for value in line.values[:MAX_COLUMNS])


def _records(name: str, header: Header, lines: Iterator[Line]) -> Iterator[Record]:
    for line in lines:
        if line.problem or _holds_data(line, header):
            problem = line.problem or _overflow(line.values, header)
            yield Record(f"{name}, line {line.number}", header, line.values, problem)


def _holds_data(line: Line, header: Header) -> bool:
    """Not a blank row, the header again, or the fence around a table copied from a chat."""
    first = next(filter(None, map(text_of, line.values)), "")
    if first in header:
        return bool(first) and _as_header(line) != header
    return first not in ("", "```", "\x1a")


def _overflow(values: Sequence[object], header: Header) -> str:
    if len(values) <= len(header) and all(header[1:]):
        return ""
    # The first column needs no name: pandas and R put row numbers there.
    for value, title in zip_longest(values[1:], header[1:]):
        if not title and text_of(value):
            return (
                "it has more cells than the header; put quotes around text that holds a separator"
            )
    return ""
