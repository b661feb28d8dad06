"""A row's true answers: votes or accepted answers, and the choices that a letter stands for."""

import re
import sys
from collections.abc import Iterable, Sequence
from string import ascii_uppercase
from typing import Literal

from cfvqa_core.base.errors import UserError
from cfvqa_core.datasets.readers.cells import listed, parsed, present, text_of
from cfvqa_core.datasets.readers.columns import plain
from cfvqa_core.datasets.text.answers import normalise
from cfvqa_core.datasets.text.choices import Choices, split_choices, with_choices
from cfvqa_core.datasets.text.questions import tidied

AnswerKind = Literal["votes", "accepted"]
"""What several answers to one question are: people's opinions, or answers that are each right."""

_KEYS = ("answer", "answers", "text", "rawanswer", "label", "value")
_BOUND = r"(?:[-+\u2212\d\s./*^{}\\∞π√]|inf(?:ty|inity)?|pi|sqrt|frac|[a-z](?![a-z]))++"
_INTERVAL = re.compile(rf"[\[(]({_BOUND}),({_BOUND})[\])](\s*(\u222a|U|or|\\cup)\s*[\[(].*)?")
_LETTER = re.compile(
    r"(?:(?:the )?(?:correct )?answer(?: is:?|:) )?(?:option |choice )?\(?([a-z])(?:[.):]+\s*(.*))?",
    re.DOTALL | re.IGNORECASE,
)
_SEVERAL_LETTERS = re.compile(r"[A-Z]((,|;|, | | and )?[A-Z])+")


def read_answers(cells: Sequence[object], kind: AnswerKind | None) -> tuple[list[str], bool]:
    """The answers in a row's answer columns, and whether each of them is right."""
    if kind is None and len(cells) == 1 and _is_interval(cells[0]):
        return [text_of(cells[0])], False
    answers = [answer for cell in cells for value in listed(cell) for answer in _texts(value)]
    if kind:
        return answers, kind == "accepted"
    if len(cells) != 1 or not 1 < len(answers) == len(set(answers)):
        return answers, False
    are_opposites = {"yes", "no"} <= set(map(str.casefold, answers))
    return answers, not (isinstance(parsed(cells[0]), str) or are_opposites)


def _is_interval(cell: object) -> bool:
    found = isinstance(cell, str) and _INTERVAL.fullmatch(cell.strip())
    return bool(found and found[1].strip() != found[2].strip())


def _texts(value: object) -> list[str]:
    if isinstance(value, dict):
        fields = {plain(str(key)): inner for key, inner in value.items()}
        key = next((key for key in _KEYS if key in fields), None)
        if key is None:
            raise UserError("A record among its answers has no field called answer. Add one.")
        # The hub turns a list of records into a record of lists.
        inner = fields[key] if isinstance(fields[key], list) else [fields[key]]
        return [text for each in inner for text in _texts(each)]
    if isinstance(value, list | tuple):
        raise UserError("Its answers are lists within a list. Give each question a row of its own.")
    text = present(value.decode(errors="replace") if isinstance(value, bytes) else value)
    return [sys.intern(text)] if text else []  # a million votes share a few thousand answers


def read_choices(cells: Sequence[object]) -> Choices:
    """From a row's columns of choices, or from its one cell that lists them."""
    values = _in_one_cell(cells[0]) if len(cells) == 1 else list(cells)
    if len(cells) > 1:
        while values and not present(values[-1]):  # a row with fewer choices than the table
            values.pop()
    if len(values) > len(ascii_uppercase):
        raise UserError(f"It has {len(values)} choices, and a question can have 26.")
    choices = {
        letter: _unlettered(letter, " ".join(tidied(text_of(value)).split()))
        for letter, value in zip(ascii_uppercase, values, strict=False)
        if present(value) or (isinstance(value, str) and value.strip())  # NA can be a choice
    }
    return choices if len(choices) > 1 else {}


def _in_one_cell(cell: object) -> list[object]:
    value = parsed(cell)
    if isinstance(value, str):
        if lettered := split_choices(value)[1]:
            return list(lettered.values())
        separator = next((mark for mark in ("\n", "|", ";", ", ") if mark in value.strip()), ",")
        return list(value.strip().split(separator))
    if isinstance(value, dict):
        by_letter = {str(key).upper(): text for key, text in value.items()}
        if by_letter.keys() <= set(ascii_uppercase):
            return [by_letter.get(letter) for letter in ascii_uppercase]
        value = value.get("text", list(value.values()))
    values = value if isinstance(value, list | tuple) else []
    return [each.get("text") if isinstance(each, dict) else each for each in values]


def _unlettered(letter: str, text: str) -> str:
    return re.sub(rf"^(\(?{letter}[.):]\s+|\({letter}\)|\(?{letter.lower()}\)\s+)(?=\S)", "", text)


def first_number(rows: Iterable[tuple[str, Choices]]) -> int | None:
    """Whether (answer, choices) rows count their choices from 0 or from 1, if that can be told."""
    numbered = [(answer, choices) for answer, choices in rows if choices and _is_place(answer)]
    if all(answer in choices.values() for answer, choices in numbered):
        return None
    from_zero = any(int(answer) == 0 for answer, _ in numbered)
    from_one = any(int(answer) == len(choices) for answer, choices in numbered)
    return None if from_zero == from_one else int(from_one)


def _is_place(answer: str) -> bool:
    return answer.isdecimal() and len(answer) <= 2


def with_its_choices(
    question: str, answers: Sequence[str], given: Choices, first: int | None
) -> tuple[str, list[str]]:
    """The question with its choices in it, and each answer as the text of the choice it names."""
    own = split_choices(question)[1]
    if not (given or own):
        return question, list(answers)
    texts = [_chosen(answer, given or own, first if given else None) for answer in answers]
    if not given:
        return question, texts
    if texts and not set(texts) & set(given.values()):
        raise UserError(
            f"The answer {answers[0][:40]!r} is none of the row's choices. "
            "Correct it, or rename the columns if they hold no choices."
        )
    if sorted(map(normalise, own.values())) == sorted(map(normalise, given.values())):
        return question, [_same_choice(text, own) or text for text in texts]
    without_gaps = dict(zip(ascii_uppercase, given.values(), strict=False))
    return with_choices(question, without_gaps), texts


def _chosen(answer: str, choices: Choices, first: int | None) -> str:
    """An answer that names no choice is given back as it is."""
    if _is_place(answer) and first is not None:
        return _text_of(chr(ord("A") + int(answer) - first), answer, choices)
    lettered = _LETTER.fullmatch(answer)
    if lettered and lettered[1].upper() in choices and not lettered[2]:
        return choices[lettered[1].upper()]
    if text := _same_choice(answer, choices):
        return text
    if lettered and not lettered[2]:
        return _text_of(lettered[1].upper(), answer, choices)
    if lettered and (text := _same_choice(lettered[2], choices)):
        return text
    if _SEVERAL_LETTERS.fullmatch(answer) and set(re.findall("[A-Z]", answer)) <= choices.keys():
        raise UserError(f"The answer {answer} names several choices. Give one answer.")
    if _is_place(answer) and int(answer) <= len(choices):
        raise UserError(
            f"The answer {answer} may count the choices from 0 or from 1. Write the choice's text."
        )
    return answer


def _same_choice(answer: str, choices: Choices) -> str | None:
    written = " ".join(tidied(answer).split())
    if written in choices.values():
        return written
    alike = {text for text in choices.values() if normalise(text) == normalise(written)}
    return alike.pop() if len(alike) == 1 else None


def _text_of(letter: str, answer: str, choices: Choices) -> str:
    if letter not in choices:
        raise UserError(f"The answer is {answer}, and the row has no such choice. Correct it.")
    return choices[letter]
