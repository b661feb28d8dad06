"""How long a function or an endpoint may take."""

import os

from cfvqa_core.base.errors import UserError

VARIABLE = "CFVQA_MODEL_TIMEOUT"
DEFAULT_SECONDS = 120
MOST_SECONDS = 86_400
LOADING_FACTOR = 5
HOW_TO_RAISE = f"If it is only slow, set {VARIABLE} to the seconds that an answer may take."


def seconds_an_answer() -> float:
    given = os.environ.get(VARIABLE) or DEFAULT_SECONDS
    try:
        if 0 < float(given) <= MOST_SECONDS:
            return float(given)
    except ValueError:
        pass
    raise UserError(
        f"{VARIABLE} is {given!r}. Set it to a number of seconds, up to {MOST_SECONDS}."
    )
