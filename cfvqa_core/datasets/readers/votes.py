"""The answers that a cell holds: one, several between bars, a list, or a list of records."""

import sys

from cfvqa_core.base.errors import UserError
from cfvqa_core.datasets.readers.cells import present
from cfvqa_core.datasets.readers.columns import plain
from cfvqa_core.datasets.readers.literals import parsed

_KEYS = ("answer", "answers", "text", "rawanswer", "label", "value")


def listed(cell: object) -> list[object]:
    """A cell's values, of which there may be none."""
    value = parsed(cell)
    if isinstance(value, str):
        return list(value.split("|"))
    return list(value) if isinstance(value, list | tuple) else [value]


def votes_in(cell: object) -> list[str]:
    return [vote for value in listed(cell) for vote in _votes(value)]


def _votes(value: object) -> list[str]:
    if isinstance(value, dict):
        fields = {plain(str(key)): inner for key, inner in value.items()}
        key = next((key for key in _KEYS if key in fields), None)
        if key is None:
            raise UserError("A record among its answers has no field called answer. Add one.")
        # The hub turns a list of records into a record of lists.
        inner = fields[key] if isinstance(fields[key], list) else [fields[key]]
        return [vote for each in inner for vote in _votes(each)]
    if isinstance(value, list | tuple):
        raise UserError("Its answers are lists within a list. Give each question a row of its own.")
    text = present(value.decode(errors="replace") if isinstance(value, bytes) else value)
    return [sys.intern(text)] if text else []  # a million votes share a few thousand answers
