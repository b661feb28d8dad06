"""The one error that users are meant to read, and its help with a mistyped name."""

import difflib
from collections.abc import Iterable


class UserError(Exception):
    """Says what is wrong, where, and how to fix it. Shown as it is, without a traceback."""


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """The known name that `word` is a slip for or, if it is like none, all of them."""
    spelled = {name.casefold(): name for name in known}
    if close := difflib.get_close_matches(word.casefold(), spelled, 1, 0.72):
        return f"Did you mean {spelled[close[0]]!r}?"
    return f"Choose from {', '.join(spelled.values())}."
