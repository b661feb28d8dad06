"""Figures as people read them. An undefined figure is a dash."""

DASH = "\u2013"
MINUS = "\u2212"
LONGEST_LABEL = 60
RULES = {
    "unfinished": "Not finishing",
    "failed-check": "Failing a check",
    "too-fast": "Being too fast",
    "failed-understanding": "Misunderstanding the task",
}
EXCLUDED = {
    "unfinished": "for not finishing",
    "failed-check": "for failing a check",
    "too-fast": "for being too fast",
    "failed-understanding": "for misunderstanding the task",
    "by-hand": "by hand",
}
SIMULATED = (
    "Simulated responses: a script gave these by simple rules. They say nothing about people."
)


def percent(share: float | None, digits: int = 1) -> str:
    return DASH if share is None else f"{share:.{digits}%}"


def interval(low: float | None, high: float | None) -> str:
    return DASH if low is None else f"{percent(low)} to {percent(high)}"


def signed(value: float | None, digits: int = 2) -> str:
    return DASH if value is None else f"{value:+z.{digits}f}".replace("-", MINUS)


def points(difference: float | None) -> str:
    return DASH if difference is None else signed(difference * 100, 1)


def point_interval(low: float | None, high: float | None) -> str:
    return DASH if low is None else f"{points(low)} to {points(high)}"


def p_value(p: float | None) -> str:
    if p is None:
        return DASH
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def count_of(number: int, one: str, many: str = "") -> str:
    """Such as "1 person" or "1,200 people"."""
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def shortened(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= LONGEST_LABEL else f"{line[: LONGEST_LABEL - 1]}\u2026"


def quoted(text: str) -> str:
    return f"\u201c{text}\u201d"
