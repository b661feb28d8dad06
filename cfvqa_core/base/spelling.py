"""Help with a mistyped name."""

import difflib
from collections.abc import Iterable


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """The known name that `word` is a slip for or, if it is like none, all of them."""
    spelled = {name.casefold(): name for name in known}
    if close := difflib.get_close_matches(word.casefold(), spelled, 1, 0.72):
        return f"Did you mean {spelled[close[0]]!r}?"
    return f"Choose from {', '.join(spelled.values())}."
