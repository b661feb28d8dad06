"""A multiple-choice question: its choices are part of its text, so whoever is asked sees them."""

import re
from collections.abc import Mapping
from functools import lru_cache
from string import ascii_uppercase

Choices = Mapping[str, str]
"""Each choice's text, by its capital letter."""

# Tried in turn: a choice's own text may hold "B." or "(b)", but seldom at the start of a line.
_OWN_LINES = r"^[ \t]*(?:[-*] )?[(\uff08]?{letter}(?:[.):\uff0e\uff09\uff1a\u3001]|[ \t]+-)[ \t]*"
_LAYOUTS = (
    _OWN_LINES,
    r"(?:^|(?<=[\s:?,;]))\({letter}\)\s*",
    r"\uff08{letter}\uff09\s*",
    r"(?:^|(?<=\s)){letter}\)\s*",
    r"(?:^|(?<=\s))(?-i:{letter})[.:]\s+",
)
_SECOND_LETTER = re.compile(r"\bB(?:[.):\uff0e\uff09\uff1a\u3001]|[ \t]+-)", re.IGNORECASE)
_HEADING = re.compile(r"\b(?:options|choices)\s*:?\s*$", re.IGNORECASE)
# Within a line, a choice is followed by the sentence that it is part of.
_RUN_ON = re.compile(r"(?: ?[,;|?]|,? or|[.?] (?:Answer|Please|Choose|Select|Give|Reply)\b.*)$")


def with_choices(question: str, choices: Choices) -> str:
    """The question, and then a lettered line for each choice."""
    lines = (f"{letter}. {' '.join(text.split())}" for letter, text in choices.items())
    return "\n".join([question, *lines])


@lru_cache(maxsize=10_000)
def split_choices(question: str) -> tuple[str, Choices]:
    """What is asked, and its choices: lettered lines, or "(a) open (b) shut" within a line."""
    for layout in _LAYOUTS if _SECOND_LETTER.search(question) else ():
        if len(marks := _marks(question, layout)) > 1:
            last_line = question.find("\n", marks[-1].end())
            ends = [mark.start() for mark in marks[1:]] + [last_line if last_line > 0 else None]
            spans = (question[mark.end() : end] for mark, end in zip(marks, ends, strict=True))
            texts = [" ".join(span.split()) for span in spans]
            if layout != _OWN_LINES:
                texts = [_RUN_ON.sub("", text) for text in texts]
            choices = dict(zip(ascii_uppercase, texts, strict=False))
            if all(choices.values()):
                return _HEADING.sub("", question[: marks[0].start()]).strip(), choices
    return question, {}


def _marks(question: str, layout: str) -> list[re.Match[str]]:
    """The longest run of A, B, C… in order. Of equal runs, the last: a question may have parts."""

    def pattern(letter: str) -> re.Pattern[str]:
        return re.compile(layout.format(letter=letter), re.IGNORECASE | re.MULTILINE)

    best: list[re.Match[str]] = []
    starts = list(pattern("A").finditer(question))
    for start, following in zip(starts, [*starts[1:], None], strict=False):
        run, end = [start], following.start() if following else len(question)
        for letter in ascii_uppercase[1:]:
            if not (mark := pattern(letter).search(question, run[-1].end(), end)):
                break
            run.append(mark)
        best = max(run, best, key=len)
    return best
