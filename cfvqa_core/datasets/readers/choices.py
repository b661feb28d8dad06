"""Multiple choice: turn an answer's letter or number into the choice's text."""

import re
from collections.abc import Iterable, Sequence
from itertools import takewhile
from string import ascii_uppercase

from cfvqa_core.base.errors import UserError
from cfvqa_core.datasets.readers.cells import present
from cfvqa_core.datasets.readers.columns import plain
from cfvqa_core.datasets.readers.records import Header
from cfvqa_core.datasets.readers.votes import listed

Choices = dict[str, str]
"""Each choice's text, by its capital letter."""
_HEADER_SERIES = [
    *([word + mark for mark in "abcdefghij"] for word in ("", "option", "opt", "choice")),
    *(
        [word + mark for mark in marks]
        for marks in ("012345678", "123456789")
        for word in ("option", "choice")
    ),
]
_LIST_HEADER = re.compile(r"(answer|multiple)?(choices|options|candidates)")
_LETTER = re.compile(r"(?:option |choice )?\(?([A-Za-z])(?:[.):]\s*(.*))?", re.DOTALL)
_SEVERAL_LETTERS = re.compile(r"[A-H]((,|;|, | | and )?[A-H])+")
_MARK_IN_QUESTION = re.compile(r"(?:^|(?<=\s))\(?([A-H])[.):]\s+")


def choice_columns(header: Header) -> list[str]:
    """The headers A, B, C…, or option 1, option 2…, in order; or else one that lists the choices."""
    titles = {plain(title): title for title in header}
    for series in _HEADER_SERIES:
        run = list(takewhile(titles.__contains__, series))
        if len(run) > 1:
            return [titles[spelt] for spelt in run]
    return [title for spelt, title in titles.items() if _LIST_HEADER.fullmatch(spelt)][:1]


def choices_of(cells: Sequence[object], question: str) -> Choices:
    """From a row's choice columns or, if they are empty, from lettered lines in its question."""
    values = listed(cells[0]) if len(cells) == 1 else list(cells)
    if len(values) == 1 and isinstance(values[0], dict):
        by_letter = {str(key).upper(): value for key, value in values[0].items()}
    else:
        by_letter = dict(zip(ascii_uppercase, values, strict=False))
    choices = {letter: _unlettered(letter, present(value)) for letter, value in by_letter.items()}
    choices = {letter: text for letter, text in choices.items() if text}
    return choices if len(choices) > 1 else _in_question(question)


def first_number(rows: Iterable[tuple[str, Choices]]) -> int | None:
    """Whether (answer, choices) rows count their choices from 0 or from 1, if that can be told."""
    numbered = [(answer, choices) for answer, choices in rows if choices and answer.isdecimal()]
    if all(answer in choices.values() for answer, choices in numbered):
        return None
    from_zero = any(int(answer) == 0 for answer, _ in numbered)
    from_one = any(int(answer) == len(choices) for answer, choices in numbered)
    return None if from_zero == from_one else int(from_one)


def chosen(answer: str, choices: Choices, first: int | None) -> str:
    """An answer that is neither a letter nor a choice's number is given back as it is."""
    if answer.isdecimal() and first is not None:
        return _text_of(ascii_uppercase[int(answer) - first :][:1], answer, choices)
    lettered = _LETTER.fullmatch(answer)
    if lettered and lettered[1].upper() in choices and not lettered[2]:
        return choices[lettered[1].upper()]
    if answer in choices.values():
        return answer
    if lettered and (not lettered[2] or lettered[2] in choices.values()):
        return lettered[2] or _text_of(lettered[1].upper(), answer, choices)
    if _SEVERAL_LETTERS.fullmatch(answer):
        raise UserError(f"The answer {answer} names several choices. Give one answer.")
    if answer.isdecimal() and int(answer) <= len(choices):
        raise UserError(
            f"The answer {answer} may count the choices from 0 or from 1. Write the choice's text."
        )
    return answer


def _text_of(letter: str, answer: str, choices: Choices) -> str:
    if letter not in choices:
        raise UserError(f"The answer is {answer}, and the row has no such choice. Correct it.")
    return choices[letter]


def _unlettered(letter: str, text: str) -> str:
    lettered = _LETTER.fullmatch(text)
    return lettered[2] if lettered and lettered[1] == letter and lettered[2] else text


def _in_question(question: str) -> Choices:
    if "B" not in question:
        return {}
    _, *parts = _MARK_IN_QUESTION.split(question)
    letters, texts = parts[::2], parts[1::2]
    if len(letters) < 2 or not ascii_uppercase.startswith("".join(letters)):
        return {}
    first_lines = (text.split("\n")[0].strip(" ,;") for text in texts)
    return dict(zip(letters, first_lines, strict=True))
